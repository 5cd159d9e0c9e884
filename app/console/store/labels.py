"""Settled reviews as training labels."""

import re

from sqlalchemy import Connection, select

from covertrace.console.store import tables
from covertrace.console.store.history import each_review
from covertrace.console.store.tables import decisions, reviews
from covertrace.models.training.labels.format import Governing, Label
from covertrace.schemas.reviews import Review


def teaching_reviews(connection: Connection, plan_id: str | None = None) -> list[Review]:
    """The latest settled review of each code and description on each plan.

    Agreeing that a person had to look says nothing about the plan, unless the reason was that the plan is silent.
    Nor does what holds for one request only: a correction that was not widened, or an answer that rested on facts.
    """
    query = select(reviews.c.event).join(decisions, decisions.c.review_id == reviews.c.review_id)
    if plan_id:
        query = query.where(decisions.c.plan_id == tables.key(plan_id))
    settled = each_review(connection, query.order_by(decisions.c.decided_at))
    teaching = filter(_teaches, settled)
    return list({(one.plan_id, one.plan_version, one.code, one.description): one for one in teaching}.values())


def _teaches(review: Review) -> bool:
    if not review.plan_version or review.reason not in (None, "plan_silent"):
        return False
    return review.widened if review.action == "correct" else not review.had_facts


def plan_name(review: Review) -> str:
    """What the labels call a review's plan. Each version is a plan of its own, since provisions differ."""
    return re.sub(r"[^\w-]", "_", f"{review.plan_id[:40]}-{review.plan_version[:12]}")


def label(review: Review) -> Label:
    assert review.indication is not None
    cited = [review.citation] if review.citation else []
    return Label(
        plan=plan_name(review),
        code=review.code,
        description=review.description,
        indication=review.indication,
        provisions=tuple(
            Governing(id=one.provision_id, text=one.text, pages=tuple(range(one.page, one.last_page + 1)))
            for one in cited
        ),
    )
