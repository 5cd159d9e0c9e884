"""A case: its answer beside the plan, the form that reviews it, and its audit record."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Path, Response
from pydantic import BaseModel

from covertrace.console.arbitration import Status, case_standing, held, shown, stated
from covertrace.console.pages.common import Visit, Visiting, address, go_to
from covertrace.console.pages.queue import CASE_ID, DoneQuery, Filtering, just_reviewed
from covertrace.console.plans import provisions, viewer
from covertrace.console.services import Services
from covertrace.console.store.history import History, history
from covertrace.console.store.presence import note_viewer
from covertrace.console.store.queue import Filters, Queue
from covertrace.console.store.reviews import NEWER_ANSWER, Conflict, accepted_correction, new_review, record
from covertrace.console.store.tables import position
from covertrace.schemas.answers import Answer, Citation, Indication
from covertrace.schemas.base import InputError
from covertrace.schemas.reviews import Review

router = APIRouter(prefix="/cases/{case_id}")
CHOICES = 40


class ReviewForm(BaseModel):
    """`statement` and `seen` are what the reviewer had before them. `adopt` is a review whose view they share."""

    statement: str = ""
    seen: int = 0
    action: Literal["agree", "correct", "pass_on"] = "correct"
    adopt: str = ""
    indication: Indication | None = None
    provision: str = ""
    note: str = ""


def _history(visit: Visiting, case_id: Annotated[str, Path(pattern=f"^{CASE_ID}$")]) -> History:
    with visit.services.database.read() as connection:
        found = history(connection, case_id)
    if not (found.answers or found.reviews):
        raise HTTPException(404, "There is no such case. Its answer may be past the retention period.")
    return found


Found = Annotated[History, Depends(_history)]


def _sentence(services: Services, answer: Answer) -> str | None:
    return services.rule_sentence(answer.request.plan_id, answer.versions.rule_set, answer.finding)


def _stamp(found: History) -> str:
    return f"{found.case.statement if found.case else ''}-{len(found.reviews)}"


@router.get("")
def case_page(
    visit: Visiting,
    found: Found,
    filters: Filtering,
    cite: int = 1,
    page: int | None = None,
    provision: str = "",
    correct: bool = False,
    find: str = "",
    done: DoneQuery = None,
) -> Response:
    """With `correct`, the plan's provisions take the place of the answer, for a correction."""
    if found.case is None:
        return go_to(f"/cases/{found.case_id}/audit")
    form = ReviewForm(provision=provision)
    return _case_page(visit, found, filters, form, cite, page, find if correct else None, done=done)


def _case_page(
    visit: Visit,
    found: History,
    filters: Filters,
    form: ReviewForm,
    cite: int = 1,
    page: int | None = None,
    find: str | None = None,
    done: str | None = None,
    status_code: int = 200,
    problem: str | None = None,
) -> Response:
    services, answer = visit.services, found.answers[-1]
    plan_id, version, statement = answer.request.plan_id, answer.versions.plan, stated(answer)
    cited = _picked(services, answer, form.provision) or viewer.quotation(answer.finding, cite)
    view = viewer.view(services.client, plan_id, version, cited, page)
    with services.database.read() as connection:
        correction = accepted_correction(connection, plan_id, version, answer.request.code)
        reviewed = just_reviewed(connection, done)
    standing = case_standing(found.reviews, statement, services.settings.quorum)
    return visit.page(
        "case.html",
        status_code,
        found=found,
        answer=answer,
        statement=statement,
        stamp=_stamp(found),
        standing=standing,
        proposals=_proposals(standing.views, statement, visit.reviewer) if not standing.decision else [],
        pending=correction if correction and held(correction) != statement else None,
        corrected=correction if correction and held(correction) == statement != shown(correction) else None,
        sentence=_sentence(services, answer),
        view=view,
        find=find if view else None,
        **(_choices(services, answer, find) if view and find is not None else {}),
        filters=filters,
        form=form,
        problem=problem,
        done=reviewed,
    )


