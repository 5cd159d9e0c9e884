"""Which of the ranked limits, criteria and rules on authorization are this request's. The rest would mislead."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from covertrace.models.claims.limits import amounts_once
from covertrace.models.clauses.entries import Entry
from covertrace.models.clauses.traits import LIKELY
from covertrace.models.rules.decide.evidence import Evidence, Verdict
from covertrace.models.rules.decide.fit import confines, headed, is_another_services, services_in, tie
from covertrace.models.rules.decide.match import Match
from covertrace.models.rules.decide.subject import ROUTINE, Subject
from covertrace.schemas.requests import Passage

_MAY_LIMIT, _MAY_REQUIRE, _SURELY_TIED = 0.25, 0.1, 0.7


class _Detail(NamedTuple):
    """A ranked clause. It `is_quoted` if it stands in a provision that the verdict quotes."""

    passage: Passage
    entry: Entry
    is_quoted: bool

    @property
    def words(self) -> str:
        return self.entry.source[self.passage.start : self.passage.end]

    @property
    def amounts(self) -> set[tuple[float, str, str]]:
        """A short item is quoted with its neighbours, whose amounts are not its own."""
        own = self.entry.text if self.entry.clause.form == "item" else self.words
        return {(each.number, each.unit, each.period) for each in amounts_once(own)}


def narrowed(verdict: Verdict, evidence: Evidence) -> Evidence:
    """The evidence, less the details that are for other services or cases, and those that repeat an earlier one."""
    ranking, subject = evidence.ranking, evidence.subject
    if any(each.clause is None for each in (*ranking.limits, *ranking.criteria)):
        return evidence  # Nothing is known of such passages but their words.
    quoted = {match.rule.provision_id for match in verdict.matches}
    limits = _limits(_fitting(ranking.limits, evidence, quoted), ranking.limits[:1], subject)
    criteria = _criteria(_fitting(ranking.criteria, evidence, quoted), subject)
    asking = [match for match in evidence.authorization if _may_ask(match, evidence, quoted)]
    if all(_is_listed(match, evidence) for match in asking[:2]):  # Of two items, the one that names the service leads.
        asking[:2] = sorted(asking[:2], key=lambda match: not _names_it(evidence.entry(match), subject))
    ranking = replace(ranking, limits=_in_place(limits, ranking.limits), criteria=_in_place(criteria, ranking.criteria))
    return evidence._replace(ranking=ranking, authorization=asking)


def _may_ask(match: Match, evidence: Evidence, quoted: Collection[str]) -> bool:
    """Of a list's items, one about another service asks nothing of this one."""
    if match.rule.clause is None:
        return True
    entry, subject = evidence.entry(match), evidence.subject
    if _is_listed(match, evidence) and _is_about_another(entry, subject) and not _is_akin(entry, subject):
        return False
    return match.rule.provision_id in quoted or not _is_for_other_care(entry, subject)


def _is_listed(match: Match, evidence: Evidence) -> bool:
    """Whether a rule is from an item of a list of what needs authorization."""
    rule = match.rule
    is_asking = rule.effect == "require_auth" and rule.clause is not None and rule.note is None
    return is_asking and evidence.entry(match).clause.form == "item"


def _is_akin(entry: Entry, subject: Subject) -> bool:
    """Whether a clause is about another case of the same service, as one transplant is beside another."""
    about = (topic.attribute for topic in entry.clause.topics if topic.relation == "about" and topic.chance >= LIKELY)
    above = (name for each in about for name in subject.vocabulary.ancestors(each))
    return any(name in subject.profile.true and subject.kind(name) == "service" for name in above)


def _fitting(passages: Sequence[Passage], evidence: Evidence, quoted: Collection[str]) -> list[_Detail]:
    subject = evidence.subject
    details = (
        _Detail(each, Entry(evidence.provisions[each.provision_id], each.clause), each.provision_id in quoted)
        for each in passages
        if each.clause is not None
    )
    return [each for each in details if each.is_quoted or not _is_for_other_care(each.entry, subject)]


def _is_for_other_care(entry: Entry, subject: Subject) -> bool:
    """Whether a clause is for another setting, or stands under a purpose that the request does not have."""
    purposes = (name for name in headed(entry, subject.vocabulary) if subject.kind(name) == "purpose")
    return confines(entry, subject.vocabulary).leave_out_case(subject) or not subject.names.issuperset(purposes)


