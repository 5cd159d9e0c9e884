"""Taking a review, and going on to the next case."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Response

from covertrace.console import reviewing
from covertrace.console.arbitration import Status, deciding, stated
from covertrace.console.pages.cases.showing import Asked, Found, ReviewForm, find_history, picked, show_case
from covertrace.console.pages.common import Visit, Visiting, address, go_to
from covertrace.console.pages.queue import Filtering
from covertrace.console.store.claims import with_its_claim
from covertrace.console.store.history import Case
from covertrace.console.store.queue import Filters, Queue
from covertrace.console.store.reviews import NEWER_ANSWER, Conflict, record
from covertrace.schemas.base import InputError
from covertrace.schemas.reviews import Review

router = APIRouter(prefix="/cases/{case_id}")


@router.post("")
def send_review(visit: Visiting, found: Found, filters: Filtering, form: Annotated[ReviewForm, Form()]) -> Response:
    """Record a review, or show the case again with all that was entered. A view leads on to the next case."""
    if found.case is None:
        raise HTTPException(410, "This answer is past the retention period, and can no longer be reviewed.")
    try:
        record(visit.services.database, review := _review(visit, found.case, form), form.seen)
    except Conflict as conflict:
        return show_case(visit, find_history(visit, found.case_id), filters, form, Asked(), 409, str(conflict))
    except InputError as error:
        correcting = form.action == "correct" and not (form.adopt or form.withdraw or form.with_claim)
        return show_case(visit, found, filters, form, Asked(correct=correcting), 422, str(error))
    if review.action in ("answer", "withdraw"):
        return go_to(address(f"/cases/{found.case_id}", **filters.query, done=found.case_id))
    return _go_on(visit, None if filters.status is Status.settled else found.case, filters, done=found.case_id)


def _review(visit: Visit, case: Case, form: ReviewForm) -> Review:
    answer, reviewer, note = case.answer, visit.reviewer, form.note.replace("\r\n", "\n")
    if form.withdraw:  # It needs no reading of the answer, which the review itself may have changed since.
        return reviewing.withdraw(answer, reviewer, _named(case, form.withdraw))
    if form.statement != stated(answer):
        raise Conflict(NEWER_ANSWER)
    if form.adopt:
        other = _named(case, form.adopt)
        widened = other.action == "correct" and other.widened
        return reviewing.correct(answer, reviewer, other.indication, other.citation, note, widened=widened)
    if form.with_claim:
        with visit.services.database.read() as connection:
            finding = with_its_claim(connection, case)
        if finding is None or finding.indication != form.with_claim:
            raise Conflict("Another line of this claim has changed since you opened the case. Look at it again.")
        return reviewing.correct(answer, reviewer, finding.indication, deciding(finding), note)
    if form.action == "correct":
        cited = picked(visit.services, answer, form.provision)
        return reviewing.correct(answer, reviewer, form.indication, cited, note, widened=form.reach == "code")
    if form.action == "answer":
        return reviewing.reply(answer, reviewer, form.facts, note)
    return (reviewing.agree if form.action == "agree" else reviewing.pass_on)(answer, reviewer, note)


def _named(case: Case, review_id: str) -> Review:
    for review in case.reviews:
        if review.review_id == review_id:
            return review
    raise InputError("This case has no such review.")


@router.get("/next")
def skip(visit: Visiting, found: Found, filters: Filtering) -> Response:
    return _go_on(visit, found.case, filters)


def _go_on(visit: Visit, case: Case | None, filters: Filters, done: str | None = None) -> Response:
    """To the case after this one in the queue, or else back to the queue."""
    following = None
    if case:
        with visit.services.database.read() as connection:
            following = Queue(connection, filters).next_for(visit.reviewer, filters.place(case))
    return go_to(address(f"/cases/{following}" if following else "/", **filters.query, done=done))