def _proposals(views: dict[str, Review], statement: str, reviewer: str) -> list[Review]:
    """Other reviewers' corrections, with which this one may side."""
    different = {held(view): view for name, view in views.items() if name != reviewer and held(view) != statement}
    return list(different.values())


def _picked(services: Services, answer: Answer, provision_id: str) -> Citation | None:
    if not provision_id:
        return None
    plan = services.client.catalog.plan(answer.request.plan_id, answer.versions.plan)
    return provisions.cite_by_id(plan, provision_id)


def _choices(services: Services, answer: Answer, find: str) -> dict[str, Any]:
    catalog, request = services.client.catalog, answer.request
    plan = catalog.plan(request.plan_id, answer.versions.plan)
    if find.strip() or not answer.versions.rule_set:
        choices = provisions.search(plan.provisions, find)
    else:
        rule_set = catalog.rule_set(request.plan_id, answer.versions.rule_set)
        profile = services.vocabulary.profile(request.code, request.description)
        choices = provisions.suggestions(plan, rule_set, answer.finding, profile)
    return {"choices": choices[:CHOICES], "matches": len(choices)}


@router.post("")
def review(visit: Visiting, found: Found, filters: Filtering, form: Annotated[ReviewForm, Form()]) -> Response:
    """Record a review and go on to the next case, or show the case again with the note kept."""
    if found.case is None:
        raise HTTPException(410, "This answer is past the retention period, and can no longer be reviewed.")
    try:
        record(visit.services.database, _review(visit, found, form), form.seen)
    except Conflict as conflict:
        fresh = ReviewForm(note=form.note)
        return _case_page(visit, _history(visit, found.case_id), filters, fresh, status_code=409, problem=str(conflict))
    except InputError as error:
        find = "" if form.action == "correct" else None
        return _case_page(visit, found, filters, form, find=find, status_code=422, problem=str(error))
    return _go_on(visit, found, filters, done=found.case_id)


def _review(visit: Visit, found: History, form: ReviewForm) -> Review:
    answer = found.answers[-1]
    if form.statement != stated(answer):
        raise Conflict(NEWER_ANSWER)
    for other in found.reviews:
        if other.review_id == form.adopt and shown(other) == form.statement:
            return new_review(answer, visit.reviewer, "correct", form.note, other.indication, other.citation)
    cited = _picked(visit.services, answer, form.provision)
    return new_review(answer, visit.reviewer, form.action, form.note.replace("\r\n", "\n"), form.indication, cited)


@router.get("/next")
def skip(visit: Visiting, found: Found, filters: Filtering) -> Response:
    return _go_on(visit, found, filters)


def _go_on(visit: Visit, found: History, filters: Filters, done: str | None = None) -> Response:
    """To the case after this one in the queue, or else back to the queue."""
    following = None
    if (case := found.case) and not (done and filters.status is Status.settled):
        place = case.position if filters.status is Status.settled else position(case.urgent, case.due_at)
        with visit.services.database.read() as connection:
            following = Queue(connection, filters).next_for(visit.reviewer, (place, found.case_id))
    return go_to(address(f"/cases/{following}" if following else "/", **filters.query, done=done))


@router.post("/presence")
def presence(visit: Visiting, found: Found) -> dict[str, str | None]:
    """An open page asks who else has the case open, and whether it has changed."""
    unsettled = found.case is not None and found.case.status != Status.settled
    other = note_viewer(visit.services.database, found.case_id, visit.reviewer) if unsettled else None
    return {"viewer": other, "stamp": _stamp(found)}


@router.get("/audit")
def audit(visit: Visiting, found: Found) -> Response:
    answers = [(answer, _sentence(visit.services, answer)) for answer in found.answers]
    return visit.page("audit.html", found=found, answers=answers[::-1])
