"""Submitting service lines, fetching answers and listing plans."""

from collections.abc import Container, Iterable, Iterator, Mapping
from io import BufferedReader, BytesIO
from typing import Annotated, Any
from uuid import uuid4

import fastapi
from fastapi import APIRouter, Header, HTTPException, Query, Response
from msgspec.structs import replace
from starlette.concurrency import run_in_threadpool

from covertrace.api.backend import Backend, PlanInfo, ask
from covertrace.api.bodies import AnswerRow, Id, Refusal, Results, ServiceLine, Submission
from covertrace.api.guards import MAX_LINES, MAX_WAIT, GuardedRoute, json_response
from covertrace.intake.files import read_stream
from covertrace.intake.lines import BadRow, Block, Notice
from covertrace.intake.requests import Row, requests_from
from covertrace.models.claims.whole_claims import read_together
from covertrace.schemas.answers import Answer, answer_row
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.requests import Request
from covertrace.streams.validation import check_id

Wait = Annotated[float, Query(ge=0, le=MAX_WAIT, description="Seconds to wait for the answers; 0 only submits.")]
Column = Annotated[list[str] | None, Query(description="The column that holds a field, as in code=Svc. Repeat it.")]
Sender = Annotated[str | None, Query(description="Keeps your request ids apart from other senders'.")]
Key = Annotated[str | None, Header(description="Makes a retry safe: the same key and body give the same request ids.")]
_DEFAULT_WAIT = 30
_MOST_NOTICES = 10 * MAX_LINES
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "The call cannot be used; the message names the cause."},
    503: {"model": Refusal, "description": "The broker or the database cannot be reached."},
}
_SUBMITTED: dict[int | str, dict[str, Any]] = {
    202: {"model": Results, "description": "Some answers are still to come."}
}
_FILE = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


def requests_router(backend: Backend) -> APIRouter:
    router = APIRouter(prefix="/api/v1", tags=["Requests"], route_class=GuardedRoute, responses=_REFUSALS)

    @router.post("/requests", response_model=Results, responses=_SUBMITTED)
    async def submit_lines(
        submission: Submission, wait: Wait = _DEFAULT_WAIT, sender: Sender = None, idempotency_key: Key = None
    ) -> Response:
        """Send service lines, and wait for their answers."""
        await _plan_ids(backend, submission.plan_id)
        return await _submit(
            backend, requests_from(_lines(submission, idempotency_key), submission.plan_id), wait, sender
        )

    @router.post("/files", response_model=Results, responses=_SUBMITTED, openapi_extra={"requestBody": _FILE})
    async def submit_file(
        request: fastapi.Request, plan_id: Id, wait: Wait = _DEFAULT_WAIT, column: Column = None, sender: Sender = None
    ) -> Response:
        """Send a CSV, XLSX, JSON Lines, X12 or FHIR file as the body, and wait. Sent again, it keeps its ids."""
        content, plans = await request.body(), await _plan_ids(backend, plan_id)
        rows = read_stream(BufferedReader(BytesIO(content)), plan_id, plans=plans, columns=column or ())
        return await _submit(backend, rows, wait, sender)

    @router.get("/answers/{request_id:path}", response_model=AnswerRow)
    async def fetch_answer(request_id: Id, plan_id: Id | None = None, sender: Sender = None) -> Response:
        """The latest answer to a request, or 404 until there is one. Give the sender that it was sent with, if any."""
        named = await backend.latest(request_id) if request_id.isprintable() else ()
        own = [each for each in named if (each.request.sender or "") == (sender or "")]
        found = [each for each in own if plan_id in (None, each.request.plan_id)]
        if not found:
            raise HTTPException(404, "there is no answer to that request, or none yet")
        if len(found) > 1:
            raise HTTPException(409, "several plans have a request with that id: add ?plan_id=")
        return json_response(answer_row(found[0]))

    @router.get("/plans", response_model=list[PlanInfo])
    async def list_plans() -> Response:
        """Every published plan version."""
        return json_response(await backend.plans())

    return router


def _lines(submission: Submission, key: str | None) -> Iterator[Block]:
    lines = submission.lines
    columns = {name: [getattr(line, name) for line in lines] for name in ServiceLine.model_fields}
    call = digest(key, submission.plan_id, repr(columns)) if key else uuid4().hex
    columns["request_id"] = [given or f"{call}-{at}" for at, given in enumerate(columns["request_id"])]
    yield Block([f"lines.{at}" for at in range(len(lines))], columns)


async def _plan_ids(backend: Backend, plan_id: str) -> set[str]:
    """The ids of the published plans, among which the call's own must be."""
    if plan_id not in (plans := {plan.plan_id for plan in await backend.plans()}):
        raise HTTPException(404, "no plan has that id: GET /api/v1/plans lists them")
    return plans


async def _submit(backend: Backend, unread: Iterable[Row], wait: float, sender: str | None) -> Response:
    requests, bad_rows, notices = await run_in_threadpool(_by_kind, unread)
    if sender:
        check_id("sender", sender)
        requests = [replace(request, sender=sender) for request in requests]
    answers = await ask(backend, requests, wait)
    settled = await backend.settled(list(answers.values())) if answers else {}
    return await run_in_threadpool(_results, requests, {**answers, **settled}, settled, bad_rows, notices)


def _results(
    requests: list[Request],
    answers: Mapping[str, Answer],
    settled: Container[str],
    bad_rows: list[BadRow],
    notices: list[Notice],
) -> Response:
    """`settled` has the ids of the requests that were sent before, and that reviewers have settled."""
    ids = [request.request_id for request in requests]
    pending = [request_id for request_id in ids if request_id not in answers]
    in_order = (answers[request_id] for request_id in ids if request_id in answers)
    rows = list(map(answer_row, read_together(in_order, lambda answer: answer.request.request_id in settled)))
    results = {"answers": rows, "pending": pending, "bad_rows": bad_rows, "notices": notices}
    return json_response(results, 202 if pending else 200)


def _by_kind(unread: Iterable[Row]) -> tuple[list[Request], list[BadRow], list[Notice]]:
    """Nothing is sent unless the whole call is within the limit and some line of it is good."""
    requests: list[Request] = []
    bad_rows: list[BadRow] = []
    notices: list[Notice] = []
    for row in unread:
        if isinstance(row, Request):
            requests.append(row)
        elif isinstance(row, BadRow):
            bad_rows.append(row)
        else:
            notices.append(row)
        if len(requests) + len(bad_rows) > MAX_LINES or len(notices) > _MOST_NOTICES:
            raise HTTPException(413, f"one call may hold {MAX_LINES:,} lines: split it, or use `covertrace submit`")
    if not requests:
        raise InputError(f"no line can be read; {bad_rows[0].where}: {bad_rows[0].message}")
    return requests, bad_rows, notices
