"""A verdict in plain words: one sentence, the attributes that mattered, and the questions left open."""

from covertrace.models.rules.match import Match
from covertrace.models.rules.precedence import Verdict
from covertrace.models.rules.subject import Subject
from covertrace.schemas.answers import Indication, Reason
from covertrace.schemas.rules import Proviso

_ESCALATIONS: dict[Reason, str] = {
    "plan_silent": "No benefit or exclusion was found for this service ({label}).",
    "rules_conflict": "The plan both grants and excludes {label}, and neither passage yields to the other.",
    "retriever_disagrees": "A benefit takes in {label} only by class, and the closest passage is an exclusion.",
    "unknown_code": "The code {code} does not say what service it is; give a description, or add it to the vocabulary.",
    "reviewer_escalated": "A reviewer found that a person must look at {code} under this plan.",
}
_MOST_QUESTIONS = 4


def escalation(reason: Reason, subject: Subject) -> str:
    """Why a person must look."""
    return _ESCALATIONS[reason].format(label=_service(subject), code=subject.code)


def summary(verdict: Verdict, subject: Subject) -> str:
    """One sentence on how the deciding rule reaches the code."""
    first = verdict.matches[0]
    if first.rule.origin == "review":
        return f"A reviewer linked {subject.code} to this provision."
    return _reach(first) + _caveat(first, verdict.indication)


def _reach(match: Match) -> str:
    subject, covers = match.subject, match.rule.effect == "cover"
    service = _service(subject)
    if "exception" in match.rule.traits or (not covers and match.excepted):
        return f"The plan makes an exception to this exclusion for {service}"
    place = "a benefit" if covers else "an exclusion"
    if match.condition.prominence == "deciding":
        return f"The LLM builder read this passage as {place} that takes in {service}"
    if match.kind == "code":
        return f"The plan lists {subject.code} in {place}"
    label = subject.vocabulary.attributes[match.attribute].label
    if match.is_passing and covers:
        return f"The plan does not set out a benefit for {service}; this is its nearest for {label}"
    if match.sure and match.attribute == subject.own:
        return f"The plan has {place} for {label}"
    if not match.sure:
        return f"The plan has {place} for {label}, and this service ({service}) may count as that"
    if match.attribute not in subject.profile.true:
        return f"The plan has {place} for {label}, which the request shows this service ({service}) to be"
    return f"The plan has {place} for {label}, which takes in {service}"


def _caveat(match: Match, indication: Indication) -> str:
    if match.required is False:
        return ", but on a condition that this request does not meet."
    return "; the answer turns on a fact that the request does not give." if indication == "conditional" else "."


def _service(subject: Subject) -> str:
    return subject.vocabulary.attributes[subject.own].label if subject.own else subject.code


def attributes(verdict: Verdict, subject: Subject) -> dict[str, bool | None]:
    """The code's own attributes, and those that the rules behind the verdict tested."""
    own = [name for name, steps in subject.profile.true.items() if steps == 0]
    tested = [name for match in verdict.matches for name in match.condition.attributes]
    rule = verdict.matches[0].rule if verdict.matches else None
    provisos = (*rule.only_if, *rule.unless) if rule else ()
    facts = [fact for proviso in provisos if subject.meets(proviso) is not False for fact in proviso.facts]
    shown = facts if verdict.indication == "conditional" else [fact for fact in facts if subject.value(fact)]
    return {name: subject.value(name) for name in [*own, *tested, *shown]}


def questions(verdict: Verdict, subject: Subject) -> tuple[str, ...]:
    """What the reviewer must find out to settle a conditional answer."""
    if verdict.indication != "conditional":
        return ()
    asked = [question for match in verdict.matches for question in _open(match, subject)]
    fallback = ["Which of the two passages describes this service?"]
    return tuple(dict.fromkeys(asked or fallback))[:_MOST_QUESTIONS]


def _open(match: Match, subject: Subject) -> list[str]:
    known = subject.vocabulary.attributes
    asked = [known[name].question for name in match.condition.attributes if subject.value(name) is None]
    provisos = (*(match.requirements if match.required is None else ()), *match.rule.unless)
    asked += [question for proviso in provisos if subject.meets(proviso) is None for question in _ask(proviso, subject)]
    if match.required is False:
        asked.append("Does another benefit apply, since this one's condition is not met?")
    if not asked and match.rule.effect == "cover" and (match.is_foreign or match.is_incidental):
        hosts = [known[name] for name in match.rule.within if name in known]
        asked += [
            host.question if host.kind == "fact" else f"Is it given as part of {host.label}?" for host in hosts[:1]
        ]
    return asked


def _ask(proviso: Proviso, subject: Subject) -> list[str]:
    known = subject.vocabulary.attributes
    unknown = [name for name in (*proviso.services, *proviso.facts) if name in known and subject.value(name) is None]
    asked = [known[name].question for name in unknown]
    if ages := age_range(proviso):
        asked.append(f"Is the member {ages}?")
    return asked or [f"Does this hold: “{proviso.text}”?"]


def age_range(proviso: Proviso) -> str:
    """A proviso's ages in words, or nothing."""
    youngest, oldest = proviso.min_age, proviso.max_age
    if oldest is None:
        return "" if youngest is None else f"{youngest} or older"
    return f"under {oldest + 1}" if youngest is None else f"aged {youngest} to {oldest}"
