"""One row of the grid beside the plan's page, to be confirmed."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Response
from pydantic import BaseModel

from covertrace.console.pages.common import Visit, Visiting, address, go_to, plan_path
from covertrace.console.pages.plans.checking import Checking, signature_of, stamp_of
from covertrace.console.pages.plans.grid import Checked
from covertrace.console.pages.plans.listing import NamedVersion
from covertrace.console.plans import viewer
from covertrace.models.payer.describe import listed_by_service
from covertrace.models.rules.inspect.grid import Row
from covertrace.models.rules.review.corrections import narrowing
from covertrace.schemas.answers import Citation
from covertrace.schemas.catalog import PlanVersion
from covertrace.schemas.reviews import Reviewed

router = APIRouter(prefix="/plans/{name}/rows")


def _row(checking: Checked, service: str) -> Row:
    for row in checking.rows:
        if row.service.id == service:
            return row
    raise HTTPException(404, "The grid has no such row.")


NamedRow = Annotated[Row, Depends(_row)]


class Asked(BaseModel):
    """`done` is the row that was just confirmed, and `changed` says that a confirmation came too late."""

    cite: int = 1
    page: int | None = None
    done: str = ""
    changed: bool = False


def row_path(entry: PlanVersion, row: Row | None) -> str:
    """A row's address; with none, the grid's."""
    return plan_path(entry.plan_id, entry.version) + (f"/rows/{row.service.id}" if row else "")


def quotations(row: Row) -> list[Citation]:
    """All that a row's page quotes, in the order of their numbers. The first is number 1."""
    findings = (finding for variant in row.variants for finding in (variant.finding, variant.outside))
    return list(dict.fromkeys(cited for finding in findings for cited in viewer.quoted(finding)))


@router.get("")
def first_to_check(entry: NamedVersion, checking: Checked) -> Response:
    return go_to(row_path(entry, next(iter(checking.to_check), None)))


@router.get("/{service}")
def row_page(
    visit: Visiting, entry: NamedVersion, checking: Checked, row: NamedRow, asked: Annotated[Asked, Query()]
) -> Response:
    quoted, documents = quotations(row), visit.services.client.catalog.payer.serving(entry.plan_id)
    cited = next(iter(quoted[max(asked.cite, 1) - 1 :]), None)
    return visit.page(
        "plans/row.html",
        entry=entry,
        checking=checking,
        row=row,
        stamp=stamp_of(row),
        numbered=quoted,
        following=row_path(entry, checking.following(row.service.id)),
        done=next((each for each in checking.rows if each.service.id == asked.done), None),
        changed=asked.changed,
        documents=listed_by_service(documents, visit.services.vocabulary).get(row.service.id, ()),
        narrowing=narrowing,
        view=viewer.view(visit.services.client, entry.plan_id, entry.version, cited, asked.page),
    )


@router.post("/{service}/confirm")
def confirm(
    visit: Visiting, entry: NamedVersion, checking: Checked, row: NamedRow, stamp: Annotated[str, Form()]
) -> Response:
    visit.require_editor()
    if stamp != stamp_of(row):
        return go_to(address(row_path(entry, row), changed=1))
    following = checking.following(row.service.id)
    _sign(visit, checking, row)
    if following is None:
        visit.services.sign_offs.close_batch(entry.plan_id, entry.version)
    return go_to(address(row_path(entry, following), done=following and row.service.id))


def _sign(visit: Visit, checking: Checking, row: Row) -> None:
    signed = checking.grid.signed(row.service.id, checking.work, signature_of(visit.reviewer))
    checking.save(Reviewed(rows=(signed,)))


@router.post("/{service}/clear")
def clear(
    visit: Visiting,
    entry: NamedVersion,
    checking: Checked,
    row: NamedRow,
    corrections: Annotated[bool, Form()] = False,
) -> Response:
    """Take back a row's signature, and if asked its corrections too."""
    visit.require_editor()
    checking.save(Reviewed(rules=() if corrections else row.work.rules), cleared=(row.service.id,))
    return go_to(row_path(entry, row))
