"""Storing answers. Repeats change nothing, and a request's case follows its latest answer in any order of arrival."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, Table, select, update

from covertrace.console.arbitration import Status, hearings, line_of, stated
from covertrace.console.clock import DAY, HOUR, micros
from covertrace.console.settings import ConsoleSettings
from covertrace.console.store import batches, retention, tables
from covertrace.console.store.database import Database, inserting, upsert
from covertrace.console.store.history import answers_by_case, reviews_by_case
from covertrace.console.store.reviews import decide, settle
from covertrace.console.store.tables import answers, cases, findings, key, state, subjects, tallies
from covertrace.console.wording import coded, service, whole_percent, why
from covertrace.models.attributes.vocabulary import Vocabulary, load_vocabulary
from covertrace.schemas.answers import Answer

REFRESHED_AT_ONCE = 1_000


def store_answers(connection: Connection, batch: Iterable[Answer], settings: ConsoleSettings) -> None:
    """Store those answers that are within the retention period."""
    cutoff = retention.cutoff(settings)
    for_cases: dict[str, list[Answer]] = {}
    for answer in sorted(batch, key=lambda answer: (answer.answered_at, answer.answer_id)):
        if micros(answer.answered_at) >= cutoff:
            for_cases.setdefault(tables.case_id(answer.request), []).append(answer)
    if for_cases:
        _store_events(connection, for_cases)
        _follow_latest(connection, for_cases, settings)
        batches.note_answers(connection, for_cases)


def refresh(database: Database) -> bool:
    """Work out the next few cases again, if a migration has asked for that. False once there are none left."""
    with database.read() as connection:
        if connection.scalar(select(state.c.refresh_after)) is None:
            return False
    with database.write() as connection:
        following = answers.c.case_id > select(state.c.refresh_after).scalar_subquery()
        some = select(answers.c.case_id).where(following).distinct().order_by(answers.c.case_id)
        case_ids = connection.scalars(some.limit(REFRESHED_AT_ONCE)).all()
        _follow_latest(connection, answers_by_case(connection, case_ids), database.settings, again=True)
        for case, reviews in reviews_by_case(connection, case_ids).items():
            decide(connection, case, hearings(reviews, database.settings.quorum))
        connection.execute(update(state).values(refresh_after=case_ids[-1] if case_ids else None))
    return True


def _store_events(connection: Connection, for_cases: Mapping[str, Sequence[Answer]]) -> None:
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    contents: dict[bytes, int] = {}
    for case, found in for_cases.items():
        for answer in found:
            if (finding := msgspec.json.encode(answer.finding)) not in contents:
                contents[finding] = _content_id(finding)
            rows[case, answer.answer_id] = {
                "case_id": case,
                "answer_id": key(answer.answer_id),
                "answered_at": micros(answer.answered_at),
                "finding_id": contents[finding],
                "request": msgspec.json.encode(answer.request),
                "versions": msgspec.json.encode(answer.versions),
            }
    _store_once(connection, findings, {number: finding for finding, number in contents.items()})
    upsert(connection, answers, list(rows.values()), newer="answered_at")


def _follow_latest(
    connection: Connection, for_cases: Mapping[str, Sequence[Answer]], settings: ConsoleSettings, again: bool = False
) -> None:
    stored = {row.case_id: row for row in connection.execute(select(cases).where(cases.c.case_id.in_(for_cases)))}
    rows, words, vocabulary = [], {}, load_vocabulary()
    counts: Counter[tuple[str, int, str]] = Counter()
    for case, found in for_cases.items():
        old = stored.get(case)
        row = _case_row(case, found, old, settings)
        if old is not None:
            if not again and (old.answered_at, old.answer_id) >= (row["answered_at"], row["answer_id"]):
                if row["clash"] and not old.clash:
                    connection.execute(update(cases).where(cases.c.case_id == case).values(clash=True))
                continue
            counts[old.plan_id, old.answered_at // DAY, old.indication] -= 1
        counts[row["plan_id"], row["answered_at"] // DAY, row["indication"]] += 1
        text = _subject(found[-1], vocabulary)
        words[number := _content_id(text.encode())] = text
        rows.append(row | {"subject_id": number})
    _store_once(connection, subjects, words)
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
    line, lines = line_of(request), {line_of(one.request) for one in found[:-1]}
    if old is not None:  # Sending a request again does not put off its deadline.
        due_at = min(due_at, old.due_at)
        lines.add(old.line or line)
    return {
        "case_id": case,
        "answer_id": key(answer.answer_id),
        "answered_at": micros(answer.answered_at),
        "status": Status.open.value,
        "position": tables.position(urgent, due_at),
        "urgent": urgent,
        "due_at": due_at,
        "plan_id": key(request.plan_id),
        "code": key(request.code),
        "indication": finding.indication,
        "statement": stated(answer),
        "claim_line": key((request.claim_line or "").lower()),
        "line": line,
        "clash": bool(lines - {line} or (old and old.clash)),
        "confidence": tables.NO_CONFIDENCE if finding.confidence is None else whole_percent(finding.confidence),
        "signed_off": finding.signed_off is not None and finding.indication in ("covered", "excluded"),
    }


def _subject(answer: Answer, vocabulary: Vocabulary) -> str:
    """The words by which a case is found: those that the queue shows."""
    request, finding = answer.request, answer.finding
    parts = coded(request), service(request, vocabulary), why(finding), finding.reason or "", request.sender or ""
    return tables.storable(" ".join(parts).replace("_", " ").lower())


def _content_id(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest(), signed=True)


def _store_once(connection: Connection, table: Table, contents: Mapping[int, str | bytes]) -> None:
    """Store those contents that the table does not have yet."""
    known = set(connection.scalars(select(table.c.id).where(table.c.id.in_(contents))))
    upsert(connection, table, [{"id": number, "content": contents[number]} for number in contents.keys() - known])


def _tally(connection: Connection, counts: Counter[tuple[str, int, str]]) -> None:
    rows = [{"plan_id": plan, "day": day, "indication": kind, "total": n} for (plan, day, kind), n in counts.items()]
    if rows:
        statement = inserting(connection, tallies)
        added = {"total": tallies.c.total + statement.excluded.total}
        connection.execute(statement.on_conflict_do_update(index_elements=tallies.primary_key, set_=added), rows)
