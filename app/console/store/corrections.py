"""The corrections that reviewers have widened to a code. Each goes to the rule builder."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, select, tuple_

from covertrace.console.arbitration import Hearing
from covertrace.console.store.database import upsert
from covertrace.console.store.history import each_review
from covertrace.console.store.tables import corrections, key, reviews
from covertrace.schemas.answers import Answer
from covertrace.schemas.reviews import Review

Code = tuple[str, str, str]  # A plan, its version, and a code.


def code_of(review: Review) -> Code:
    return key(review.plan_id), key(review.plan_version), key(review.code)


def code_answered(answer: Answer) -> Code:
    return key(answer.request.plan_id), key(answer.versions.plan), key(answer.request.code)


def accepted(connection: Connection, codes: Iterable[Code]) -> dict[Code, Review]:
    """For each of these codes that has a correction, the review that made it."""
    query = select(reviews.c.event).join(corrections, corrections.c.review_id == reviews.c.review_id)
    named = tuple_(corrections.c.plan_id, corrections.c.plan_version, corrections.c.code).in_(set(codes))
    return {code_of(review): review for review in each_review(connection, query.where(named, ~corrections.c.withdrawn))}


def follow(
    connection: Connection, before: Sequence[Hearing], after: Sequence[Hearing], cause: Review, published: bool
) -> None:
    """Accept or withdraw a code's correction, where the review `cause` has changed what a case's hearings ask for.

    A correction that says the same as the last is accepted again, since the rules may have been rolled back.
    """
    old, new = (
        {code_of(hearing.correction): hearing.correction for hearing in heard if hearing.correction}
        for heard in (before, after)
    )
    for code in old.keys() | new.keys():
        was, now = old.get(code), new.get(code)
        if was == now:
            continue
        current = accepted(connection, [code]).get(code)
        is_latest = now is not None and (current is None or current.reviewed_at < now.reviewed_at)
        if (review := now or was) and (is_latest or current == was):
            row = dict(zip(("plan_id", "plan_version", "code"), code, strict=True))
            names = {"review_id": key(review.review_id), "cause_id": key(cause.review_id)}
            state = {"withdrawn": now is None, "stage": "published" if published else "accepted"}
            upsert(connection, corrections, [{**row, **names, **state}])
