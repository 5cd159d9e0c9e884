"""Storing reviews, and what follows from them: a case's status, its decisions, and the facts to send it again with."""

from collections.abc import Iterable, Sequence

import msgspec
from sqlalchemy import Connection, delete, update

from covertrace.console import clock
from covertrace.console.arbitration import Hearing, hearing_of, hearings, held, in_force, line_of, person, shown, stated
from covertrace.console.clock import micros
from covertrace.console.reviewing import as_settled, facts_wanted
from covertrace.console.store import corrections, tables
from covertrace.console.store.database import Database, inserting, upsert
from covertrace.console.store.history import Case, case_by_id, reviews_by_case, reviews_of
from covertrace.console.store.tables import cases, decisions, key, resends, reviews
from covertrace.schemas.answers import Answer
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Review

NEWER_ANSWER = "A newer answer arrived while you were reading. Look at it, then review again."
FINAL = "A third reviewer has settled this case, and that is final for those who differed."


class Conflict(Exception):
    """The case is not as the reviewer last saw it, so their review was not recorded."""


def record(database: Database, review: Review, seen: int) -> None:
    """Record a review by someone who has seen `seen` earlier reviews of the case. It is published afterwards."""
    quorum = database.settings.quorum
    with database.write() as connection:
        case = case_by_id(connection, tables.case_id(review))
        if case is None or (stated(case.answer), line_of(case.answer.request)) != (shown(review), review.line):
            raise Conflict(NEWER_ANSWER)
        _check_turn(case, review, seen, quorum)
        if case.reviews:  # Another console's clock may run ahead of ours.
            at = max(micros(review.reviewed_at), micros(case.reviews[-1].reviewed_at) + 1)
            review = msgspec.structs.replace(review, reviewed_at=clock.moment(at))
        store_reviews(connection, [review], quorum, published=False)


def _check_turn(case: Case, review: Review, seen: int, quorum: int) -> None:
    if len(case.reviews) != seen:
        who = case.reviews[-1].reviewer if case.reviews else "Someone"
        raise Conflict(f"{who} reviewed this case while you had it open. Read that review, then send yours again.")
    if review.action == "withdraw":
        own = withdrawable(case, review.reviewer, quorum)
        if own is None or own.review_id != review.withdraws:
            raise Conflict("You can withdraw only your own latest review, and not once a third reviewer has ruled.")
    elif case.hearing(quorum).binds(review.reviewer):
        raise Conflict(FINAL)


def withdrawable(case: Case, reviewer: str, quorum: int) -> Review | None:
    """A reviewer's latest review of a case, unless an arbitration has bound them."""
    own = [review for review in in_force(case.reviews) if person(review.reviewer) == person(reviewer)]
    bound = any(hearing.binds(reviewer) for hearing in hearings(case.reviews, quorum))
    return own[-1] if own and not bound else None


def store_reviews(connection: Connection, batch: Iterable[Review], quorum: int, published: bool = True) -> None:
    """Store the reviews that are new. Their answers may come later, or be gone."""
    for review in sorted(batch, key=lambda review: review.reviewed_at):
        case_id = tables.case_id(review)
        statement = inserting(connection, reviews).on_conflict_do_nothing().returning(reviews.c.review_id)
        row = {"review_id": key(review.review_id), "case_id": case_id, "reviewed_at": micros(review.reviewed_at)}
        row |= {"reviewer": key(person(review.reviewer)), "published": published, "event": msgspec.json.encode(review)}
        if connection.scalar(statement, row):
            history = reviews_of(connection, case_id)
            before = hearings([one for one in history if one.review_id != review.review_id], quorum)
            decide(connection, case_id, after := hearings(history, quorum))
            corrections.follow(connection, before, after, review, published)
            settle(connection, case_id, quorum)


def decide(connection: Connection, case_id: str, heard: Sequence[Hearing]) -> None:
    """Keep one decision for each of a case's hearings that is settled."""
    connection.execute(delete(decisions).where(decisions.c.case_id == case_id))
    rows = {
        hearing.statements[0]: {
            "case_id": case_id,
            "statement": hearing.statements[0],
            "answer_id": key(decision.answer_id),
            "review_id": key(decision.review_id),
            "plan_id": key(decision.plan_id),
            "decided_at": micros(decision.reviewed_at),
            "agreed": held(decision) == hearing.statements[0],
        }
        for hearing in heard
        if (decision := hearing.decision)
    }
    upsert(connection, decisions, list(rows.values()))


def settle(connection: Connection, case_id: str, quorum: int) -> None:
    """Bring a case up to date with its reviews. Settled cases stand in order of time, the latest first."""
    if (case := case_by_id(connection, case_id)) is None:
        return
    now, request = case.hearing(quorum), case.answer.request
    place = -micros(now.decision.reviewed_at) if now.decision else tables.position(case.row.urgent, case.row.due_at)
    changes = {"status": now.status.value, "position": place, "viewer": None}
    connection.execute(update(cases).where(cases.c.case_id == case_id).values(changes))
    connection.execute(delete(resends).where(resends.c.case_id == case_id))
    if (facts := facts_wanted(request, case.reviews)) != request.facts:
        again = msgspec.json.encode(msgspec.structs.replace(request, facts=facts))
        upsert(connection, resends, [{"case_id": case_id, "request": again}])


def with_replies(connection: Connection, requests: Sequence[Request]) -> list[Request]:
    """The requests, each with the facts that reviewers gave when it was sent before."""
    return [
        msgspec.structs.replace(request, facts=facts_wanted(request, own)) if own else request
        for request, own in zip(requests, _reviews_of_each(connection, requests), strict=True)
    ]


def settled_answers(connection: Connection, answers: Sequence[Answer], quorum: int) -> list[Answer]:
    """Those of some answers that reviewers have settled, as they left them. The answers need not be stored yet."""
    found = []
    for answer, own in zip(answers, _reviews_of_each(connection, [each.request for each in answers]), strict=True):
        if own and (decision := hearing_of(own, line_of(answer.request), stated(answer), quorum).decision):
            found.append(as_settled(answer, decision))
    return found


def _reviews_of_each(connection: Connection, requests: Sequence[Request]) -> list[Sequence[Review]]:
    case_ids = list(map(tables.case_id, requests))
    found = reviews_by_case(connection, case_ids)
    return [found.get(case_id, ()) for case_id in case_ids]
