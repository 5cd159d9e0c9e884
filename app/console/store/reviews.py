"""Storing reviews, and what follows from them: a case's status, its decision, and an accepted correction."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from uuid import uuid4

import msgspec
from sqlalchemy import Connection, Select, delete, insert, select, update

from covertrace.console.arbitration import Standing, case_standing, deciding, held, provision_of, shown, standing
from covertrace.console.store import tables
from covertrace.console.store.database import Database, inserting, upsert
from covertrace.console.store.tables import cases, corrections, decisions, key, micros, reviews
from covertrace.schemas.answers import Answer, Citation, Indication
from covertrace.schemas.base import InputError
from covertrace.schemas.reviews import Action, Review

MAX_NOTE = 4_000
NEWER_ANSWER = "A newer answer arrived while you were reading. Look at it, then review again."


class Conflict(Exception):
    """The case is not as the reviewer last saw it, so their review was not recorded."""


def new_review(
    answer: Answer,
    reviewer: str,
    action: Action,
    note: str = "",
    indication: Indication | None = None,
    citation: Citation | None = None,
) -> Review:
    """A review made now. Only a correction takes an indication and a citation."""
    finding = answer.finding
    if len(note) > MAX_NOTE:
        raise InputError(f"A note can be {MAX_NOTE:,} characters long, and this one has {len(note):,}.")
    if action == "pass_on":
        indication, citation = None, None
    elif action == "agree":
        indication, citation = finding.indication, deciding(finding)
    elif indication is None:
        raise InputError("Choose the right indication.")
    elif indication == "escalated":
        citation = None
    elif citation is None:
        raise InputError("Choose the provision that governs this service.")
    review = Review(
        review_id=uuid4().hex,
        answer_id=answer.answer_id,
        request_id=answer.request.request_id,
        plan_id=answer.request.plan_id,
        plan_version=answer.versions.plan,
        code=answer.request.code,
        description=answer.request.description,
        reviewer=reviewer,
        reviewed_at=tables.moment(tables.now()),
        action=action,
        indication=indication,
        citation=citation,
        reason=finding.reason if action == "agree" else None,
        note=note.strip(),
        shown_indication=finding.indication,
        shown_provision_id=provision_of(deciding(finding)),
    )
    if action == "correct" and held(review) == shown(review):
        raise InputError("That is what the answer already says. Agree with it instead.")
    return review


def record(database: Database, review: Review, seen: int) -> Standing:
    """Record a review by someone who has seen `seen` earlier reviews of the case. It is published afterwards."""
    case_id, quorum = tables.case_id(review.request_id), database.settings.quorum
    with database.write() as connection:
        earlier = reviews_of(connection, case_id)
        if connection.scalar(select(cases.c.statement).where(cases.c.case_id == case_id)) != shown(review):
            raise Conflict(NEWER_ANSWER)
        if len(earlier) != seen:
            who = "Someone" if not earlier else earlier[-1].reviewer
            raise Conflict(f"{who} reviewed this case while you had it open. Read that review, then send yours again.")
        before = standing(earlier, shown(review), quorum)
        if review.reviewer in before.overruled:
            raise Conflict("A third reviewer has settled this case, and that is final for the first two.")
        if earlier:  # Another console's clock may run ahead of ours.
            at = max(micros(review.reviewed_at), micros(earlier[-1].reviewed_at) + 1)
            review = msgspec.structs.replace(review, reviewed_at=tables.moment(at))
        store_reviews(connection, [review], quorum, published=False)
        return before.after(review, quorum)


def store_reviews(connection: Connection, batch: Iterable[Review], quorum: int, published: bool = True) -> None:
    """Store the reviews that are new. Their answers may come later, or be gone."""
    for review in sorted(batch, key=lambda review: review.reviewed_at):
        case_id = tables.case_id(review.request_id)
        statement = inserting(connection, reviews).on_conflict_do_nothing().returning(reviews.c.review_id)
        row = {"review_id": key(review.review_id), "case_id": case_id, "reviewed_at": micros(review.reviewed_at)}
        facts = {"reviewer": key(review.reviewer), "published": published, "event": msgspec.json.encode(review)}
        if connection.scalar(statement, row | facts):
            _decide(connection, case_id, shown(review), quorum, published)
            settle(connection, case_id, quorum)


def _decide(connection: Connection, case_id: str, statement: str, quorum: int, published: bool) -> None:
    history = reviews_of(connection, case_id)
    connection.execute(delete(decisions).where(decisions.c.case_id == case_id, decisions.c.statement == statement))
    if decision := standing(history, statement, quorum).decision:
        row = {
            "case_id": case_id,
            "statement": statement,
            "answer_id": key(decision.answer_id),
            "review_id": key(decision.review_id),
            "plan_id": key(decision.plan_id),
            "decided_at": micros(decision.reviewed_at),
            "agreed": decision.action == "agree",
        }
        connection.execute(insert(decisions), row)
        _accept(connection, decision, history, "published" if published else "accepted")


def _accept(connection: Connection, decision: Review, history: Sequence[Review], stage: str) -> None:
    """Make a decision its code's correction if it corrects the answer, or undoes this answer's own correction."""
    current = accepted_correction(connection, decision.plan_id, decision.plan_version, decision.code)
    if current and (current.reviewed_at > decision.reviewed_at or held(current) == held(decision)):
        return
    if decision.action == "correct" or (current and current in history and shown(current) == shown(decision)):
        row = {
            "plan_id": key(decision.plan_id),
            "plan_version": key(decision.plan_version),
            "code": key(decision.code),
            "review_id": key(decision.review_id),
            "stage": stage,
        }
        upsert(connection, corrections, [row])


def settle(connection: Connection, case_id: str, quorum: int) -> None:
    """Bring a case's status up to date. Settled cases stand in order of time, the latest first."""
    case = connection.execute(select(cases).where(cases.c.case_id == case_id)).first()
    if case is not None:
        now = case_standing(reviews_of(connection, case_id), case.statement, quorum)
        place = -micros(now.decision.reviewed_at) if now.decision else tables.position(case.urgent, case.due_at)
        changes = {"status": now.status.value, "position": place, "viewer": None}
        connection.execute(update(cases).where(cases.c.case_id == case_id).values(changes))


