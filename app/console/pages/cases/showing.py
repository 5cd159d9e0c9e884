"""A case's answer beside the plan, and its audit record."""

import re
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel

from covertrace.console import reviewing
from covertrace.console.arbitration import Hearing, Status, hearings, held, line_of, person, shown, stated
from covertrace.console.pages.common import Visit, Visiting, go_to
from covertrace.console.pages.queue import CASE_ID, Filtering, just_reviewed
from covertrace.console.plans import provisions, viewer
from covertrace.console.relay.outbox import correction_of
from covertrace.console.services import Services
from covertrace.console.store import corrections
from covertrace.console.store.claims import with_its_claim
from covertrace.console.store.history import Case, History, cases_named, history
from covertrace.console.store.presence import note_viewer
from covertrace.console.store.queue import Filters
from covertrace.console.store.reviews import withdrawable
from covertrace.models.rules.review.services import service_of
from covertrace.schemas.answers import Answer, Citation, Indication
from covertrace.schemas.reviews import Review

router = APIRouter(prefix="/cases/{case_id}")
CHOICES = 40


class Asked(BaseModel):
    """What the page's address asks for. With `correct`, the plan's provisions take the place of the answer."""

    cite: int = 1
    page: int | None = None
    provision: str = ""
    correct: bool = False
    find: str = ""
    done: str = ""


class ReviewForm(BaseModel, extra="allow"):
    """`statement` and `seen` are what the reviewer had before them. `adopt` is a review whose view they share, and
    `withdraw` one of their own. `with_claim` is the indication that the line takes from its claim, if they accept that.
    Each question's reply is a field named `fact.` and the fact's name.
    """

    statement: str = ""
    seen: int = 0
    action: Literal["agree", "correct", "pass_on", "answer"] = "correct"
    adopt: str = ""
    withdraw: str = ""
    with_claim: Indication | None = None
    indication: Indication | None = None
    provision: str = ""
    reach: Literal["request", "code"] = "request"
    note: str = ""

    @property
    def facts(self) -> dict[str, bool]:
        replies = ((name, value) for name, value in (self.model_extra or {}).items() if name.startswith("fact."))
        return {name.removeprefix("fact."): value == "yes" for name, value in replies if value in ("yes", "no")}


def find_history(visit: Visiting, case_id: str) -> History:
    """An address from release 0.1.0 has only the start of a case's id, and leads to the first case that fits."""
    with visit.services.database.read() as connection:
        if re.fullmatch("[0-9a-f]{24}", case_id):
            case_id = next(iter(cases_named(connection, case_id)), "")
        found = history(connection, case_id) if re.fullmatch(CASE_ID, case_id) else None
    if not (found and (found.answers or found.reviews)):
        raise HTTPException(404, "There is no such case. The link may be mistyped, or past the retention period.")
    return found


Found = Annotated[History, Depends(find_history)]


def _sentence(services: Services, answer: Answer) -> str | None:
    return services.rule_sentence(answer.request.plan_id, answer.versions.rule_set, answer.finding)


def _stamp(case: Case | None) -> str:
    """It changes when there is something new to read."""
    return f"{stated(case.answer)}-{case.row.line}-{len(case.answer.request.facts)}-{len(case.reviews)}" if case else ""


@router.get("")
def case_page(visit: Visiting, found: Found, filters: Filtering, asked: Annotated[Asked, Query()]) -> Response:
    if found.case is None:
        return go_to(f"/cases/{found.case_id}/audit")
    return show_case(visit, found, filters, ReviewForm(provision=asked.provision if asked.correct else ""), asked)


