"""Storing answers. Repeats change nothing, and a request's case follows its latest answer in any order of arrival."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, Select, Table, delete, select

from covertrace.console import tables
from covertrace.console.arbitration import Status, stated
from covertrace.console.database import Database, inserting, upsert
from covertrace.console.reviews import position, reviews_of, settle
from covertrace.console.settings import ConsoleSettings
from covertrace.console.tables import DAY, HOUR, answers, cases, findings, key, micros, subjects, tallies
from covertrace.schemas.answers import Answer, Finding, Versions
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Review

EXPIRY_BATCH = 2_000


@dataclass(frozen=True)
class History:
    """All that is kept of one request, oldest first. Past the retention period, only its reviews are."""

    case_id: str
    case: Row[Any] | None
    answers: list[Answer]
    reviews: list[Review]


def store_answers(connection: Connection, batch: Iterable[Answer], settings: ConsoleSettings) -> None:
    """Store those answers that are within the retention period."""
    cutoff = _cutoff(settings)
    for_cases: dict[str, list[Answer]] = {}
    for answer in sorted(batch, key=lambda answer: (answer.answered_at, answer.answer_id)):
        if micros(answer.answered_at) >= cutoff:
            for_cases.setdefault(tables.case_id(answer.request.request_id), []).append(answer)
    if for_cases:
        _store_events(connection, for_cases)
        _follow_latest(connection, for_cases, settings)


def _store_events(connection: Connection, for_cases: Mapping[str, Sequence[Answer]]) -> None:
    rows, contents = {}, {}
    for case, found in for_cases.items():
        for answer in found:
            finding, at = msgspec.json.encode(answer.finding), micros(answer.answered_at)
            contents[number := _number(finding)] = finding
            request, versions = msgspec.json.encode(answer.request), msgspec.json.encode(answer.versions)
            names = {"case_id": case, "answer_id": key(answer.answer_id), "finding_id": number}
            rows[case, answer.answer_id] = names | {"answered_at": at, "request": request, "versions": versions}
    _share(connection, findings, contents)
    upsert(connection, answers, list(rows.values()), newer="answered_at")


def _follow_latest(
    connection: Connection, for_cases: Mapping[str, Sequence[Answer]], settings: ConsoleSettings
) -> None:
    stored = {row.case_id: row for row in connection.execute(select(cases).where(cases.c.case_id.in_(for_cases)))}
    rows, words = [], {}
    counts: Counter[tuple[str, int, str]] = Counter()
    for case, found in for_cases.items():
        old = stored.get(case)
        row = _case_row(case, found, old, settings)
        if old is not None:
            if (old.answered_at, old.answer_id) >= (row["answered_at"], row["answer_id"]):
                continue
            counts[old.plan_id, old.answered_at // DAY, old.indication] -= 1
        counts[row["plan_id"], row["answered_at"] // DAY, row["indication"]] += 1
        text = _subject(found[-1])
        words[number := _number(text.encode())] = text
        rows.append(row | {"subject_id": number})
    _share(connection, subjects, words)
    upsert(connection, cases, rows)
    _tally(connection, counts)
    reviewed = select(tables.reviews.c.case_id).where(tables.reviews.c.case_id.in_([row["case_id"] for row in rows]))
    for case in connection.scalars(reviewed.distinct()).all():
        settle(connection, case, settings.quorum)


def _case_row(case: str, found: Sequence[Answer], old: Row[Any] | None, settings: ConsoleSettings) -> dict[str, Any]:
    answer = found[-1]
    request, finding = answer.request, answer.finding
    urgent = request.urgency == "urgent"
    allowed = HOUR * (settings.urgent_hours if urgent else settings.standard_hours)
    due_at = (
        micros(min(time for one in found for time in (one.request.submitted_at, one.answered_at) if time)) + allowed
    )
    if old is not None:  # Sending a request again does not put off its deadline.
        due_at = min(due_at, old.due_at)
    return {
        "case_id": case,
        "answer_id": key(answer.answer_id),
        "answered_at": micros(answer.answered_at),
        "status": Status.open.value,
        "position": position(urgent, due_at),
        "urgent": urgent,
        "due_at": due_at,
        "plan_id": key(request.plan_id),
        "code": key(request.code),
        "indication": finding.indication,
        "statement": stated(answer),
        "claim_line": key((request.claim_line or "").lower()),
    }


def _subject(answer: Answer) -> str:
    """The words by which a case is found."""
    request, finding = answer.request, answer.finding
    parts = request.code, request.description, finding.rule, finding.reason
    return tables.storable(" ".join(filter(None, parts)).replace("_", " ").lower())


def _number(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest(), signed=True)


def _share(connection: Connection, table: Table, contents: Mapping[int, str | bytes]) -> None:
    """Store those contents that the table does not have yet."""
    known = set(connection.scalars(select(table.c.id).where(table.c.id.in_(contents))))
    upsert(connection, table, [{"id": number, "content": contents[number]} for number in contents.keys() - known])


def _tally(connection: Connection, counts: Counter[tuple[str, int, str]]) -> None:
    rows = [{"plan_id": plan, "day": day, "indication": kind, "total": n} for (plan, day, kind), n in counts.items()]
    if rows:
        statement = inserting(connection, tallies)
        added = {"total": tallies.c.total + statement.excluded.total}
        connection.execute(statement.on_conflict_do_update(index_elements=tallies.primary_key, set_=added), rows)


def _cutoff(settings: ConsoleSettings) -> int:
    return tables.now() - settings.retention_days * DAY


def expire(database: Database) -> int:
    """Delete the cases last answered before the retention period, a few at a time, and say how many there were."""
    cutoff, deleted = _cutoff(database.settings), 0
    while True:
        with database.write() as connection:
            old = connection.scalars(select(cases.c.case_id).where(cases.c.answered_at < cutoff).limit(EXPIRY_BATCH))
            if not (batch := old.all()):
                for table, user in ((findings, answers.c.finding_id), (subjects, cases.c.subject_id)):
                    unused = select(table.c.id).correlate(None).except_(select(user))
                    connection.execute(delete(table).where(table.c.id.in_(unused)))
                return deleted
            for table in (cases, answers):
                connection.execute(delete(table).where(table.c.case_id.in_(batch)))
            deleted += len(batch)


def with_answers(*columns: Any) -> Select[Any]:
    """Select columns of cases, and what `answer_in` needs to rebuild each one's latest answer."""
    latest = (answers.c.case_id == cases.c.case_id) & (answers.c.answer_id == cases.c.answer_id)
    joined = cases.join(answers, latest).join(findings, findings.c.id == answers.c.finding_id)
    return select(*columns, answers.c.request, answers.c.versions, findings.c.content).select_from(joined)


def answer_in(row: Row[Any]) -> Answer:
    return Answer(
        answer_id=row.answer_id,
        answered_at=tables.moment(row.answered_at),
        request=msgspec.json.decode(row.request, type=Request),
        versions=msgspec.json.decode(row.versions, type=Versions),
        finding=msgspec.json.decode(row.content, type=Finding),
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
