"""The list of plans, and finding the version that an address names."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Response

from covertrace.console.pages.common import Start, Visit, Visiting, plan_path
from covertrace.console.wording import holds_words
from covertrace.models.rules.review.services import services
from covertrace.schemas.catalog import PlanVersion

router = APIRouter()
ROWS = 50


def _named_version(visit: Visiting, name: str) -> PlanVersion:
    for entry in visit.services.client.catalog.plans():
        if plan_path(entry.plan_id, entry.version) == f"/plans/{name}":
            return entry
    raise HTTPException(404, "There is no such plan version.")


NamedVersion = Annotated[PlanVersion, Depends(_named_version)]


def plans_page(
    visit: Visit, status_code: int = 200, problem: str | None = None, form: Any = None, find: str = "", start: int = 0
) -> Response:
    catalog = visit.services.client.catalog
    entries = sorted(catalog.plans(), key=lambda entry: (entry.plan_id, -entry.added_at.timestamp()))
    found = [each for each in entries if holds_words(find, each.plan_id, each.title, each.option or "")]
    shown = found[start : start + ROWS]
    return visit.page(
        "plans/listing.html",
        status_code,
        rows=[(entry, catalog.status(entry), catalog.present(entry.plan_id, entry.version)) for entry in shown],
        total=len(found),
        services=len(services()),
        uploads=[each for each in list(visit.services.uploads.known.values()) if not each.published],
        find=find,
        start=start,
        size=ROWS,
        problem=problem,
        form=form or {},
    )


@router.get("/plans")
def list_plans(visit: Visiting, find: str = "", start: Start = 0) -> Response:
    return plans_page(visit, find=find, start=start)
