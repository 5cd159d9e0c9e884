"""How far a rule reaches: whether a code is in its scope, and how directly a benefit speaks of the code."""

from collections.abc import Mapping

from covertrace.models.rules.subject import Match, Subject

_SCOPES = {
    "dental": ("is_dental_care",),
    "child_dental": ("is_dental_care",),
    "vision": ("is_vision_care",),
    "child_vision": ("is_vision_care",),
    "hospice": ("is_hospice",),
    "pharmacy": ("is_prescription_drugs", "is_self_administered"),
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

W = dict(
    step=1.5,
    title=1.5,
    passing=3.0,
    foreign=3.0,
    foreign_class=3.0,
    setting=0.5,
    unsure=2.0,
    scope=2.0,
    logit=0.5,
    floor=8.0,
    name=2.0,
    host=1.0,
)


def in_scope(match: Match, subject: Subject) -> bool:
    """Whether the code belongs to the part of the plan that the rule is confined to."""
    scope = match.rule.scope
    return scope == "plan" or subject.has_any(_SCOPES.get(scope, ()))


def is_foreign(match: Match, subject: Subject) -> bool:
    """Whether the rule stands inside a benefit for something else, as lab tests do inside chiropractic care."""
    within = match.rule.within
    return bool(within) and not subject.has_any(within) and _GENERAL_SETTINGS.isdisjoint(within)


def directness(match: Match, subject: Subject, relevance: Mapping[str, float]) -> float:
    """How directly a benefit speaks of the code."""
    score = -W["step"] * match.steps + W["name"] * match.by_name
    score += {"title": W["title"], "named": 0.0, "passing": -W["passing"]}[match.condition.prominence]
    if is_foreign(match, subject):
        score -= W["foreign"] + W["foreign_class"] * (not match.by_name)
    elif not subject.has_any(match.rule.within):
        score -= W["setting"]
    score -= W["unsure"] * (not match.sure) + W["scope"] * (not in_scope(match, subject))
    return score + W["logit"] * max(relevance.get(match.rule.provision_id, -W["floor"]), -W["floor"])
