"""Uploaded files of claims. A batch is stored whole before any of it is sent, so an outage of the broker loses none."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar
from uuid import uuid4

import msgspec
from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from covertrace.console import clock
from covertrace.console.arbitration import Status, line_of
from covertrace.console.store import tables
from covertrace.console.store.database import Database
from covertrace.console.store.history import Case, answers_by_case, cases_by_id
from covertrace.console.store.tables import batch_files, batch_lines, batch_remarks, batches, cases, key, storable
from covertrace.intake.files import BadRow, Notice
from covertrace.schemas.answers import Answer
from covertrace.schemas.requests import Request

T = TypeVar("T")
CHUNK = 2_000
CLASH = "a different line has this request id: name another sender, or choose to replace earlier lines"
# A line whose request id another has since taken has no case.
LINES_WITH_CASES = batch_lines.join(
    cases, (cases.c.case_id == batch_lines.c.case_id) & (cases.c.line == batch_lines.c.line)
)


@dataclass(frozen=True, kw_only=True)
class Upload:
    """With `replaces`, a line takes the place of an earlier one with its id. Otherwise it is left out."""

    name: str
    content: bytes
    plan_id: str
    plans: Sequence[str]
    columns: Sequence[str]
    sender: str | None
    uploaded_by: str
    replaces: bool = False


def _chunks(items: Iterable[T]) -> Iterator[list[T]]:
    left = iter(items)
    while chunk := list(islice(left, CHUNK)):
        yield chunk


def add(database: Database, upload: Upload, rows: Sequence[Request | BadRow | Notice]) -> str:
    """Store a file and what was read from it, and return the batch's id. The outbox sends its lines.

    Lines are written a few at a time, so that reviews need not wait. The batch shows, and is sent, once all are in.
    """
    batch_id, remarks = uuid4().hex, [row for row in rows if not isinstance(row, Request)]
    names: dict[str, object] = {"name": storable(upload.name), "plan_id": key(upload.plan_id), "sender": upload.sender}
    names |= {"plans": list(upload.plans), "column_choices": list(upload.columns)}
    with database.write() as connection:
        made = {"uploaded_by": storable(upload.uploaded_by), "uploaded_at": clock.now(), "sent": 0, "answered": 0}
        connection.execute(insert(batches), {"batch_id": batch_id, **names, **made})
        connection.execute(insert(batch_files), {"batch_id": batch_id, "content": upload.content})
    stored = 0
    for chunk in _chunks(enumerate(row for row in rows if isinstance(row, Request))):
        lines = [_line(batch_id, number, request) for number, request in chunk]
        with database.write() as connection:
            clashing = set() if upload.replaces else _clashing(connection, lines)
            if kept := [line for line in lines if line["number"] not in clashing]:
                connection.execute(insert(batch_lines), kept)
        stored += len(kept)
        remarks += [BadRow(f"request {request.request_id}", CLASH) for number, request in chunk if number in clashing]
    for some in _chunks(enumerate(remarks)):
        with database.write() as connection:
            connection.execute(insert(batch_remarks), [_remark(batch_id, *numbered) for numbered in some])
    left_out = sum(isinstance(remark, BadRow) for remark in remarks)
    with database.write() as connection:
        counts = {"lines": stored, "left_out": left_out, "notes": len(remarks) - left_out}
        connection.execute(update(batches).where(batches.c.batch_id == batch_id).values(counts))
    return batch_id


def _line(batch_id: str, number: int, request: Request) -> dict[str, Any]:
    names = {"batch_id": batch_id, "number": number, "case_id": tables.case_id(request), "line": line_of(request)}
    return {**names, "unsent": msgspec.json.encode(request)}


def _remark(batch_id: str, number: int, remark: BadRow | Notice) -> dict[str, Any]:
    said = {"place": storable(remark.where), "message": storable(remark.message)}
    return {"batch_id": batch_id, "left_out": isinstance(remark, BadRow), "number": number, **said}


def _clashing(connection: Connection, lines: Sequence[Mapping[str, Any]]) -> set[int]:
    """The numbers of the lines whose id is taken by another: in a case, or in a batch that is still on its way."""
    ids = [line["case_id"] for line in lines]
    taken = dict(connection.execute(select(cases.c.case_id, cases.c.line).where(cases.c.case_id.in_(ids))).all())
    coming = select(batch_lines.c.case_id, batch_lines.c.line).join(batches, _OF_BATCH)
    is_coming = batch_lines.c.case_id.in_(ids), batch_lines.c.answer_id.is_(None), batches.c.lines.is_not(None)
    taken.update(connection.execute(coming.where(*is_coming)).all())
    return {line["number"] for line in lines if taken.get(line["case_id"]) not in (None, line["line"])}


_OF_BATCH = batches.c.batch_id == batch_lines.c.batch_id


def next_to_send(connection: Connection) -> tuple[str, dict[int, Request]] | None:
    """The oldest batch that has lines to send, and the next of them, by number."""
    waiting = select(batches.c.batch_id).where(batches.c.sent < batches.c.lines).order_by(batches.c.uploaded_at)
    if (batch_id := connection.scalar(waiting.limit(1))) is None:
        return None
    query = select(batch_lines.c.number, batch_lines.c.unsent).order_by(batch_lines.c.number).limit(CHUNK)
    sent = select(batches.c.sent).where(batches.c.batch_id == batch_id).scalar_subquery()
    unsent = batch_lines.c.batch_id == batch_id, batch_lines.c.number >= sent, batch_lines.c.unsent.is_not(None)
    rows = connection.execute(query.where(*unsent))
    return batch_id, {number: msgspec.json.decode(request, type=Request) for number, request in rows}


def note_sent(connection: Connection, batch_id: str, numbers: Iterable[int]) -> None:
    ours = batch_lines.c.batch_id == batch_id, batch_lines.c.number.in_(list(numbers))
    marked = update(batch_lines).where(*ours, batch_lines.c.unsent.is_not(None)).values(unsent=None)
    count = connection.execute(marked).rowcount  # Another console may have sent them too.
    connection.execute(update(batches).where(batches.c.batch_id == batch_id).values(sent=batches.c.sent + count))


def note_answers(connection: Connection, for_cases: Mapping[str, Sequence[Answer]]) -> None:
    """Tie lines to the answers that they were waiting for. One from before the upload does not count."""
    waiting = select(batch_lines, batches.c.uploaded_at).join(batches, _OF_BATCH)
    found = []
    for row in connection.execute(
        waiting.where(batch_lines.c.case_id.in_(for_cases), batch_lines.c.answer_id.is_(None))
    ):
        for answer in reversed(for_cases[row.case_id]):
            sent = clock.micros(answer.request.submitted_at or answer.answered_at)
            if sent >= row.uploaded_at - clock.MINUTE and line_of(answer.request) == row.line:
                found.append({"batch": row.batch_id, "at": row.number, "answer_id": key(answer.answer_id)})
                break
    if found:
        this = batch_lines.c.batch_id == bindparam("batch"), batch_lines.c.number == bindparam("at")
        connection.execute(update(batch_lines).where(*this), found)
    for batch_id, count in Counter(line["batch"] for line in found).items():
        more = update(batches).values(answered=batches.c.answered + count)
        connection.execute(more.where(batches.c.batch_id == batch_id))


def latest(connection: Connection, start: int, size: int) -> tuple[Sequence[Row[Any]], int]:
    """Some batches, the newest first, and how many there are."""
    whole = batches.c.lines.is_not(None)
    some = select(batches).where(whole).order_by(batches.c.uploaded_at.desc()).offset(start).limit(size)
    return connection.execute(some).all(), connection.scalar(select(func.count()).where(whole)) or 0


def find(connection: Connection, batch_id: str) -> Row[Any] | None:
    query = select(batches).where(batches.c.batch_id == key(batch_id), batches.c.lines.is_not(None))
    return connection.execute(query).first()


def file_of(connection: Connection, batch_id: str) -> bytes:
    content: bytes = connection.scalars(select(batch_files.c.content).where(batch_files.c.batch_id == batch_id)).one()
    return content


def remarks(connection: Connection, batch_id: str, start: int, size: int) -> Sequence[Row[Any]]:
    """The rows that were left out, and then the notes."""
    query = select(batch_remarks).where(batch_remarks.c.batch_id == batch_id)
    in_order = query.order_by(batch_remarks.c.left_out.desc(), batch_remarks.c.number)
    return connection.execute(in_order.offset(start).limit(size)).all()


def progress(connection: Connection, batch_id: str) -> tuple[Counter[Status], int]:
    """How many of a batch's cases have each status, and how many of the open ones are signed off."""
    query = select(cases.c.status, func.count(), func.count().filter(cases.c.signed_off))
    query = query.select_from(LINES_WITH_CASES).where(batch_lines.c.batch_id == batch_id)
    counted = connection.execute(query.group_by(cases.c.status)).all()
    signed = sum(signed for status, _, signed in counted if status == Status.open)
    return Counter({Status(status): count for status, count, _ in counted}), signed


def results(connection: Connection, batch_id: str) -> Iterator[tuple[int, Case | Answer | None]]:
    """Each line's number with its case; with its own answer, if another line has taken its id; or with nothing."""
    query = select(*batch_lines.c["number", "case_id", "line", "answer_id"]).where(batch_lines.c.batch_id == batch_id)
    for lines in _chunks(connection.execute(query.order_by(batch_lines.c.number)).all()):
        found = cases_by_id(connection, [line.case_id for line in lines])
        replaced = [
            line.case_id for line in lines if line.case_id in found and found[line.case_id].row.line != line.line
        ]
        earlier = answers_by_case(connection, replaced)
        for line in lines:
            if line.answer_id is None:
                yield line.number, None
            elif line.case_id in earlier:
                own = (answer for answer in reversed(earlier[line.case_id]) if line_of(answer.request) == line.line)
                yield line.number, next(own, None)
            else:
                yield line.number, found.get(line.case_id)


def remove(connection: Connection, batch_id: str) -> None:
    """Delete a batch and its file. Lines that were sent stay as cases."""
    for table in (batches, batch_files, batch_lines, batch_remarks):
        connection.execute(delete(table).where(table.c.batch_id == batch_id))
