"""Which of the rules that fire decides, in the way that plans are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from covertrace.models.rules.reach import bites, grants, in_scope, is_confined, is_foreign, most_direct_first
from covertrace.models.rules.rulings import ruling
from covertrace.models.rules.subject import Match, Subject
from covertrace.schemas.answers import Indication, Reason

_TREATS = frozenset({"is_infertility", "is_weight_loss", "is_sexual_dysfunction", "is_gender_affirming"})
"""Purposes that say what is treated, so that a plan which names one has named the service."""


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
    offered = most_direct_first(
        [m for m in matches if m.rule.effect == "cover" and grants(m, subject)], subject, relevance
    )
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
        match.steps
        + (not match.by_name)
        + is_foreign(match, subject)
        + (bool(match.rule.within) and not match.by_name),
        match.condition.prominence != "title",
        bool(match.rule.within),
        -relevance.get(match.rule.provision_id, -99.0),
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
    if is_foreign(benefit, subject) and not (
        benefit.by_name and (exclusion.rule.yields or not exclusion.by_name or local)
    ):
        return False
    if not in_scope(benefit, subject) and not (exclusion.rule.yields or local):
        return False
    if not exclusion.sure:
        return benefit.by_name and benefit.steps <= exclusion.steps and exclusion.attribute != "is_cosmetic"
    if exclusion.rule.scope.startswith("child") and benefit.rule.scope != exclusion.rule.scope and benefit.by_name:
        return True
    if not benefit.by_name and (
        benefit.required is None or (benefit.kind == "class" and not subject.is_usual(benefit.attribute))
    ):
        return False
    if (
        len(exclusion.condition.attributes) > 1
        and benefit.attribute != exclusion.attribute
        and subject.is_staple(benefit.attribute)
    ):
        return False
    if benefit.attribute == exclusion.attribute:
        same_provision = benefit.rule.provision_id == exclusion.rule.provision_id
        narrower = exclusion.condition.prominence == "named" or exclusion.required is None
        is_general = subject.is_staple(exclusion.attribute) and not any(
            proviso.facts for proviso in exclusion.rule.unless
        )
        return local or is_general or (not same_provision and (exclusion.rule.yields or narrower))
    if subject.is_within(exclusion.attribute, benefit.attribute):
        return local and benefit.by_name and subject.is_ordinary
    if subject.is_within(benefit.attribute, exclusion.attribute):
        return True
    if benefit.by_name and not subject.is_staple(benefit.attribute):
        return local or exclusion.rule.yields or benefit.steps < exclusion.steps
    return subject.is_staple(exclusion.attribute) or (subject.is_ordinary and benefit.steps < exclusion.steps)


def _excluded(standing: Sequence[Match], benefits: Sequence[Match], subject: Subject) -> Verdict:
    """The verdict when an exclusion stands: it may still share the ground with a benefit, or turn on a fact."""
    first = standing[0]
    if not first.sure:
        if benefits or subject.is_ordinary or first.kind != "purpose" or first.attribute == "is_cosmetic":
            return Verdict("conditional", (first, *benefits[:1]))
        return Verdict("escalated", (first,), reason="plan_silent")
    also_for_children = any(
        match.sure and match.rule.scope.startswith("child") for match in standing if match.steps <= first.steps
    )
    rivals = (m for m in benefits if _is_rival(m, first, subject) and not (also_for_children and m.steps > first.steps))
    if rival := next(rivals, None):
        return _contested(first, rival)
    doubts = [match for match in standing if not match.sure and match.rule.provision_id == first.rule.provision_id]
    if any(match.attribute == "is_cosmetic" for match in doubts):
        return Verdict("conditional", (first, *doubts[:1], *benefits[:1]))
    possible = [m for m in benefits if not m.sure and m.by_name and m.steps == 0 and not m.is_passing]
    if possible and not first.by_name:
        return Verdict("conditional", (possible[0], first))
    is_specific = (first.by_name or first.attribute in _TREATS) and not (
        subject.value("is_cosmetic") or subject.value("is_preventive_dental_care")
    )
    if first.required is None or (first.excepted is None and is_specific):
        return Verdict("conditional", (first, *benefits[:1]))
    return Verdict("excluded", (first,), tuple(benefits[:1]))


def _is_rival(benefit: Match, exclusion: Match, subject: Subject) -> bool:
    """Whether a benefit grants the very thing that an exclusion takes out, or grants it to children."""
    if benefit.rule.provision_id == exclusion.rule.provision_id or benefit.rule.document != exclusion.rule.document:
        return False
    if benefit.rule.scope.startswith("child") and exclusion.rule.scope != benefit.rule.scope:
        return _is_firm(benefit, subject)
    return (
        benefit.attribute == exclusion.attribute
        and _is_firm(benefit, subject)
        and (benefit.by_name or bool(benefit.required))
    )


def _contested(exclusion: Match, benefit: Match) -> Verdict:
    if benefit.required is None:
        is_rare = any(proviso.facts and "is_child" not in proviso.facts for proviso in benefit.requirements)
        return Verdict("conditional", (exclusion, benefit) if is_rare else (benefit, exclusion))
    is_flat = exclusion.excepted is False and exclusion.required and benefit.rule.options == exclusion.rule.options
    if is_flat and exclusion.condition.prominence == benefit.condition.prominence == "title":
        return Verdict("escalated", (exclusion, benefit), reason="rules_conflict")
    return Verdict("conditional", (exclusion, benefit))


def _covered(benefits: Sequence[Match], overrode: tuple[Match, ...], subject: Subject) -> Verdict:
    """The verdict when only benefits stand. A chart row leaves out conditions that the prose states."""
    best = benefits[0]
    if subject.is_ordinary and best.required:
        return Verdict("covered", (best,), overrode)
    peers = [m for m in benefits if (m.attribute == best.attribute or not best.sure) and _is_sound(m, subject)]
    peers = [m for m in peers if not m.is_passing] or peers
    peers = [m for m in peers if "summary" not in m.rule.traits] or peers
    if outright := next((match for match in peers if match.required), None):
        return Verdict("covered", (outright,), overrode)
    if _spans_all_ages(peers):
        return Verdict("covered", (peers[0],), overrode)
    return Verdict("conditional", (next(iter(peers), best), *overrode[:1]))


def _is_sound(benefit: Match, subject: Subject) -> bool:
    """Whether a benefit takes the code in wherever it is given.

    A plan that covers the disputed kind of a service, such as elective abortion, covers the service.
    """
    disputed_kind = not subject.is_usual(benefit.attribute) and subject.is_within(benefit.attribute, subject.own)
    return (benefit.sure or disputed_kind) and not is_confined(benefit, subject)


def _spans_all_ages(benefits: Sequence[Match]) -> bool:
    """Whether one benefit is for children and another for adults."""
    provisos = [proviso for match in benefits for proviso in match.requirements]
    young = any("is_child" in p.facts or (p.max_age and not p.min_age and not p.facts) for p in provisos)
    return young and any("is_adult" in p.facts or (p.min_age and not p.max_age and not p.facts) for p in provisos)
