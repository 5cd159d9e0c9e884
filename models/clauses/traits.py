"""The traits of a clause: yes/no facts about it, for each of which the clause model gives a chance (a probability)."""

from collections.abc import Mapping
from typing import get_args

from covertrace.schemas.plans import Relation, Scope, Stance

ACTS = (
    "grants",
    "excludes",
    "excepts",
    "as_provided",
    "sets_criteria",
    "limits",
    "needs_authorization",
    "may_need_authorization",
    "waives_authorization",
    "gives_cost",
    "points_elsewhere",
    "defines",
)
"""What a clause does; it may do several. `as_provided` marks an exclusion that says "except as provided"."""

NETWORKS = ("in_network_only", "out_of_network_only")
PARTS: tuple[Scope, ...] = tuple(scope for scope in get_args(Scope) if scope != "plan")
GOVERNS = "governs"
"""It is the clause to quote for what it is about, and not a summary, an aside or a repeat."""

TRAITS = (*ACTS, *NETWORKS, *PARTS, GOVERNS)
RELATIONS: tuple[Relation, ...] = get_args(Relation)
AUTHORIZATION = ("needs_authorization", "may_need_authorization", "waives_authorization")

LIKELY = 0.5
_DOUBTFUL = 0.3
_LESSER: tuple[Stance, ...] = (
    "excepts",
    "sets_criteria",
    "limits",
    "gives_cost",
    "defines",
    "points_elsewhere",
)


def stance_of(chances: Mapping[str, float]) -> Stance:
    """The main thing that a clause does. It is unknown where it may grant or exclude, and that is in doubt.

    Whatever it says of authorization, even that none is needed, its stance is "needs_authorization".
    """
    grants, excludes = chances.get("grants", 0), chances.get("excludes", 0)
    if max(grants, excludes) >= LIKELY:
        return "excludes" if excludes >= min(grants, LIKELY) else "grants"
    if min(grants, excludes) >= _DOUBTFUL:
        return "unknown"
    if any(chances.get(name, 0) >= LIKELY for name in AUTHORIZATION) and chances.get("excepts", 0) < LIKELY:
        return "needs_authorization"
    if lesser := next((stance for stance in _LESSER if chances.get(stance, 0) >= LIKELY), None):
        return lesser
    return "unknown" if max(grants, excludes) >= _DOUBTFUL else "other"


def scope_of(chances: Mapping[str, float]) -> Scope:
    """The part of the plan to which a clause is confined."""
    part = max(PARTS, key=lambda name: chances.get(name, 0))
    return part if chances.get(part, 0) >= LIKELY else "plan"
