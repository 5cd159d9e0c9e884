"""What a reviewer must find out to settle a conditional answer."""

from collections.abc import Iterator, Sequence

from covertrace.models.rules.decide.evidence import Verdict
from covertrace.models.rules.decide.match import Match
from covertrace.models.rules.decide.subject import AGE_IN_RANGE, CONDITIONS_MET, Subject
from covertrace.models.rules.explain.describe import age_range
from covertrace.schemas.answers import Citation
from covertrace.schemas.rules import Proviso

_MOST_QUESTIONS, _MOST_WORDS = 4, 35


def questions(verdict: Verdict, quoted: Sequence[Citation], criteria: Sequence[Citation]) -> dict[str, str]:
    """Each question, under the name of the fact that answers it.

    They are the facts that the deciding clauses leave open. Failing any, the question is put in the plan's own words,
    so that yes means covered.
    """
    if verdict.indication != "conditional":
        return {}
    is_by_fact = verdict.policy != "option_decides"
    asked = dict(pair for match in verdict.matches if is_by_fact for pair in _open(match))
    asked = asked or {CONDITIONS_MET: _in_plans_words(verdict, quoted, criteria)}
    return {name.removeprefix("is_"): question for name, question in list(asked.items())[:_MOST_QUESTIONS]}


def _open(match: Match) -> Iterator[tuple[str, str]]:
    subject, known = match.subject, match.subject.vocabulary.attributes
    if match.condition_holds is None and not match.covers:
        name = (match.attribute in subject.added and subject.purpose_of(match.attribute)) or match.attribute
        yield name, known[name].question
    if match.required is None:
        yield from _ask(match.rule.only_if, subject)
    if match.excepted is None and match.condition_holds is not None:
        yield from _ask(match.rule.unless, subject)


def _ask(provisos: Sequence[Proviso], subject: Subject) -> Iterator[tuple[str, str]]:
    known = subject.vocabulary.attributes
    for proviso in (each for each in provisos if subject.meets(each) is None):
        if ages := age_range(proviso):
            yield AGE_IN_RANGE, f"Is the member {ages}?"
        names = (name for name in (*proviso.services, *proviso.facts) if name in known and subject.value(name) is None)
        yield from ((name, known[name].question) for name in names)


def _in_plans_words(verdict: Verdict, quoted: Sequence[Citation], criteria: Sequence[Citation]) -> str:
    first, service = verdict.matches[0], verdict.matches[0].subject.label(verdict.matches[0].subject.own)
    if refusing := next((match for match in verdict.matches if match.rule.options and not match.covers), None):
        return f"Does the member have an option other than {' or '.join(refusing.rule.options)}?"
    if first.required is False:
        return f"Does another benefit take in this {service}, since it fails this one's condition?"
    if exception := next((each for match in verdict.matches for each in match.rule.unless), None):
        return f"Does this {service} fall under the exception: “{exception.text}”?"
    if verdict.policy == "network_decides":
        return f"Does the plan allow this {service} out of network, as for an emergency or by referral?"
    if criteria:
        return f"Does this {service} meet the criteria on page {criteria[0].page}: “{_opening(criteria[0])}”?"
    citation = next((each for each, match in zip(quoted, verdict.matches, strict=True) if match.covers), None)
    if citation and (first.covers or first.rule.as_provided):
        return f"Does this {service} meet the terms of the benefit on page {citation.page}: “{_opening(citation)}”?"
    return f"Is this {service} outside what page {quoted[0].page} excludes: “{_opening(quoted[0])}”?"


def _opening(citation: Citation) -> str:
    words = citation.text.strip(" •.").split()
    return " ".join(words[:_MOST_WORDS]) + (" …" if len(words) > _MOST_WORDS else "")
