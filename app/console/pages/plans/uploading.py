"""Taking a plan to publish."""

from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response, UploadFile
from pydantic import BaseModel

from covertrace.console.pages.common import Visiting, go_to, plan_path
from covertrace.console.pages.plans.listing import plans_page
from covertrace.console.plans.uploads import Upload, save
from covertrace.plans.jobs import Job
from covertrace.schemas.base import InputError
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


@router.post("/plans")
def upload_plan(visit: Visiting, form: Annotated[PlanForm, Form(media_type="multipart/form-data")]) -> Response:
    visit.require_editor()
    folder = TemporaryDirectory(prefix="covertrace-upload-")
    try:
        upload = Upload(_job(form, Path(folder.name)), "draft" if form.draft else "checked", folder)
        visit.services.uploads.start(upload)
    except InputError as error:
        folder.cleanup()
        return plans_page(visit, 422, str(error), form)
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
    if upload.published:
        return go_to(plan_path(upload.job.plan_id, upload.published.entry.version))
    return visit.page("plans/upload.html", upload=upload, name=Path(upload.job.files[0]).name)
