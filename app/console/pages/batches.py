"""Files of claims: sending one, following it, and getting it back with its answers."""

from collections.abc import Iterator
from io import BufferedReader, BytesIO
from pathlib import PurePath
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, HTTPException, Response, UploadFile
from msgspec.structs import replace
from pydantic import BaseModel
from sqlalchemy import Row

from covertrace.console import exports
from covertrace.console.pages.common import Start, Visit, Visiting, address, go_to
from covertrace.console.plans.uploads import name_of
from covertrace.console.store import batches
from covertrace.console.store.plan_cases import batch_has_outdated, outdated_in_batch
from covertrace.intake.files import Notice, read_stream
from covertrace.results.files import Form as Layout
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request
from covertrace.streams.validation import check_id

router = APIRouter()
ROWS = 50
MEDIA_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
MAX_ROWS = 1_000_000


class ClaimsForm(BaseModel):
    file: UploadFile
    plan: str = ""
    sender: str = ""
    columns: str = ""
    replaces: bool = False


def _batch(visit: Visiting, batch_id: str) -> Row[Any]:
    with visit.services.database.read() as connection:
        if batch := batches.find(connection, batch_id):
            return batch
    raise HTTPException(404, "There is no such batch. It may have been deleted, or be past the retention period.")


Batch = Annotated[Row[Any], Depends(_batch)]


def _plan_ids(visit: Visit) -> list[str]:
    return sorted({entry.plan_id for entry in visit.services.client.catalog.plans()})


def _listing(visit: Visit, start: int, form: object, status_code: int = 200, problem: str | None = None) -> Response:
    with visit.services.database.read() as connection:
        rows, total = batches.latest(connection, start, ROWS)
    shown = {"rows": rows, "total": total, "start": start, "size": ROWS}
    return visit.page("batches/listing.html", status_code, plans=_plan_ids(visit), form=form, problem=problem, **shown)


@router.get("/batches")
def list_batches(visit: Visiting, start: Start = 0, plan: str = "") -> Response:
    return _listing(visit, start, {"plan": plan, "sender": "", "columns": "", "replaces": False})


@router.post("/batches")
def upload_claims(visit: Visiting, form: Annotated[ClaimsForm, Form(media_type="multipart/form-data")]) -> Response:
    try:
        return go_to(f"/batches/{_add(visit, form)}")
    except InputError as error:
        return _listing(visit, 0, form, 422, str(error))


def _add(visit: Visit, form: ClaimsForm) -> str:
    if form.plan not in _plan_ids(visit):
        raise InputError("Choose one of the published plans.")
    if sender := form.sender.strip() or None:
        check_id("A sender's name", sender)
    upload = batches.Upload(
        name=name_of(form.file),
        content=form.file.file.read(),
        plan_id=form.plan,
        plans=_plan_ids(visit),
        columns=[choice.strip() for choice in form.columns.split(";") if choice.strip()],
        sender=sender,
        uploaded_by=visit.reviewer,
        replaces=form.replaces,
    )
    rows = []
    content: BufferedReader = BufferedReader(BytesIO(upload.content))
    try:
        for row in read_stream(content, upload.plan_id, plans=upload.plans, columns=upload.columns):
            rows.append(replace(row, sender=sender) if sender and isinstance(row, Request) else row)
            if len(rows) > MAX_ROWS:
                raise InputError(f"it has more than {MAX_ROWS:,} rows: split it, or use `covertrace submit`")
    except InputError as error:
        raise InputError(f"{upload.name}: {error}") from None
    others = {row.plan_id for row in rows if isinstance(row, Request)} - {form.plan}
    return batches.add(visit.services.database, upload, [*_not_answering(visit, others), *rows])


def _not_answering(visit: Visit, plan_ids: set[str]) -> Iterator[Notice]:
    """A note for each plan with no active version. The batch's page itself tells of the plan that was chosen."""
    catalog = visit.services.client.catalog
    for plan_id in sorted(plan_ids):
        statuses = [catalog.status(entry) for entry in catalog.plans(plan_id)]
        if "active" not in statuses:
            yield Notice(
                f"plan {plan_id}", f"some lines name it, and it has no active version (its latest: {statuses[-1]})"
            )


@router.get("/batches/{batch_id}")
def batch_page(visit: Visiting, batch: Batch, start: Start = 0, sent: int = 0) -> Response:
    catalog = visit.services.client.catalog
    versions = catalog.plans(batch.plan_id)
    with visit.services.database.read() as connection:
        statuses, signed = batches.progress(connection, batch.batch_id)
        return visit.page(
            "batches/batch.html",
            batch=batch,
            statuses=statuses,
            signed=signed,
            has_outdated=batch.answered == batch.lines and batch_has_outdated(connection, catalog, batch.batch_id),
            sent=sent,
            remarks=batches.remarks(connection, batch.batch_id, start, ROWS),
            start=start,
            size=ROWS,
            newest=versions[-1] if versions else None,
            plan_state=catalog.status(versions[-1]) if versions else None,
            answering=any(catalog.status(entry) == "active" for entry in versions),
        )


@router.post("/batches/{batch_id}/answer-again")
def answer_again(visit: Visiting, batch: Batch) -> Response:
    """Any reviewer may, since sending the file again would do the same."""
    client = visit.services.client
    with visit.services.database.read() as connection:
        sent = client.submit(outdated_in_batch(connection, client.catalog, batch.batch_id))
    return go_to(address(f"/batches/{batch.batch_id}", sent=sent))


@router.get("/batches/{batch_id}/results.{layout}")
def download_results(visit: Visiting, batch: Batch, layout: Layout) -> Response:
    with visit.services.database.read() as connection:
        content = exports.batch_results(connection, visit.services.client.catalog, batch, layout)
    name = quote(f"{PurePath(batch.name).stem}-results.{layout}", safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(content, media_type=MEDIA_TYPES[layout], headers=headers)


@router.post("/batches/{batch_id}/delete")
def delete_batch(visit: Visiting, batch: Batch) -> Response:
    with visit.services.database.write() as connection:
        batches.remove(connection, batch.batch_id)
    return go_to("/batches")
