"""Taking files: a plan to publish, or claims to answer."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, File, Form, HTTPException, Response, UploadFile
from pydantic import BaseModel

from covertrace.console.pages.common import Visiting, address, go_to, plan_path
from covertrace.console.pages.plans import Entry, plans_page
from covertrace.console.reading import Order
from covertrace.console.uploads import Upload, save
from covertrace.intake.files import BadRow, Notice, read_requests
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request
from covertrace.streams.validation import check_id

router = APIRouter()
MAX_RIDERS = 20
REMARKS_SHOWN = 50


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
        upload = Upload(_order(form, Path(folder.name)), form.draft, folder)
        visit.services.uploads.start(upload)
    except InputError as error:
        folder.cleanup()
        return plans_page(visit, 422, str(error), form)
    return go_to(f"/uploads/{upload.id}")


def _order(form: PlanForm, folder: Path) -> Order:
    check_id("a plan's id", form.plan_id.strip())
    riders = [rider for rider in form.riders if rider.filename]
    if len(riders) > MAX_RIDERS:
        raise InputError(f"A plan can have {MAX_RIDERS} riders.")
    return Order(
        plan_id=form.plan_id.strip(),
        files=[str(save(file, folder)) for file in (form.file, *riders)],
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
    if upload.version:
        return go_to(plan_path(upload.order.plan_id, upload.version))
    return visit.page("upload.html", upload=upload, name=Path(upload.order.files[0]).name)


@router.post("/plans/{name}/claims")
def upload_claims(visit: Visiting, entry: Entry, file: Annotated[UploadFile, File()]) -> Response:
    """Send the good rows of a file, and name the first of those that were left out or need a remark."""
    remarks: dict[bool, list[BadRow | Notice]] = {True: [], False: []}
    counts: Counter[bool] = Counter()

    def good(path: Path) -> Iterator[Request]:
        for row in read_requests(path, entry.plan_id):
            if isinstance(row, Request):
                yield row
            else:
                counts[bad := isinstance(row, BadRow)] += 1
                if counts[bad] <= REMARKS_SHOWN:
                    remarks[bad].append(row)

    with TemporaryDirectory(prefix="covertrace-upload-") as folder:
        path = save(file, Path(folder))
        try:
            sent = visit.services.client.submit(good(path))
        except InputError as error:
            raise type(error)(str(error).replace(str(path), path.name)) from None
    if not counts:
        return go_to(address("/", plan=entry.plan_id))
    return visit.page("sent.html", entry=entry, name=path.name, sent=sent, counts=counts, remarks=remarks)
