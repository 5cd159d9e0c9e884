"""Finding the plan version whose sign-offs and corrections another can take over."""

from covertrace.models.rules.review.carrying import SAME_TEMPLATE, likeness, sketch
from covertrace.schemas.catalog import RuleSetVersion
from covertrace.schemas.plans import Plan
from covertrace.streams.catalog.index import Index

_OWN = 2.0  # Closer than any other plan can be.


def donor_for(index: Index, plan: Plan) -> RuleSetVersion | None:
    """The rule set with people's work in it that a plan is closest to.

    The plan's own versions come first, however much was rewritten; then other plans from the same template. Of
    two as close, the one added later wins.
    """
    own, found = sketch(plan), []
    for entry in index.plans():
        is_other = (entry.plan_id, entry.version) != (plan.plan_id, plan.version) and not entry.withdrawn
        rules = index.present(entry.plan_id, entry.version) if is_other else None
        if rules and (rules.sketch or rules.cause == "correction"):  # Release 0.1.0 made no sketches.
            closeness = _OWN if entry.plan_id == plan.plan_id else likeness(own, rules.sketch)
            found += [(closeness, rules)] if closeness >= SAME_TEMPLATE else []
    return max(reversed(found), key=lambda pair: pair[0])[1] if found else None
