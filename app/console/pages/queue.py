"""The queue, and the name under which one reviews when there is no sign-in."""

from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Response
from sqlalchemy import Connection

from covertrace.console.arbitration import Status
from covertrace.console.guards import NAME_COOKIE, is_name
from covertrace.console.pages.common import Visiting, go_to
from covertrace.console.store.history import History, history
from covertrace.console.store.queue import MANY, PAGE, Filters, Queue, plan_ids
from covertrace.schemas.answers import Indication
from covertrace.schemas.base import InputError

router = APIRouter()
CASE_ID = "[0-9a-f]{24}"
YEAR_SECONDS = 365 * 86_400

DoneQuery = Annotated[str | None, Query(pattern=f"^{CASE_ID}$")]


async def _filters(
    status: Status = Status.open, plan: str = "", indication: Literal[Indication, ""] = "", q: str = ""
) -> Filters:
    return Filters(status, plan, indication or None, q)


Filtering = Annotated[Filters, Depends(_filters)]


def just_reviewed(connection: Connection, done: str | None) -> History | None:
    """The case from which a reviewer has been sent on."""
    found = history(connection, done) if done else None
    return found if found and found.reviews else None


@router.get("/")
def queue_page(
    visit: Visiting,
    filters: Filtering,
    after: Annotated[str | None, Query(pattern=rf"^-?[0-9]{{1,18}}_{CASE_ID}$")] = None,
    done: DoneQuery = None,
) -> Response:
    position, _, case_id = (after or "").partition("_")
    with visit.services.database.read() as connection:
        queue = Queue(connection, filters)
        entries = queue.page((int(position), case_id) if after else None, PAGE + 1)
        return visit.page(
            "queue.html",
            filters=filters,
            entries=entries[:PAGE],
            further="{}_{}".format(*entries[PAGE - 1].place) if len(entries) > PAGE else None,
            after=after,
            counts={status: queue.count(status) for status in Status},
            many=MANY,
            plans=plan_ids(connection),
            done=just_reviewed(connection, done),
        )


@router.post("/name")
def choose_name(visit: Visiting, name: Annotated[str, Form()]) -> Response:
    if visit.services.settings.user_header:
        raise HTTPException(403, "Your name comes from your sign-in.")
    if not is_name(name := name.strip()):
        raise InputError("A name is one line of up to 200 characters.")
    response = go_to("/")
    response.set_cookie(NAME_COOKIE, quote(name, safe=""), max_age=YEAR_SECONDS, httponly=True, samesite="strict")
    return response
