"""Agreement and escalation rates."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from covertrace.console.pages.common import Start, Visiting
from covertrace.console.store.rates import active_plans, rates

router = APIRouter()
PLANS = 20


@router.get("/rates")
def rates_page(visit: Visiting, days: Annotated[int, Query(ge=1, le=3650)] = 30, start: Start = 0) -> Response:
    with visit.services.database.read() as connection:
        plan_ids = active_plans(connection, days)
        shown = rates(connection, days, plan_ids[start : start + PLANS])
    return visit.page("rates.html", plans=shown, days=days, start=start, size=PLANS, plan_count=len(plan_ids))
