"""Reading stored answers back, alone or with the rest of their case."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, Select, select

from covertrace.console.store import tables
from covertrace.console.store.reviews import reviews_of
from covertrace.console.store.tables import answers, cases, findings
from covertrace.schemas.answers import Answer, Finding, Versions
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Review

# Most answers repeat a finding, which is the costliest part to decode.
_finding = lru_cache(maxsize=2048)(msgspec.json.Decoder(Finding).decode)
_versions = lru_cache(maxsize=256)(msgspec.json.Decoder(Versions).decode)
_request = msgspec.json.Decoder(Request).decode


@dataclass(frozen=True)
class History:
    """All that is kept of one request, oldest first. Past the retention period, only its reviews are."""

    case_id: str
    case: Row[Any] | None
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
        answered_at=tables.moment(row.answered_at),
        request=_request(row.request),
        versions=_versions(row.versions),
        finding=_finding(row.content),
    )


def history(connection: Connection, case_id: str) -> History:
    """A case's answers, with its current one last, and all their reviews."""
    case = connection.execute(select(cases).where(cases.c.case_id == case_id)).first()
    query = select(answers, findings.c.content).join(findings, findings.c.id == answers.c.finding_id)
    found = [answer_in(row) for row in connection.execute(query.where(answers.c.case_id == case_id))]
    found.sort(key=lambda answer: (case is not None and answer.answer_id == case.answer_id, answer.answered_at))
    return History(case_id, case, found, reviews_of(connection, case_id))


def latest_answers(connection: Connection, request_ids: Iterable[str]) -> list[Answer]:
    query = with_answers(cases).where(cases.c.case_id.in_([tables.case_id(one) for one in request_ids]))
    return list(map(answer_in, connection.execute(query)))
