"""Which of the rules that fire decides, in the way that plans are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from covertrace.models.rules.reach import bites, grants, in_scope, is_foreign, most_direct_first
from covertrace.models.rules.rulings import ruling
from covertrace.models.rules.subject import Match, Subject
from covertrace.schemas.answers import Indication, Reason


@dataclass(frozen=True, slots=True)
class Verdict:
    """An indication, the matches behind it with the deciding one first, and those that they overrode."""

    indication: Indication
    matches: tuple[Match, ...] = ()
    overrode: tuple[Match, ...] = ()
    reason: Reason | None = None


def decide(matches: Sequence[Match], subject: Subject, relevance: Mapping[str, float]) -> Verdict:
    """Weigh the benefits against the exclusions. `relevance` is each provision's logit less the best one's."""
    if reviewed := [match for match in matches if match.rule.origin == "review"]:
        return _reviewed(reviewed[-1])
    if ruled := ruling(matches, subject):
        indication, match = ruled
        return Verdict(indication, reason="plan_silent") if indication == "escalated" else Verdict(indication, (match,))
    matches = [match for match in matches if match.condition.prominence != "deciding"]
    offered = most_direct_first([m for m in matches if m.rule.effect == "cover" and grants(m, subject)], subject, relevance)
    benefits = [match for match in offered if match.required is not False]
    exclusions = [match for match in matches if match.rule.effect == "exclude" and bites(match, subject)]
    exclusions.sort(key=lambda match: _exclusion_order(match, subject, relevance))
    lifted = [match for match in exclusions if match.excepted]
    live = [match for match in exclusions if not any(match.rule.provision_id == m.rule.provision_id for m in lifted)]
    standing = [match for match in live if not any(_overrides(benefit, match, subject) for benefit in benefits)]
    overrode = tuple(match for match in live if match not in standing)
    if standing:
        return _excluded(standing, benefits, subject)
    named = [match for match in offered if match.by_name and _is_firm(match, subject)]
    if named and all(match.required is False for match in named):
        return Verdict("excluded", (named[0],))
    if lifted and lifted[0].sure and not named:
        return Verdict("covered", (lifted[0], *benefits[:1]), overrode)
    if benefits:
        return _covered(benefits, overrode, subject)
    return Verdict("escalated", reason="plan_silent")


def _reviewed(match: Match) -> Verdict:
    if match.rule.effect == "escalate":
        return Verdict("escalated", reason="reviewer_escalated")
    if match.required is None:
        return Verdict("conditional", (match,))
    return Verdict("covered" if match.rule.effect == "cover" else "excluded", (match,))


def _exclusion_order(match: Match, subject: Subject, relevance: Mapping[str, float]) -> tuple[object, ...]:
    return (
        not match.sure,
        match.required is not True,
        match.steps + (not match.by_name) + is_foreign(match, subject) / 2,
        -relevance.get(match.rule.provision_id, -99.0),
        match.condition.prominence != "title",
    )


def _is_firm(benefit: Match, subject: Subject) -> bool:
    """Whether a benefit really sets out to grant this code, and not as part of something else."""
    return benefit.sure and not benefit.is_passing and not is_foreign(benefit, subject)


def _overrides(benefit: Match, exclusion: Match, subject: Subject) -> bool:
    """Whether a benefit beats an exclusion."""
    local = is_foreign(exclusion, subject)
    if benefit.is_passing or not benefit.sure:
        return False
    if benefit.rule.document != exclusion.rule.document and benefit.steps <= exclusion.steps:
        return benefit.rule.document > exclusion.rule.document or benefit.steps < exclusion.steps
    if is_foreign(benefit, subject) and not (benefit.by_name and (exclusion.rule.yields or not exclusion.by_name or local)):
        return False
    if not in_scope(benefit, subject) and not (exclusion.rule.yields or local):
        return False
    if not exclusion.sure:
        return benefit.by_name and benefit.steps <= exclusion.steps and exclusion.attribute != "is_cosmetic"
    if benefit.required is None and not benefit.by_name:
        return False
    if benefit.attribute == exclusion.attribute:
        same_provision = benefit.rule.provision_id == exclusion.rule.provision_id
        narrower = exclusion.condition.prominence == "named" or exclusion.required is None
        return local or subject.is_staple(exclusion.attribute) or (not same_provision and (exclusion.rule.yields or narrower))
    if subject.is_within(exclusion.attribute, benefit.attribute):
        return local and benefit.by_name and subject.is_ordinary
    if subject.is_within(benefit.attribute, exclusion.attribute):
        return True
    if benefit.by_name and not subject.is_staple(benefit.attribute):
        return local or exclusion.rule.yields or benefit.steps < exclusion.steps
    return subject.is_staple(exclusion.attribute) or (subject.is_ordinary and benefit.steps < exclusion.steps)


def _excluded(standing: Sequence[Match], benefits: Sequence[Match], subject: Subject) -> Verdict:
    first = standing[0]
    rivals = [m for m in benefits if m.attribute == first.attribute and _is_firm(m, subject) and m.rule.provision_id != first.rule.provision_id and m.rule.document == first.rule.document]
    rival = next((m for m in rivals if m.by_name or m.required or m.rule.scope.startswith("child")), None)
    if rival and first.sure:
        if rival.required is None:
            return Verdict("conditional", (rival, first))
        if first.excepted is None or first.required is None or rival.rule.options != first.rule.options:
            return Verdict("conditional", (first, rival))
        return Verdict("escalated", (first, rival), reason="rules_conflict")
    possible = next((m for m in benefits if not m.sure and m.by_name and not m.is_passing and m.steps == 0 and not is_foreign(m, subject)), None)
    if possible and first.sure and not first.by_name:
        return Verdict("conditional", (possible, first))
    if not first.sure or first.required is None or (first.excepted is None and first.by_name and not subject.value("is_cosmetic")):
        return Verdict("conditional", (first, *benefits[:1]))
    return Verdict("excluded", (first,), tuple(benefits[:1]))


def _covered(benefits: Sequence[Match], overrode: tuple[Match, ...], subject: Subject) -> Verdict:
    best = benefits[0]
    if subject.is_ordinary and best.required:
        return Verdict("covered", (best,), overrode)
    peers = [m for m in benefits if _is_firm(m, subject) and (m.attribute == best.attribute or not best.sure)]
    if best.required and (_is_firm(best, subject) or peers or (best.sure and best.is_passing and not is_foreign(best, subject))):
        return Verdict("covered", (best,), overrode)
    if _spans_all_ages(peers):
        return Verdict("covered", (best,), overrode)
    return Verdict("conditional", (best, *overrode[:1]))


def _spans_all_ages(benefits: Sequence[Match]) -> bool:
    """Whether one benefit is for children and another for adults."""
    provisos = [proviso for match in benefits for proviso in match.requirements]
    young = any("is_child" in p.facts or (p.max_age and not p.min_age and not p.facts) for p in provisos)
    return young and any("is_adult" in p.facts or (p.min_age and not p.max_age and not p.facts) for p in provisos)
