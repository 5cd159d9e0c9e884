"""Answers and reviews made by hand, on a small invented plan."""

from datetime import UTC, datetime, timedelta

from covertrace.console.store import tables
from covertrace.console.store.cases import store_answers
from covertrace.console.store.history import history
from covertrace.console.store.queue import Filters, Queue
from covertrace.console.store.reviews import new_review, record
from covertrace.models.rules.citations import cite
from covertrace.schemas.answers import Finding, Versions, answer
from covertrace.schemas.plans import Document, Plan, Provision
from covertrace.schemas.requests import Request

NOW = datetime.now(UTC).replace(microsecond=0)
SURGERY = Provision(
    id="surgery", kind="benefit", text="We cover surgery in a hospital.", page=1, last_page=1, heading=("Surgery",)
)
COSMETIC = Provision(
    id="cosmetic", kind="exclusion", text="Cosmetic procedures.", page=2, last_page=2, heading=("Exclusions",)
)
NEEDLES = Provision(
    id="needles", kind="exclusion", text="Acupuncture of any kind.", page=2, last_page=2, heading=("Exclusions",)
)
PLAN = Plan(
    plan_id="gold",
    version="v1",
    title="Gold plan",
    provisions=(SURGERY, COSMETIC, NEEDLES),
    documents=(Document(name="gold.md", sha256="0" * 64, pages=2),),
)


def an_answer(
    request_id="r1", indication="covered", provision=SURGERY, rule_set="s1", age=timedelta(), reason=None, **fields
):
    """An answer given `age` ago."""
    fields = {"plan_id": "gold", "code": "27447", "submitted_at": NOW - age} | fields
    finding = Finding(
        indication=indication,
        summary="A sentence.",
        reason=reason or ("plan_silent" if indication == "escalated" else None),
        rule=None if indication == "escalated" else f"{provision.id}_rule",
        citations=(cite(provision),),
    )
    return answer(Request(request_id=request_id, **fields), Versions(plan="v1", rule_set=rule_set), finding, NOW - age)


def store(database, *answers):
    with database.write() as connection:
        store_answers(connection, answers, database.settings)


def kept(database, request_id="r1"):
    with database.read() as connection:
        return history(connection, tables.case_id(request_id))


def queued(database, **filters):
    with database.read() as connection:
        return [entry.answer.request.request_id for entry in Queue(connection, Filters(**filters))]


def a_review(shown, reviewer, view="agree", note=""):
    """`view` is "agree", "pass_on", or the provision that a correction picks."""
    if isinstance(view, str):
        return new_review(shown, reviewer, view, note)
    indication = "covered" if view.kind == "benefit" else "excluded"
    return new_review(shown, reviewer, "correct", note, indication, cite(view))


def review(database, reviewer, view="agree", request_id="r1", note=""):
    """Review a case as it now stands, and return its status."""
    found = kept(database, request_id)
    record(database, a_review(found.answers[-1], reviewer, view, note), len(found.reviews))
    return kept(database, request_id).case.status
