"""Which of the rules that fire decides, in the way that plans are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from covertrace.models.rules.reach import directness, in_scope, is_foreign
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
    benefits = [match for match in matches if match.rule.effect == "cover" and _grants(match, subject)]
    benefits.sort(key=lambda match: -directness(match, subject, relevance))
    exclusions = [match for match in matches if match.rule.effect == "exclude" and _bites(match, subject)]
    exclusions.sort(key=lambda match: _exclusion_order(match, subject, relevance))
    lifted = [match for match in exclusions if match.excepted]
    live = [match for match in exclusions if not match.excepted]
    granted = [match for match in benefits if match.required is not False]
    standing = [match for match in live if not any(_overrides(benefit, match, subject) for benefit in granted)]
    overrode = tuple(match for match in live if match not in standing)
    if standing:
        return _excluded(standing, granted, subject)
    if lifted and not any(match.by_name and not match.is_passing for match in granted):
        return Verdict("covered", (lifted[0], *granted[:1]), overrode)
    if granted:
        return _covered(granted, benefits, overrode, subject)
    if benefits:
        return Verdict("excluded", (benefits[0],))
    return Verdict("escalated", reason="plan_silent")


def _reviewed(match: Match) -> Verdict:
    if match.rule.effect == "escalate":
        return Verdict("escalated", reason="reviewer_escalated")
    if match.required is None:
        return Verdict("conditional", (match,))
    return Verdict("covered" if match.rule.effect == "cover" else "excluded", (match,))


def _grants(match: Match, subject: Subject) -> bool:
    """Whether a benefit can be relied on for this code at all."""
    if match.rule.scope == "other_plan" or (not in_scope(match, subject) and not match.by_name):
        return False
    if match.kind == "purpose" and (not match.sure or match.is_passing):
        return False
    if not subject.is_ordinary and not match.by_name and (is_foreign(match, subject) or match.is_passing):
        return False
    return True


def _bites(match: Match, subject: Subject) -> bool:
    """Whether an exclusion can take this code in."""
    if not in_scope(match, subject) or match.required is False:
        return False
    if match.is_passing:
        return bool(match.rule.only_if) and match.required is True and match.sure
    if is_foreign(match, subject) and match.kind == "class" and subject.vocabulary.attributes[match.attribute].default:
        return False
    return match.sure or match.attribute not in _CATCH_ALLS


_CATCH_ALLS = {"is_experimental", "is_work_related", "is_maintenance_care", "is_court_ordered"}


def _exclusion_order(match: Match, subject: Subject, relevance: Mapping[str, float]) -> tuple[object, ...]:
    return (
        not match.sure,
        not match.by_name,
        match.steps,
        match.required is not True,
        is_foreign(match, subject),
        -relevance.get(match.rule.provision_id, -99.0),
        match.condition.prominence != "title",
    )


def _overrides(benefit: Match, exclusion: Match, subject: Subject) -> bool:
    """Whether a benefit beats an exclusion."""
    if benefit.is_passing or not benefit.sure or not in_scope(benefit, subject):
        return False
    local = is_foreign(exclusion, subject)
    if is_foreign(benefit, subject) and not (benefit.by_name and (exclusion.rule.yields or not exclusion.by_name)):
        return False
    if not exclusion.sure:
        return benefit.by_name and benefit.steps <= exclusion.steps and exclusion.attribute != "is_cosmetic"
    if benefit.attribute == exclusion.attribute or benefit.steps == exclusion.steps and benefit.by_name:
        return (
            local
            or exclusion.rule.yields
            or exclusion.condition.prominence == "named"
            or not exclusion.by_name
            and benefit.by_name
            or exclusion.required is None
        )
    if benefit.steps < exclusion.steps:
        return benefit.by_name or exclusion.kind == "class" or local
    return local and benefit.by_name or (exclusion.rule.yields and benefit.by_name)


def _excluded(standing: Sequence[Match], granted: Sequence[Match], subject: Subject) -> Verdict:
    first = standing[0]
    rival = next(
        (
            match
            for match in granted
            if match.attribute == first.attribute and not match.is_passing and not is_foreign(match, subject)
        ),
        None,
    )
    if rival and first.sure:
        if (
            rival.required is True
            and first.excepted is False
            and first.required
            and rival.rule.options == first.rule.options
            if hasattr(rival.rule, "options")
            else False
        ):
            return Verdict("escalated", (first, rival), reason="rules_conflict")
        return Verdict("conditional", (rival, first) if rival.required is None else (first, rival))
    if not first.sure or first.required is None or (first.excepted is None and first.by_name):
        return Verdict("conditional", (first, *granted[:1]))
    return Verdict("excluded", (first,), tuple(granted[:1]))


def _covered(
    granted: Sequence[Match], benefits: Sequence[Match], overrode: tuple[Match, ...], subject: Subject
) -> Verdict:
    best = granted[0]
    if best.required is None:
        same = [
            match
            for match in granted
            if match.attribute == best.attribute and not match.is_passing and not is_foreign(match, subject)
        ]
        if any(m.rule.only_if and m.rule.only_if[0].min_age for m in same) and any(
            m.rule.only_if and m.rule.only_if[0].max_age for m in same
        ):
            return Verdict("covered", (best,), overrode)
        return Verdict("conditional", (best, *overrode[:1]))
    if not subject.is_ordinary and (is_foreign(best, subject) or not best.sure):
        return Verdict("conditional", (best, *overrode[:1]))
    return Verdict("covered", (best,), overrode)
