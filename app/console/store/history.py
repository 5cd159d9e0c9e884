"""Reading stored answers and reviews back, alone or with the rest of their case."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, Select, select

from covertrace.console import clock
from covertrace.console.arbitration import Hearing, hearing_of, line_of, stated
from covertrace.console.reviewing import as_settled
from covertrace.console.store import tables
from covertrace.console.store.tables import answers, cases, findings, reviews
from covertrace.schemas.answers import Answer, Finding, Versions
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Review

MOST_WITH_ONE_ID = 1_000

# Most answers repeat a finding, which is the costliest part to decode.
_finding = lru_cache(maxsize=2048)(msgspec.json.Decoder(Finding).decode)
_versions = lru_cache(maxsize=256)(msgspec.json.Decoder(Versions).decode)
_request = msgspec.json.Decoder(Request).decode
review_in = msgspec.json.Decoder(Review).decode


@dataclass(frozen=True)
class Case:
    """A request's row in `cases`, its latest answer, and its reviews, oldest first."""

    row: Row[Any]
    answer: Answer
    reviews: list[Review]

    def hearing(self, quorum: int) -> Hearing:
        return hearing_of(self.reviews, line_of(self.answer.request), stated(self.answer), quorum)

    @property
    def decision(self) -> Review | None:
        """The review that settled the case. The row says whether one has, so any quorum is known to be met."""
        return self.hearing(quorum=1).decision if self.row.status == "settled" else None

    @property
    def settled_answer(self) -> Answer:
        return as_settled(self.answer, self.decision)


@dataclass(frozen=True)
class History:
    """All that is kept of one request, oldest first. Past the retention period, only its reviews are."""

    case_id: str
    case: Case | None
    answers: list[Answer]
    reviews: list[Review]


def with_answers(*columns: Any) -> Select[Any]:
    """Select columns of cases, and what `answer_in` needs to rebuild each one's latest answer."""
    latest = (answers.c.case_id == cases.c.case_id) & (answers.c.answer_id == cases.c.answer_id)
    joined = cases.join(answers, latest).join(findings, findings.c.id == answers.c.finding_id)
    return select(*columns, answers.c.request, answers.c.versions, findings.c.content).select_from(joined)


def answer_in(row: Row[Any]) -> Answer:
    return Answer(
        answer_id=row.answer_id,
        answered_at=clock.moment(row.answered_at),
        request=_request(row.request),
        versions=_versions(row.versions),
        finding=_finding(row.content),
    )


def answers_by_case(connection: Connection, case_ids: Sequence[str]) -> dict[str, list[Answer]]:
    """Every answer of each case, oldest first."""
    query = select(answers, findings.c.content).join(findings, findings.c.id == answers.c.finding_id)
    found: dict[str, list[Answer]] = {}
    in_order = query.where(answers.c.case_id.in_(case_ids)).order_by(answers.c.answered_at, answers.c.answer_id)
    for row in connection.execute(in_order):
        found.setdefault(row.case_id, []).append(answer_in(row))
    return found


def cases_by_id(connection: Connection, case_ids: Sequence[str]) -> dict[str, Case]:
    rows = connection.execute(with_answers(cases).where(cases.c.case_id.in_(case_ids))).all()
    heard = reviews_by_case(connection, case_ids)
    return {row.case_id: Case(row, answer_in(row), heard.get(row.case_id, [])) for row in rows}


def case_by_id(connection: Connection, case_id: str) -> Case | None:
    return cases_by_id(connection, [case_id]).get(case_id)


def cases_named(connection: Connection, start: str) -> list[str]:
    """The cases whose ids start with this `tables.request_key`: one for each plan and sender that used the id."""
    query = select(cases.c.case_id).where(cases.c.case_id >= start, cases.c.case_id < start + "g")
    return list(connection.scalars(query.limit(MOST_WITH_ONE_ID)))


def history(connection: Connection, case_id: str) -> History:
    """A case's answers, with its current one last, and all their reviews."""
    case, found = case_by_id(connection, case_id), answers_by_case(connection, [case_id]).get(case_id, [])
    found.sort(key=lambda answer: case is not None and answer.answer_id == case.answer.answer_id)
    return History(case_id, case, found, case.reviews if case else reviews_of(connection, case_id))


def latest_answers(connection: Connection, requests: Iterable[Request]) -> list[Answer]:
    query = with_answers(cases).where(cases.c.case_id.in_(list(map(tables.case_id, requests))))
    return list(map(answer_in, connection.execute(query)))


def each_review(connection: Connection, events: Select[Any]) -> Iterator[Review]:
    """The reviews whose events a query selects, fetched a few at a time."""
    return map(review_in, connection.scalars(events.execution_options(yield_per=500)))


def all_reviews(connection: Connection) -> Iterator[Review]:
    """Oldest first."""
    return each_review(connection, select(reviews.c.event).order_by(reviews.c.reviewed_at))


def reviews_by_case(connection: Connection, case_ids: Sequence[str]) -> dict[str, list[Review]]:
    """The reviews of each case that has any, oldest first."""
    query = select(reviews.c.case_id, reviews.c.event).where(reviews.c.case_id.in_(case_ids))
    found: dict[str, list[Review]] = {}
    for case_id, event in connection.execute(query.order_by(reviews.c.reviewed_at, reviews.c.review_id)):
        found.setdefault(case_id, []).append(review_in(event))
    return found


def reviews_of(connection: Connection, case_id: str) -> list[Review]:
    return reviews_by_case(connection, [case_id]).get(case_id, [])
