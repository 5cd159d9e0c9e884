"""How far a rule reaches: whether it can take a code in at all, and how directly a benefit speaks of the code."""

from collections import Counter
from collections.abc import Mapping, Sequence

from covertrace.models.rules.subject import Match, Subject

_SCOPES = {
    "dental": ("is_dental_care",),
    "child_dental": ("is_dental_care",),
    "vision": ("is_vision_care", "is_refractive_surgery", "is_vision_therapy"),
    "child_vision": ("is_vision_care", "is_refractive_surgery", "is_vision_therapy"),
    "hospice": ("is_hospice",),
    "pharmacy": ("is_prescription_drugs", "is_self_administered", "is_fertility_drug"),
}
_GENERAL_SETTINGS = frozenset(
    {"is_physician_services", "is_hospital_care", "is_inpatient_hospital_care", "is_outpatient_hospital_care", "is_office_visit"}
)
_CATCH_ALLS = frozenset({"is_experimental", "is_work_related", "is_maintenance_care", "is_court_ordered"})
_FLOOR = -8.0

WEIGHTS = dict(steps=-1.5, by_name=2.0, title=1.5, passing=-3.0, foreign=-3.0, foreign_class=-3.0, unhosted=-0.5, unsure=-2.0, out_of_scope=-2.0, relevance=0.5)


def in_scope(match: Match, subject: Subject) -> bool:
    """Whether the code belongs to the part of the plan that the rule is confined to."""
    scope = match.rule.scope
    return scope == "plan" or subject.has_any(_SCOPES.get(scope, ()))


def is_foreign(match: Match, subject: Subject) -> bool:
    """Whether the rule stands inside a benefit for something else, as lab tests do inside chiropractic care."""
    within = match.rule.within
    return bool(within) and not subject.has_any(within) and _GENERAL_SETTINGS.isdisjoint(within)


def grants(match: Match, subject: Subject) -> bool:
    """Whether a benefit can be relied on for this code at all."""
    if match.rule.scope == "other_plan" or (not in_scope(match, subject) and not match.by_name):
        return False
    if match.kind == "purpose" and (not match.sure or match.is_passing or match.attribute in _CATCH_ALLS):
        return False
    if subject.is_ordinary or match.kind == "code":
        return True
    if match.is_passing and is_foreign(match, subject):
        return False
    if subject.is_staple(match.attribute):
        return match.attribute not in _TOO_BROAD and not is_foreign(match, subject) and not match.is_passing
    return match.by_name or not (is_foreign(match, subject) or match.is_passing)


_TOO_BROAD = {"is_physician_services", "is_treatment_therapies", "is_hospital_care", "is_drugs", "is_infusion_therapy"}


def bites(match: Match, subject: Subject) -> bool:
    """Whether an exclusion can take this code in."""
    if not in_scope(match, subject) or match.required is False:
        return False
    if match.is_passing:
        return bool(match.rule.only_if) and match.required is True and match.sure
    if subject.is_staple(match.attribute) and (not match.sure or (is_foreign(match, subject) and not match.by_name)):
        return False
    return match.sure or match.attribute not in _CATCH_ALLS


def most_direct_first(benefits: Sequence[Match], subject: Subject, relevance: Mapping[str, float]) -> list[Match]:
    """The benefits in the order in which a reviewer would cite them."""
    scores = [sum(WEIGHTS.get(name, 0) * value for name, value in row.items()) for row in features(benefits, subject, relevance)]
    return [benefits[index] for index in sorted(range(len(benefits)), key=lambda index: -scores[index])]


def features(benefits: Sequence[Match], subject: Subject, relevance: Mapping[str, float]) -> list[dict[str, float]]:
    """What makes each benefit a better or worse citation."""
    breadth = Counter(pair[0] for pair in {(m.rule.provision_id, m.attribute) for m in benefits})
    rows = []
    order = {name: index for index, name in enumerate(subject.profile.true)}
    for match in benefits:
        foreign, within = is_foreign(match, subject), match.rule.within
        rows.append(
            {
                "steps": match.steps,
                "order": min(order.get(match.attribute, 2), 6),
                "by_name": match.by_name,
                "own": match.steps <= 0 and match.by_name,
                "broad": match.attribute in _TOO_BROAD,
                "title": match.condition.prominence == "title",
                "passing": match.is_passing,
                "foreign": foreign,
                "foreign_class": foreign and subject.is_staple(match.attribute),
                "unhosted": not foreign and not subject.has_any(within),
                "mixed": any(name not in subject.steps for name in within),
                "setting": not _GENERAL_SETTINGS.isdisjoint(within) and not subject.has_any(within),
                "unsure": not match.sure,
                "open": match.required is not True,
                "out_of_scope": not in_scope(match, subject),
                "breadth": min(breadth[match.rule.provision_id], 4),
                "brief": match.rule.end - match.rule.start < 120,
                "late": match.rule.start > 0,
                "relevance": max(relevance.get(match.rule.provision_id, _FLOOR), _FLOOR),
            }
        )
    return rows
