"""Agreement and escalation rates, and every review as CSV."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Query, Response

from covertrace.console import exports
from covertrace.console.pages.common import Visiting
from covertrace.console.pages.queue import download
from covertrace.console.rates import rates

router = APIRouter()


@router.get("/rates")
def rates_page(visit: Visiting, days: Annotated[int, Query(ge=1, le=3650)] = 30) -> Response:
    with visit.services.database.read() as connection:
        return visit.page("rates.html", plans=rates(connection, days), days=days)


@router.get("/reviews.csv")
def reviews_csv(visit: Visiting) -> Response:
    def chunks() -> Iterator[str]:
        with visit.services.database.read() as connection:
            yield from exports.csv_chunks(exports.all_reviews(connection), exports.REVIEW_COLUMNS)

    return download(chunks(), "reviews.csv")
