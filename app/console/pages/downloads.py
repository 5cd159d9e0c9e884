"""The queue and the reviews as CSV files."""

from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import Connection
from starlette.types import Receive, Scope, Send

from covertrace.console.exports import CASE_COLUMNS, REVIEW_COLUMNS, csv_chunks
from covertrace.console.pages.common import Visiting
from covertrace.console.pages.queue import Filtering
from covertrace.console.store.database import Database
from covertrace.console.store.history import all_reviews
from covertrace.console.store.queue import Queue

router = APIRouter()


class Download(StreamingResponse):
    """Starlette does not close what it streams, so a cancelled download would keep its database connection."""

    def __init__(
        self, name: str, database: Database, items: Callable[[Connection], Iterable[Any]], columns: Mapping[str, Any]
    ) -> None:
        def chunks() -> Generator[str, None, None]:
            with database.read() as connection:
                yield from csv_chunks(items(connection), columns)

        self._chunks = chunks()
        headers = {"Content-Disposition": f"attachment; filename={name}"}
        super().__init__(self._chunks, media_type="text/csv", headers=headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self._chunks):
            await super().__call__(scope, receive, send)


@router.get("/cases.csv")
def cases_csv(visit: Visiting, filters: Filtering) -> Response:
    return Download("cases.csv", visit.services.database, lambda connection: Queue(connection, filters), CASE_COLUMNS)


@router.get("/reviews.csv")
def reviews_csv(visit: Visiting) -> Response:
    return Download("reviews.csv", visit.services.database, all_reviews, REVIEW_COLUMNS)