def _is_anothers(detail: _Detail, subject: Subject) -> bool:
    """A cell, or a remark within the quoted benefit, holds for that whole benefit, whatever it seems to be about."""
    entry, clause = detail.entry, detail.entry.clause
    stands_apart = clause.note is None and (clause.stance == "grants" or not detail.is_quoted)
    return (clause.form == "item" or stands_apart) and _is_about_another(entry, subject)


def _is_about_another(entry: Entry, subject: Subject) -> bool:
    return is_another_services(entry, subject) and subject.names.isdisjoint(services_in(entry, subject.vocabulary))


def _limits(details: Sequence[_Detail], first: Sequence[Passage], subject: Subject) -> list[_Detail]:
    """Only the request's own case overrules the ranker's `first`. The others must also be this service's.

    Beside a limit that surely gives the service's amount, one that gives none adds nothing.
    """
    limiting = (each for each in details if each.entry.clause.chances.get("limits", 0) >= _MAY_LIMIT or each.amounts)
    fitting = [each for each in limiting if _is_for_age(each, subject)]
    found = [each for each in fitting if not _is_anothers(each, subject)]
    if any(each.amounts and (each.is_quoted or tie(each.entry, subject) >= _SURELY_TIED) for each in found):
        found = [each for each in found if each.amounts]
    is_named = any(_names_it(each.entry, subject) for each in found)
    found = [each for each in found if not _is_sibling(each, subject, is_named)]
    found = _once([*(each for each in fitting if each.passage in first), *found])
    return [
        each
        for at, each in enumerate(found)
        if not (each.amounts and any(each.amounts <= earlier.amounts for earlier in found[:at]))
    ]


def _is_sibling(detail: _Detail, subject: Subject, is_named_elsewhere: bool) -> bool:
    """Whether a limit is that of another benefit in a list, which has only a class in common with the service."""
    entry, clause = detail.entry, detail.entry.clause
    is_listed = clause.form in ("item", "row") or ROUTINE in confines(entry, subject.vocabulary).facts
    about = (topic.attribute for topic in clause.topics if topic.relation == "about" and topic.chance >= LIKELY)
    is_its_own = _names_it(entry, subject) or any(subject.profile.true.get(name) == 0 for name in about)
    if not is_listed or clause.stance != "grants" or clause.note is not None or is_its_own:
        return False
    named = services_in(entry, subject.vocabulary)
    is_unrelated = subject.names.isdisjoint(named) and not detail.is_quoted
    return is_unrelated or is_named_elsewhere or is_another_services(entry, subject)


def _names_it(entry: Entry, subject: Subject) -> bool:
    return any(subject.profile.true.get(name) == 0 for name in services_in(entry, subject.vocabulary))


def _criteria(details: Sequence[_Detail], subject: Subject) -> list[_Detail]:
    """An age that the member fails is the very criterion to show, unless there are others."""
    found = [each for each in details if _requires(each.entry) and not _is_anothers(each, subject)]
    return _once([each for each in found if _is_for_age(each, subject)] or found)


def _requires(entry: Entry) -> bool:
    chances = entry.clause.chances
    is_conditional = any(topic.relation == "only_for" for topic in entry.clause.topics)
    return is_conditional or chances.get("sets_criteria", 0) + chances.get("excepts", 0) >= _MAY_REQUIRE


def _is_for_age(detail: _Detail, subject: Subject) -> bool:
    return not confines(detail.entry, subject.vocabulary).leave_out_age(subject)


def _once(details: Sequence[_Detail]) -> list[_Detail]:
    """Each wording once, on whatever pages a plan repeats it."""
    kept: dict[str, _Detail] = {}
    for detail in details:
        words = " ".join(detail.words.lower().strip(" •.").split())
        if not any(words in earlier or earlier in words for earlier in kept):
            kept[words] = detail
    return list(kept.values())


def _in_place(kept: Sequence[_Detail], ranked: Sequence[Passage]) -> tuple[Passage, ...]:
    """The chance that the service has any such detail is shared among those that are kept."""
    share = sum(each.passage.probability for each in kept)
    scale = sum(each.probability for each in ranked) / share if share else 1
    return tuple(replace(each.passage, probability=each.passage.probability * scale) for each in kept)
