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
    {
        "is_physician_services",
        "is_hospital_care",
        "is_inpatient_hospital_care",
        "is_outpatient_hospital_care",
        "is_office_visit",
    }
)
_CONFINED = frozenset(
    {
        "is_nursing_facility_care",
        "is_hospice",
        "is_home_health_care",
        "is_maternity_care",
        "is_preventive_care",
        "is_routine_physical",
        "is_emergency_care",
        "is_transplant",
        "is_organ_transplant",
        "is_oral_surgery",
        "is_reconstructive_surgery",
        "is_mental_health",
        "is_behavioral_health",
        "is_newborn_care",
    }
)
_CATCH_ALLS = frozenset({"is_experimental", "is_work_related", "is_maintenance_care", "is_court_ordered"})
_FLOOR = -8.0

WEIGHTS = {
    "steps": -0.5,
    "order": -0.8,
    "by_name": 1.1,
    "own": 0.5,
    "broad": -1.2,
    "title": 1.2,
    "passing": -1.2,
    "foreign": -0.4,
    "foreign_class": -0.4,
    "confined": -1.6,
    "foreign_ordinary": -0.5,
    "own_foreign": 0.0,
    "staple": -0.5,
    "code": 0.3,
    "outlying": -1.4,
    "summary": -2.6,
    "comment": -0.4,
    "granting": 1.3,
    "program": -0.5,
    "professional": 0.6,
    "facility": -2.2,
    "listed": 0.8,
    "special": -0.3,
    "special_staple": 0.1,
    "hosted": 0.6,
    "unhosted": -0.2,
    "mixed": -0.6,
    "setting": 0.3,
    "unsure": -0.8,
    "open": -0.4,
    "out_of_scope": -1.8,
    "breadth": 0.8,
    "length": -0.1,
    "late": -0.8,
    "relevance": -0.0,
}


def in_scope(match: Match, subject: Subject) -> bool:
    """Whether the code belongs to the part of the plan that the rule is confined to."""
    scope = match.rule.scope
    return scope == "plan" or subject.has_any(_SCOPES.get(scope, ()))


def is_foreign(match: Match, subject: Subject) -> bool:
    """Whether the rule stands inside a benefit for something else, as lab tests do inside chiropractic care."""
    hosts = [name for name in match.rule.within if name not in _GENERAL_SETTINGS]
    is_general = len(hosts) < len(match.rule.within) and all(map(subject.is_staple, hosts))
    return bool(hosts) and not is_general and not subject.has_any(hosts)


def is_confined(match: Match, subject: Subject) -> bool:
    """Whether the rule stands inside a benefit that plainly covers things only as part of itself, as hospice does."""
    return is_foreign(match, subject) and any(
        name in _CONFINED or not subject.is_staple(name) for name in match.rule.within
    )


def grants(match: Match, subject: Subject) -> bool:
    """Whether a benefit can be relied on for this code at all."""
    if match.rule.scope == "other_plan" or (not in_scope(match, subject) and not match.by_name):
        return False
    if match.kind == "purpose" and (not match.sure or match.is_passing or match.attribute in _CATCH_ALLS):
        return False
    if subject.is_ordinary or match.kind == "code":
        return True
    if (match.is_passing or "outlying" in match.rule.traits) and is_foreign(match, subject):
        return False
    if subject.is_staple(match.attribute):
        return match.attribute not in _TOO_BROAD and not is_foreign(match, subject) and not match.is_passing
    return match.by_name or not (is_foreign(match, subject) or match.is_passing)


_TOO_BROAD = {"is_physician_services", "is_treatment_therapies", "is_hospital_care", "is_drugs", "is_infusion_therapy"}


def bites(match: Match, subject: Subject) -> bool:
    """Whether an exclusion can take this code in."""
    if not in_scope(match, subject) or match.required is False:
        return False
    if match.rule.scope.startswith("child") and subject.value("is_adult"):
        return False
    if match.is_passing:
        return bool(match.rule.only_if) and match.required is True and match.sure
    if not match.sure and match.kind != "purpose" and subject.is_ordinary and match.steps > 0:
        return False
    if subject.is_staple(match.attribute) and (not match.sure or (is_foreign(match, subject) and not match.by_name)):
        return False
    return match.attribute not in _CATCH_ALLS or (match.sure and match.steps == 0)


def most_direct_first(benefits: Sequence[Match], subject: Subject, relevance: Mapping[str, float]) -> list[Match]:
    """The benefits in the order in which a reviewer would cite them."""
    scores = [
        sum(WEIGHTS.get(name, 0) * value for name, value in row.items())
        for row in features(benefits, subject, relevance)
    ]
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
                "confined": subject.is_ordinary and is_confined(match, subject),
                "foreign_ordinary": foreign and subject.is_ordinary,
                "own_foreign": foreign and match.by_name and not subject.is_staple(match.attribute),
                "staple": subject.is_staple(match.attribute),
                "code": match.kind == "code",
                **{
                    t: t in match.rule.traits
                    for t in (
                        "outlying",
                        "summary",
                        "comment",
                        "granting",
                        "program",
                        "professional",
                        "facility",
                        "listed",
                        "special",
                    )
                },
                "special_staple": "special" in match.rule.traits and subject.is_staple(match.attribute),
                "hosted": subject.has_any(within),
                "unhosted": not foreign and not subject.has_any(within),
                "mixed": any(name not in subject.steps for name in within),
                "setting": not _GENERAL_SETTINGS.isdisjoint(within) and not subject.has_any(within),
                "unsure": not match.sure,
                "open": match.required is not True,
                "out_of_scope": not in_scope(match, subject),
                "breadth": min(breadth[match.rule.provision_id], 4),
                "length": min(match.rule.end - match.rule.start, 400) / 400,
                "late": match.rule.start > 0,
                "relevance": max(relevance.get(match.rule.provision_id, _FLOOR), _FLOOR),
            }
        )
    return rows
