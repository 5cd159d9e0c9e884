"""Making a version of a plan: from an upload, or from another version with a rider or a re-marked section."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response, UploadFile
from msgspec.structs import replace
from pydantic import BaseModel

from covertrace.console.pages.common import Visit, Visiting, go_to, plan_path
from covertrace.console.pages.plans.listing import NamedVersion, plans_page
from covertrace.console.plans.uploads import Upload, save
from covertrace.plans.jobs import Job, job_of, override
from covertrace.plans.publishing import Start
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import PlanVersion
from covertrace.schemas.plans import Kind
from covertrace.streams.validation import check_id

router = APIRouter()


class PlanForm(BaseModel):
    file: UploadFile
    riders: list[UploadFile] = []
    plan_id: str = ""
    pages: str = ""
    option: str = ""
    effective_from: date | None = None
    effective_to: date | None = None
    draft: bool = False


class RiderForm(BaseModel):
    file: UploadFile
    effective_from: date | None = None
    draft: bool = False


class MarkForm(BaseModel):
    """The section under a heading; or, with `pages`, the text on those."""

    kind: Kind
    heading: str = ""
    pages: str = ""


@router.post("/plans")
def upload_plan(visit: Visiting, form: Annotated[PlanForm, Form(media_type="multipart/form-data")]) -> Response:
    try:
        visit.services.client.catalog.check_spelling(form.plan_id.strip())
        return _start(visit, lambda folder: _job(form, folder), "draft" if form.draft else "checked")
    except InputError as error:
        return plans_page(visit, 422, str(error), form)


@router.post("/plans/{name}/riders")
def add_rider(
    visit: Visiting, entry: NamedVersion, form: Annotated[RiderForm, Form(media_type="multipart/form-data")]
) -> Response:
    def with_rider(folder: Path) -> Job:
        job = job_of(visit.services.client.catalog, entry, folder)
        files = (*job.files, str(save(form.file, folder)))
        return replace(job, files=files, effective_from=form.effective_from or job.effective_from)

    return _start(visit, with_rider, _start_after(visit, entry, form.draft))


@router.post("/plans/{name}/marks")
def mark_section(visit: Visiting, entry: NamedVersion, form: Annotated[MarkForm, Form()]) -> Response:
    if not (form.heading or form.pages.strip()):
        raise InputError("Choose a heading, or give some pages.")
    mark = override(form.kind, "" if form.pages.strip() else form.heading, form.pages.strip())
    catalog = visit.services.client.catalog
    return _start(visit, lambda folder: job_of(catalog, entry, folder, mark), _start_after(visit, entry))


def _start_after(visit: Visit, entry: PlanVersion, draft: bool = False) -> Start:
    """A version made from another is a draft, unless that one is active and we know the options it was read with."""
    is_active = visit.services.client.catalog.status(entry) == "active"
    return "checked" if is_active and entry.reading and not draft else "draft"


def _start(visit: Visit, job: Callable[[Path], Job], start: Start) -> Response:
    visit.require_editor()
    folder = TemporaryDirectory(prefix="covertrace-upload-")
    try:
        upload = Upload(job(Path(folder.name)), start, folder)
        for entry in visit.services.client.catalog.plans(upload.job.plan_id):  # So that the new version inherits it.
            visit.services.sign_offs.close_batch(entry.plan_id, entry.version)
        visit.services.uploads.start(upload)
    except InputError:
        folder.cleanup()
        raise
    return go_to(f"/uploads/{upload.id}")


def _job(form: PlanForm, folder: Path) -> Job:
    check_id("a plan's id", form.plan_id.strip())
    riders = [rider for rider in form.riders if rider.filename]
    return Job(
        plan_id=form.plan_id.strip(),
        files=tuple(str(save(file, folder)) for file in (form.file, *riders)),
        pages=form.pages.strip() or None,
        option=form.option.strip() or None,
        effective_from=form.effective_from,
        effective_to=form.effective_to,
    )


@router.get("/uploads/{upload_id}")
def upload_page(visit: Visiting, upload_id: str) -> Response:
    upload = visit.services.uploads.known.get(upload_id)
    if upload is None:
        raise HTTPException(404, "This console knows of no such upload. If it finished, the plan is under Plans.")
    if (published := upload.published) and not published.is_repeat:
        path = plan_path(upload.job.plan_id, published.entry.version)
        return go_to(f"{path}/compare" if published.entry.draft and published.rival else path)
    return visit.page("plans/upload.html", upload=upload, status=visit.services.client.catalog.status)


@router.post("/uploads/{upload_id}/dismiss")
def dismiss(visit: Visiting, upload_id: str) -> Response:
    visit.require_editor()
    known = visit.services.uploads.known
    if upload_id in known and known[upload_id].error:
        del known[upload_id]
    return go_to("/plans")
