"""A plan's versions and the days on which each answers, and changing those."""

from datetime import date
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Form, Response

from covertrace.console.pages.common import Visit, Visiting, address, go_to, plan_path
from covertrace.console.pages.plans.heading import heading
from covertrace.console.pages.plans.listing import NamedVersion
from covertrace.console.store.plan_cases import outdated_requests
from covertrace.schemas.catalog import PlanVersion

router = APIRouter(prefix="/plans/{name}")
MANY = 1_000

Day = Annotated[date | None, Form()]


def _back(entry: PlanVersion, **query: object) -> Response:
    return go_to(address(f"{plan_path(entry.plan_id, entry.version)}/versions", **query))


def _count_outdated(visit: Visit, entry: PlanVersion) -> int:
    with visit.services.database.read() as connection:
        return len(list(islice(outdated_requests(connection, visit.services.client.catalog, entry.plan_id), MANY)))


@router.get("/versions")
def versions_page(visit: Visiting, entry: NamedVersion, sent: int | None = None) -> Response:
    catalog = visit.services.client.catalog
    return visit.page(
        "plans/versions.html",
        **heading(visit, entry),
        timeline=catalog.timeline(entry.plan_id),
        status=catalog.status,
        today=date.today(),
        outdated=0 if sent else _count_outdated(visit, entry),
        many=MANY,
        sent=sent,
    )


@router.post("/activate")
def activate(visit: Visiting, entry: NamedVersion, rules: Annotated[str, Form(min_length=1)]) -> Response:
    visit.require_editor()
    visit.services.client.activate(entry.plan_id, rules)
    return _back(entry)


@router.post("/dates")
def set_dates(visit: Visiting, entry: NamedVersion, effective_from: Day = None, effective_to: Day = None) -> Response:
    visit.require_editor()
    visit.services.client.set_dates(entry, effective_from, effective_to)
    return _back(entry)


@router.post("/withdraw")
def withdraw(visit: Visiting, entry: NamedVersion, everything: Annotated[bool, Form()] = False) -> Response:
    visit.require_editor()
    client = visit.services.client
    for each in client.catalog.plans(entry.plan_id) if everything else [entry]:
        client.withdraw(each)
    return _back(entry)


@router.post("/answer-again")
def answer_again(visit: Visiting, entry: NamedVersion) -> Response:
    visit.require_editor()
    client = visit.services.client
    with visit.services.database.read() as connection:
        return _back(entry, sent=client.submit(outdated_requests(connection, client.catalog, entry.plan_id)))
