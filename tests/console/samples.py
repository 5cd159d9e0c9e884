"""Answers and reviews made by hand, on a small invented plan."""

from datetime import UTC, datetime, timedelta

from covertrace.console import reviewing
from covertrace.console.store import tables
from covertrace.console.store.cases import store_answers
from covertrace.console.store.history import history
from covertrace.console.store.queue import Filters, Queue
from covertrace.console.store.reviews import record
from covertrace.models.rules.explain.citations import cite
from covertrace.schemas.answers import Finding, Versions, answer
from covertrace.schemas.plans import Document, Plan, Provision
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Review
from tests.streams.fakes import typed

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
PLAN = typed(
    Plan(
        plan_id="gold",
        version="v1",
        title="Gold plan",
        provisions=(SURGERY, COSMETIC, NEEDLES),
        documents=(Document(name="gold.md", sha256="0" * 64, pages=2),),
    )
)


def an_answer(
    request_id="r1",
    indication="covered",
    provision=SURGERY,
    rule_set="s1",
    age=timedelta(),
    reason=None,
    found=None,
    **fields,
):
    """An answer given `age` ago. `found` has more fields of its finding, and `fields` of its request."""
    fields = {"plan_id": "gold", "code": "27447", "submitted_at": NOW - age} | fields
    finding = Finding(
        indication=indication,
        summary="A sentence.",
        reason=reason or ("plan_silent" if indication == "escalated" else None),
        rule=None if indication == "escalated" else f"{provision.id}_rule",
        citations=(cite(provision),),
        **(found or {}),
    )
    return answer(Request(request_id=request_id, **fields), Versions(plan="v1", rule_set=rule_set), finding, NOW - age)


def store(database, *answers):
    with database.write() as connection:
        store_answers(connection, answers, database.settings)


def case_id(request_id="r1", plan_id="gold", sender=None):
    return tables.case_id(Request(request_id=request_id, plan_id=plan_id, sender=sender, code=""))


def kept(database, request_id="r1", plan_id="gold", sender=None):
    with database.read() as connection:
        return history(connection, case_id(request_id, plan_id, sender))


def queued(database, **filters):
    with database.read() as connection:
        return [entry.answer.request.request_id for entry in Queue(connection, Filters(**filters))]


def a_review(shown, reviewer, view="agree", note="", widened=True):
    """`view` is "agree", "pass_on", a dict of facts, a review to withdraw, or the provision that a correction picks."""
    if isinstance(view, str):
        return getattr(reviewing, view)(shown, reviewer, note)
    if isinstance(view, dict):
        return reviewing.reply(shown, reviewer, view, note)
    if isinstance(view, Review):
        return reviewing.withdraw(shown, reviewer, view)
    indication = "covered" if view.kind == "benefit" else "excluded"
    return reviewing.correct(shown, reviewer, indication, cite(view), note, widened=widened)


def review(database, reviewer, view="agree", request_id="r1", note="", plan_id="gold", widened=True):
    """Review a case as it now stands, and return its status."""
    found = kept(database, request_id, plan_id)
    record(database, a_review(found.answers[-1], reviewer, view, note, widened), len(found.reviews))
    return kept(database, request_id, plan_id).case.row.status
