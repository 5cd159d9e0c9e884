"""The plans, and one version's provisions, rules and pages."""

from typing import Annotated, Any, Literal
from uuid import uuid4

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Response

from covertrace.console import provisions, viewer
from covertrace.console.pages.case import citations, rule_sentence
from covertrace.console.pages.common import Visit, Visiting, address, go_to, plan_path
from covertrace.models.documents.render import render_page
from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.describe import describe
from covertrace.schemas.answers import Citation
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import PlanVersion, RuleSetVersion
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Request
from covertrace.schemas.rules import RuleSet
from covertrace.streams.validation import checked

router = APIRouter(prefix="/plans")
VERSION = "/{name}"
ROWS = 60


def find_entry(visit: Visiting, name: str) -> PlanVersion:
    for entry in visit.services.client.catalog.plans():
        if plan_path(entry.plan_id, entry.version) == f"/plans/{name}":
            return entry
    raise HTTPException(404, "There is no such plan version.")


Entry = Annotated[PlanVersion, Depends(find_entry)]


def plans_page(visit: Visit, status_code: int = 200, problem: str | None = None, form: Any = None) -> Response:
    catalog = visit.services.client.catalog
    entries = sorted(catalog.plans(), key=lambda entry: (entry.plan_id, -entry.added_at.timestamp()))
    rows = [(entry, catalog.status(entry), catalog.active(entry.plan_id, entry.version)) for entry in entries]
    return visit.page("plans.html", status_code, rows=rows, problem=problem, form=form or {})


@router.get("")
def list_plans(visit: Visiting) -> Response:
    return plans_page(visit)


@router.get(VERSION)
def plan_page(
    visit: Visiting,
    entry: Entry,
    tab: Literal["try", "provisions", "rules", "builds"] = "try",
    rules: str = "",
    find: str = "",
    kind: str = "",
    start: Annotated[int, Query(ge=0)] = 0,
    provision: str = "",
    page: int | None = None,
    code: str = "",
    description: str = "",
    cite: int = 1,
) -> Response:
    """`rules` names a rule set. Without it, the active one is shown, or else the latest."""
    catalog = visit.services.client.catalog
    plan = catalog.plan(entry.plan_id, entry.version)
    built, active = catalog.rule_sets(entry.plan_id, entry.version), catalog.active(entry.plan_id, entry.version)
    chosen = _chosen(built, rules) or active or (built[-1] if built else None)
    rule_set = catalog.rule_set(entry.plan_id, chosen.version) if chosen else None
    cited = provisions.citation(provisions.provision(plan, provision)) if provision else None
    values: dict[str, Any] = {"rows": [], "trial": None, "problem": None}
    if tab == "provisions":
        values["rows"] = provisions.search((one for one in plan.provisions if kind in ("", one.kind)), find)
    elif tab == "rules" and rule_set:
        values["rows"] = _rules(visit, plan, rule_set, find, kind)
    elif tab == "try" and rule_set and code.strip():
        try:
            values["trial"], cited = _trial(visit, plan, rule_set, _request(entry, code, description), cite)
        except InputError as error:
            values["problem"] = str(error)
    return visit.page(
        "plan.html",
        entry=entry,
        plan=plan,
        state=catalog.status(entry),
        build=catalog.build(entry.plan_id, entry.version),
        built=built[::-1],
        active=active,
        chosen=chosen,
        others=[other for other in catalog.plans(entry.plan_id) if other.version != entry.version],
        view=viewer.view(visit.services.client, entry.plan_id, entry.version, cited, page),
        asked={"tab": tab, "rules": rules, "find": find, "kind": kind, "code": code, "description": description},
        start=start,
        size=ROWS,
        **values,
    )


def _chosen(built: list[RuleSetVersion], version: str) -> RuleSetVersion | None:
    return next((one for one in built if one.version == version), None)


def _rules(visit: Visit, plan: Plan, rule_set: RuleSet, find: str, effect: str) -> list[Any]:
    by_id, words = {one.id: one for one in plan.provisions}, find.lower().split()
    described = (
        (rule, describe(rule, visit.services.vocabulary)) for rule in rule_set.rules if effect in ("", rule.effect)
    )
    return [
        (rule, sentence, by_id.get(rule.provision_id))
        for rule, sentence in described
        if all(word in f"{rule.name} {sentence}".lower() for word in words)
    ]


def _request(entry: PlanVersion, code: str, description: str) -> Request:
    request = Request(request_id=uuid4().hex, plan_id=entry.plan_id, code=code, description=description.strip() or None)
    return checked(request)


def _trial(visit: Visit, plan: Plan, rule_set: RuleSet, request: Request, cite: int) -> tuple[Any, Citation | None]:
    """Answer one code here, with any rule set and without making a case."""
    services = visit.services
    finding = Assessor(plan, rule_set, services.vocabulary).assess(request, services.rank(plan, request))
    sentence = rule_sentence(services, plan.plan_id, rule_set.version, finding)
    return (finding, sentence), next(iter(citations(finding)[max(cite, 1) - 1 :]), None)


@router.post(VERSION + "/request")
def send_request(
    visit: Visiting, entry: Entry, code: Annotated[str, Form()], description: Annotated[str, Form()] = ""
) -> Response:
    request = _request(entry, code, description)
    visit.services.client.submit([request])
    return go_to(address("/", plan=entry.plan_id, q=request.code))


@router.post(VERSION + "/activate")
def activate(visit: Visiting, entry: Entry, rules: Annotated[str, Form(min_length=1)]) -> Response:
    visit.require_editor()
    visit.services.client.activate(entry.plan_id, rules)
    return go_to(address(plan_path(entry.plan_id, entry.version), tab="builds"))


@router.get(VERSION + "/documents/{number}/{page}.png")
def page_picture(visit: Visiting, entry: Entry, number: int, page: int) -> Response:
    pdf = viewer.pdf_of(visit.services.client, entry.plan_id, entry.version, number)
    if pdf is None or not 1 <= page <= entry.documents[number].pages:
        raise HTTPException(404, "There is no such page.")
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(render_page(pdf.read_bytes(), page), media_type="image/png", headers=headers)
