"""The queue, and the name under which one reviews when there is no sign-in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Response
from sqlalchemy import Connection

from covertrace.console.arbitration import Status, held, stated
from covertrace.console.guards import NAME_COOKIE, is_name
from covertrace.console.pages.common import Visit, Visiting, go_to
from covertrace.console.relay.outbox import correction_of
from covertrace.console.store import batches, corrections
from covertrace.console.store.history import Case, case_by_id
from covertrace.console.store.queue import MANY, PAGE, Band, Filters, Order, Queue, plan_ids
from covertrace.console.store.reviews import withdrawable
from covertrace.schemas.answers import Indication
from covertrace.schemas.base import InputError
from covertrace.schemas.reviews import Review

router = APIRouter()
CASE_ID = "[0-9a-f]{36}"
YEAR_SECONDS = 365 * 86_400


async def _filters(
    status: Status = Status.open,
    plan: str = "",
    indication: Literal[Indication, ""] = "",
    q: str = "",
    confidence: Literal[Band, ""] = "",
    batch: str = "",
    order: Order = "due",
    signed: Literal["yes", "no", ""] = "",
) -> Filters:
    return Filters(status, plan, indication or None, q, confidence or None, batch, order, signed or None)


Filtering = Annotated[Filters, Depends(_filters)]


@dataclass(frozen=True)
class Done:
    """The case that a reviewer has just reviewed. They `can_undo` that while theirs is its last review."""

    case: Case
    can_undo: bool


def just_reviewed(visit: Visit, connection: Connection, case_id: str) -> Done | None:
    case = case_by_id(connection, case_id) if re.fullmatch(CASE_ID, case_id) else None
    if not (case and case.reviews):
        return None
    return Done(case, withdrawable(case, visit.reviewer, visit.services.settings.quorum) == case.reviews[-1])


def _corrected_since(visit: Visit, connection: Connection, cases: Sequence[Case]) -> dict[str, Review]:
    """For each case that says something other than its code's correction in the active rules, that correction."""
    accepted = corrections.accepted(connection, (corrections.code_answered(case.answer) for case in cases))
    return {
        case.row.case_id: correction
        for case in cases
        if (correction := accepted.get(corrections.code_answered(case.answer)))
        and held(correction) != stated(case.settled_answer)
        and not (case.decision and case.decision.reviewed_at > correction.reviewed_at)
        and visit.services.outbox.rules_holding(correction_of(correction))
    }


@router.get("/")
def queue_page(
    visit: Visiting,
    filters: Filtering,
    after: Annotated[str | None, Query(pattern=rf"^-?[0-9]{{1,18}}_{CASE_ID}$")] = None,
    done: str = "",
) -> Response:
    position, _, case_id = (after or "").partition("_")
    with visit.services.database.read() as connection:
        queue = Queue(connection, filters)
        entries = queue.page((int(position), case_id) if after else None, PAGE + 1)
        return visit.page(
            "queue.html",
            filters=filters,
            entries=entries[:PAGE],
            corrected=_corrected_since(visit, connection, entries),
            further="{}_{}".format(*filters.place(entries[PAGE - 1])) if len(entries) > PAGE else None,
            after=after,
            counts={status: queue.count(status) for status in Status},
            many=MANY,
            plans=plan_ids(connection),
            batch=batches.find(connection, filters.batch) if filters.batch else None,
            newest_batch=None if entries else next(iter(batches.latest(connection, 0, 1)[0]), None),
            has_plans=bool(entries or visit.services.client.catalog.plans()),
            done=just_reviewed(visit, connection, done),
        )


@router.post("/name")
def choose_name(visit: Visiting, name: Annotated[str, Form()], back: Annotated[str, Form()] = "/") -> Response:
    if visit.services.settings.user_header:
        raise HTTPException(403, "Your name comes from your sign-in.")
    if not is_name(name := name.strip()):
        raise InputError("A name is one line of up to 200 characters.")
    response = go_to(back if re.match(r"/(\w|\?|$)", back) else "/")  # Never to another site.
    response.set_cookie(NAME_COOKIE, quote(name, safe=""), max_age=YEAR_SECONDS, httponly=True, samesite="strict")
    return response
