"""A payer's lists and policies: all of them, adding one, and each version's own page."""

from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Response, UploadFile
from msgspec.structs import replace
from pydantic import BaseModel, Field

from covertrace.console.pages.common import Visit, Visiting, document_path, go_to
from covertrace.console.plans import viewer
from covertrace.console.plans.document_reader import read_in_subprocess
from covertrace.console.plans.uploads import save
from covertrace.console.wording import holds_words
from covertrace.models.documents.render import render_page
from covertrace.models.payer import describe
from covertrace.models.payer.apply.lookup import MatchedRow
from covertrace.schemas.answers import Role
from covertrace.schemas.base import InputError
from covertrace.schemas.payer import PayerVersion

router = APIRouter(prefix="/documents")

PAGE_SIZE = 50


class Serving(BaseModel):
    plans: list[str] = []
    effective_from: date | None = None
    effective_to: date | None = None


class DocumentForm(Serving):
    file: UploadFile
    role: Role
    document_id: str = ""


class Asked(BaseModel):
    """`row` is the number of the row to show on its page."""

    find: str = ""
    start: int = Field(0, ge=0)
    row: int | None = Field(None, ge=0)
    page: int | None = None


def _named(visit: Visiting, version: str, of: str) -> PayerVersion:
    if entry := visit.services.client.catalog.payer.entry(of, version):
        return entry
    raise HTTPException(404, "There is no such list or policy.")


Named = Annotated[PayerVersion, Depends(_named)]


def _plan_ids(visit: Visit) -> list[str]:
    return sorted({entry.plan_id for entry in visit.services.client.catalog.plans()})


def _check_plans(visit: Visit, plan_ids: list[str]) -> None:
    if unknown := set(plan_ids) - set(_plan_ids(visit)):
        raise InputError(f"There is no plan {min(unknown)!r:.60}.")


@router.get("")
def documents_page(visit: Visiting, plan: str = "") -> Response:
    return _listing(visit, plan)


def _listing(visit: Visit, plan: str, problem: str = "") -> Response:
    entries = [each for each in visit.services.client.catalog.payer.versions() if not plan or plan in each.plan_ids]
    return visit.page(
        "documents/listing.html",
        422 if problem else 200,
        entries=sorted(entries, key=lambda each: each.document_id),
        plan=plan,
        plan_ids=_plan_ids(visit),
        problem=problem,
        describe=describe,
    )


@router.post("")
def add_document(visit: Visiting, form: Annotated[DocumentForm, Form(media_type="multipart/form-data")]) -> Response:
    visit.require_editor()
    try:
        _check_plans(visit, form.plans)
        with TemporaryDirectory(prefix="covertrace-upload-") as folder:
            path = save(form.file, Path(folder))
            document_id, document = form.document_id.strip() or path.stem, read_in_subprocess(path, form.role)
            days = form.effective_from, form.effective_to
            entry = visit.services.client.add_document(document_id, document, path, form.plans, *days)
    except InputError as error:
        return _listing(visit, "", str(error))
    return go_to(document_path(entry))


@router.get("/{version}")
def document_page(visit: Visiting, entry: Named, asked: Annotated[Asked, Query()]) -> Response:
    indexed = visit.services.client.catalog.payer.indexed(entry)
    listings, code = indexed.document.listings, asked.find.strip().upper()
    by_code = set(map(id, indexed.listings(code))) if len(code) == 5 else set()
    found = [
        (number, each)
        for number, each in enumerate(listings)
        if not code or id(each) in by_code or holds_words(asked.find, each.excerpt.text)
    ]
    shown = found[asked.start : asked.start + PAGE_SIZE]
    chosen = asked.row if asked.row is not None and asked.row < len(listings) else shown[0][0] if shown else 0
    return visit.page(
        "documents/version.html",
        entry=entry,
        document=indexed.document,
        rows=shown,
        total=len(found),
        size=PAGE_SIZE,
        asked=asked,
        plan_ids=_plan_ids(visit),
        describe=describe,
        view=viewer.view_of_payers(None, entry, indexed, MatchedRow(indexed, listings[chosen]).cite(code), asked.page),
    )


@router.post("/{version}")
def amend_document(visit: Visiting, entry: Named, form: Annotated[Serving, Form()]) -> Response:
    visit.require_editor()
    _check_plans(visit, form.plans)
    plan_ids = tuple(sorted(set(form.plans)))
    amended = replace(entry, plan_ids=plan_ids, effective_from=form.effective_from, effective_to=form.effective_to)
    visit.services.client.amend_document(amended)
    return go_to(document_path(entry))


@router.get("/{version}/{page}.png")
def page_picture(visit: Visiting, entry: Named, page: int) -> Response:
    if not (viewer.is_pdf(entry.file) and 1 <= page <= entry.file.pages):
        raise HTTPException(404, "There is no such page.")
    picture = render_page(visit.services.client.catalog.payer.source(entry).read_bytes(), page)
    return Response(picture, media_type="image/png", headers={"Cache-Control": "private, max-age=31536000, immutable"})