def show_case(
    visit: Visit,
    found: History,
    filters: Filters,
    form: ReviewForm,
    asked: Asked,
    status_code: int = 200,
    problem: str | None = None,
) -> Response:
    assert found.case is not None
    services, case, answer = visit.services, found.case, found.case.answer
    request, hearing = answer.request, case.hearing(services.settings.quorum)
    settled = case.settled_answer
    cited = picked(services, answer, asked.provision)
    if cited is None and settled is not answer and "cite" not in visit.request.query_params:
        cited = next(iter(settled.finding.citations), None)
    cited = cited or viewer.quotation(answer.finding, asked.cite)
    view = viewer.view(services.client, request.plan_id, answer.versions.plan, cited, asked.page)
    with services.database.read() as connection:
        done = just_reviewed(visit, connection, asked.done)
        correction = next(iter(corrections.accepted(connection, [corrections.code_answered(answer)]).values()), None)
        in_claim = with_its_claim(connection, case)
    correcting = asked.correct and view is not None
    return visit.page(
        "cases/case.html",
        status_code,
        found=found,
        answer=answer,
        settled=settled if settled is not answer else None,
        in_claim=in_claim,
        statement=stated(answer),
        stamp=_stamp(case),
        hearing=hearing,
        hearings=hearings(case.reviews, services.settings.quorum),
        proposals=_proposals(hearing, answer, visit.reviewer),
        own=withdrawable(case, visit.reviewer, services.settings.quorum),
        checklist=reviewing.checklist(answer),
        resending=reviewing.facts_wanted(request, case.reviews) != request.facts,
        replaced=[one.request for one in found.answers if line_of(one.request) != line_of(request)],
        sentence=_sentence(services, answer),
        view=view,
        row=service_of(services.vocabulary.profile(request.code, request.description), services.vocabulary),
        correcting=correcting,
        find=asked.find,
        filters=filters,
        form=form,
        problem=problem,
        done=done,
        **_correction(services, answer, correction),
        **(_choices(services, answer, asked.find, form.provision) if correcting else {}),
    )


def _correction(services: Services, answer: Answer, correction: Review | None) -> dict[str, Any]:
    """The code's correction, which this answer `follows` or `lacks`, and whether the active rules hold it."""
    follows = correction is not None and held(correction) == stated(answer)
    return {
        "follows": correction if correction and follows and shown(correction) != stated(answer) else None,
        "lacks": None if follows else correction,
        "in_rules": bool(correction and not follows and services.outbox.rules_holding(correction_of(correction))),
    }


def _proposals(hearing: Hearing, answer: Answer, reviewer: str) -> list[Review]:
    """Other reviewers' views that differ from the answer, with which this one may side."""
    if hearing.decision or hearing.binds(reviewer):
        return []
    others = (view for name, view in hearing.views.items() if name != person(reviewer))
    return list({held(view): view for view in others if held(view) != stated(answer)}.values())


def picked(services: Services, answer: Answer, provision_id: str) -> Citation | None:
    if not provision_id:
        return None
    plan = services.client.catalog.plan(answer.request.plan_id, answer.versions.plan)
    return provisions.cite_by_id(plan, provision_id)


def _choices(services: Services, answer: Answer, find: str, provision_id: str) -> dict[str, Any]:
    """The provisions to pick from, and the one that is `chosen` already if it is not among them."""
    catalog, request = services.client.catalog, answer.request
    plan = catalog.plan(request.plan_id, answer.versions.plan)
    if find.strip() or not answer.versions.rule_set:
        found = provisions.search(plan.provisions, find)
    else:
        rule_set = catalog.rule_set(request.plan_id, answer.versions.rule_set)
        profile = services.vocabulary.profile(request.code, request.description)
        found = provisions.suggestions(plan, rule_set, answer.finding, profile)
    choices = found[:CHOICES]
    chosen = next((one for one in plan.provisions if one.id == provision_id and one not in choices), None)
    return {"choices": choices, "matches": len(found), "chosen": chosen}


@router.post("/presence")
def presence(visit: Visiting, found: Found) -> dict[str, str | None]:
    """An open page asks who else has the case open, and whether it has changed."""
    unsettled = found.case is not None and found.case.row.status != Status.settled
    other = note_viewer(visit.services.database, found.case_id, visit.reviewer) if unsettled else None
    return {"viewer": other, "stamp": _stamp(found.case)}


@router.get("/audit")
def audit(visit: Visiting, found: Found) -> Response:
    return visit.page(
        "cases/audit.html",
        found=found,
        answers=[(answer, _sentence(visit.services, answer)) for answer in reversed(found.answers)],
        hearings=hearings(found.reviews, visit.services.settings.quorum),
        decision=found.case.decision if found.case else None,
    )