def _decode(event: bytes) -> Review:
    return msgspec.json.decode(event, type=Review)


def each_review(connection: Connection, events: Select[Any]) -> Iterator[Review]:
    """The reviews whose events a query selects, fetched a few at a time."""
    return map(_decode, connection.scalars(events.execution_options(yield_per=500)))


def all_reviews(connection: Connection) -> Iterator[Review]:
    """Oldest first."""
    return each_review(connection, select(reviews.c.event).order_by(reviews.c.reviewed_at))


def reviews_by_case(connection: Connection, case_ids: Sequence[str]) -> dict[str, list[Review]]:
    """The reviews of each case that has any, oldest first."""
    query = select(reviews.c.case_id, reviews.c.event).where(reviews.c.case_id.in_(case_ids))
    found: dict[str, list[Review]] = {}
    for case_id, event in connection.execute(query.order_by(reviews.c.reviewed_at, reviews.c.review_id)):
        found.setdefault(case_id, []).append(_decode(event))
    return found


def reviews_of(connection: Connection, case_id: str) -> list[Review]:
    return reviews_by_case(connection, [case_id]).get(case_id, [])


def accepted_correction(connection: Connection, plan_id: str, plan_version: str, code: str) -> Review | None:
    """The review that made the code's present correction."""
    query = select(reviews.c.event).join(corrections, corrections.c.review_id == reviews.c.review_id)
    names = corrections.c.plan_id == key(plan_id), corrections.c.plan_version == key(plan_version)
    event = connection.scalar(query.where(*names, corrections.c.code == key(code)))
    return _decode(event) if event else None


def is_agreed(connection: Connection, answer_id: str) -> bool:
    """Whether the reviewers of this answer have settled on agreeing with it."""
    still_said = (cases.c.case_id == decisions.c.case_id) & (cases.c.statement == decisions.c.statement)
    agreed = select(decisions.c.agreed).join(cases, still_said).where(decisions.c.answer_id == key(answer_id))
    return bool(connection.scalar(agreed))
