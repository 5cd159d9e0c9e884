"""The list of plans, and finding the version that an address names."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Response

from covertrace.console.pages.common import Visit, Visiting, plan_path
from covertrace.schemas.catalog import PlanVersion

router = APIRouter()


def _named_version(visit: Visiting, name: str) -> PlanVersion:
    for entry in visit.services.client.catalog.plans():
        if plan_path(entry.plan_id, entry.version) == f"/plans/{name}":
            return entry
    raise HTTPException(404, "There is no such plan version.")


NamedVersion = Annotated[PlanVersion, Depends(_named_version)]


def plans_page(visit: Visit, status_code: int = 200, problem: str | None = None, form: Any = None) -> Response:
    catalog = visit.services.client.catalog
    entries = sorted(catalog.plans(), key=lambda entry: (entry.plan_id, -entry.added_at.timestamp()))
    rows = [(entry, catalog.status(entry), catalog.active(entry.plan_id, entry.version)) for entry in entries]
    return visit.page("plans/listing.html", status_code, rows=rows, problem=problem, form=form or {})


@router.get("/plans")
def list_plans(visit: Visiting) -> Response:
    return plans_page(visit)
