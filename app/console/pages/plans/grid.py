"""A plan version's first page: the benefit grid."""

from collections import Counter
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Response

from covertrace.console.pages.common import Visit, Visiting, go_to, plan_path, workbook_file
from covertrace.console.pages.plans.checking import Checking
from covertrace.console.pages.plans.heading import heading
from covertrace.console.pages.plans.listing import NamedVersion
from covertrace.console.plans.searching import is_found
from covertrace.console.store.plan_cases import has_outdated
from covertrace.models.payer.describe import listed_by_service
from covertrace.models.rules.inspect.diff import parts_of
from covertrace.models.rules.inspect.grid import Row
from covertrace.plans.publishing import taken_over
from covertrace.plans.sheets import grid_workbook
from covertrace.schemas.catalog import PlanVersion, RuleSetVersion
from covertrace.streams.catalog.templates import donor_for

router = APIRouter(prefix="/plans/{name}")

Show = Literal["", "open", "again", "signed"]


def _checking(visit: Visiting, entry: NamedVersion) -> Checking:
    rules = visit.services.client.catalog.present(entry.plan_id, entry.version)
    if rules is None:
        raise HTTPException(404, "This version has no rules yet, and so no grid.")
    return Checking(visit.services, rules, visit.services.grids.ready(rules))


Checked = Annotated[Checking, Depends(_checking)]


def grid_page(visit: Visit, entry: PlanVersion, find: str, show: Show) -> Response:
    head = heading(visit, entry)
    job = visit.services.grids.of(head["present"]) if head["present"] else None
    if not (job and (grid := job.grid)):
        return visit.page("plans/grid.html", **head, checking=None, job=job)
    checking = Checking(visit.services, head["present"], grid)
    found = [row for row in checking.rows if _is_found(row, find, visit)]
    return visit.page(
        "plans/grid.html",
        **head,
        checking=checking,
        rows=[row for row in found if show in ("", row.state)],
        counts=Counter(row.state for row in found),
        has_outdated=_has_outdated(visit, entry),
        donor=_donor_with_more_signed(checking),
        listed_by_service=listed_by_service(
            visit.services.client.catalog.payer.serving(entry.plan_id), visit.services.vocabulary
        ),
        find=find,
        show=show,
    )


def _is_found(row: Row, find: str, visit: Visit) -> bool:
    words = (text for variant in row.variants for text in parts_of(variant.finding).values())
    return is_found(find, row.service, row.samples, words, visit.services.vocabulary)


def _has_outdated(visit: Visit, entry: PlanVersion) -> bool:
    with visit.services.database.read() as connection:
        return has_outdated(connection, visit.services.client.catalog, entry.plan_id)


def _donor_with_more_signed(checking: Checking) -> RuleSetVersion | None:
    """A plan version like this one, if it has more rows signed."""
    donor = donor_for(checking.services.client.catalog, checking.grid.survey.plan)
    return donor if donor and donor.signed_rows > len(checking.work.rows) else None


@router.get("/grid.xlsx")
def grid_file(visit: Visiting, entry: NamedVersion, checking: Checked) -> Response:
    payer_documents = visit.services.client.catalog.payer.serving(entry.plan_id)
    return workbook_file(
        grid_workbook(checking.rows, visit.services.vocabulary, payer_documents), f"{entry.plan_id} grid"
    )


@router.post("/publish")
def publish_work(visit: Visiting, entry: NamedVersion) -> Response:
    visit.require_editor()
    visit.services.sign_offs.close_batch(entry.plan_id, entry.version)
    return go_to(plan_path(entry.plan_id, entry.version))


@router.post("/take-over")
def take_over(visit: Visiting, entry: NamedVersion, checking: Checked) -> Response:
    visit.require_editor()
    services, donor = visit.services, _donor_with_more_signed(checking)
    if donor and (
        taken := taken_over(services.client.catalog, donor, checking.rules, checking.work, services.vocabulary)
    ):
        services.sign_offs.add(taken)
    return publish_work(visit, entry)
