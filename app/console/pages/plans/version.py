"""One version of a plan: trying a code, its provisions, rules and builds, and its pages."""

from typing import Annotated, Any, Literal
from uuid import uuid4

from fastapi import APIRouter, Form, HTTPException, Query, Response
from pydantic import BaseModel

from covertrace.console.pages.common import Start, Visiting, address, go_to, plan_path
from covertrace.console.pages.plans.listing import NamedVersion
from covertrace.console.plans import provisions, viewer
from covertrace.console.services import Services
from covertrace.console.wording import search_words
from covertrace.models.documents.render import render_page
from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.explain.describe import describe
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import PlanVersion
from covertrace.schemas.plans import Plan, Provision
from covertrace.schemas.requests import Request
from covertrace.schemas.rules import Rule, RuleSet
from covertrace.streams.validation import checked

router = APIRouter(prefix="/plans/{name}")
ROWS = 60


class Asked(BaseModel):
    """What the page's address asks for. `rules` names a rule set other than the one shown by default."""

    tab: Literal["try", "provisions", "rules", "builds"] = "try"
    rules: str = ""
    find: str = ""
    kind: str = ""
    start: Start = 0
    provision: str = ""
    page: int | None = None
    code: str = ""
    description: str = ""
    cite: int = 1


@router.get("")
def plan_page(visit: Visiting, entry: NamedVersion, asked: Annotated[Asked, Query()]) -> Response:
    services, catalog = visit.services, visit.services.client.catalog
    plan, built = catalog.plan(entry.plan_id, entry.version), catalog.rule_sets(entry.plan_id, entry.version)
    chosen = next((one for one in built if one.version == asked.rules), None) or catalog.present(
        entry.plan_id, entry.version
    )
    tab = _tab(services, entry, plan, catalog.rule_set(entry.plan_id, chosen.version) if chosen else None, asked)
    cited = provisions.cite_by_id(plan, asked.provision) if asked.provision else None
    if tab.get("finding"):
        cited = viewer.quotation(tab["finding"], asked.cite)
    return visit.page(
        "plans/version.html",
        entry=entry,
        plan=plan,
        state=catalog.status(entry),
        build=catalog.build(entry.plan_id, entry.version),
        built=built[::-1],
        active=catalog.active(entry.plan_id, entry.version),
        chosen=chosen,
        comparable=len(catalog.plans(entry.plan_id)) > 1,
        view=viewer.view(services.client, entry.plan_id, entry.version, cited, asked.page),
        asked=asked,
        size=ROWS,
        **{"rows": [], "finding": None, "problem": None, **tab},
    )


def _tab(services: Services, entry: PlanVersion, plan: Plan, rule_set: RuleSet | None, asked: Asked) -> dict[str, Any]:
    """What the open tab shows."""
    if asked.tab == "provisions":
        return {"rows": provisions.search((one for one in plan.provisions if asked.kind in ("", one.kind)), asked.find)}
    if asked.tab == "rules" and rule_set:
        return {"rows": _rules(services, plan, rule_set, asked)}
    if asked.tab == "try" and rule_set and asked.code.strip():
        try:
            return _trial(services, plan, rule_set, _request(entry, asked.code, asked.description))
        except InputError as error:
            return {"problem": str(error)}
    return {}


def _rules(services: Services, plan: Plan, rule_set: RuleSet, asked: Asked) -> list[tuple[Rule, str, Provision | None]]:
    by_id, words = {one.id: one for one in plan.provisions}, search_words(asked.find)
    wanted = (rule for rule in rule_set.rules if asked.kind in ("", rule.effect))
    described = ((rule, describe(rule, services.vocabulary)) for rule in wanted)
    return [
        (rule, sentence, by_id.get(rule.provision_id))
        for rule, sentence in described
        if all(word in f"{rule.name} {sentence}".lower() for word in words)
    ]


def _request(entry: PlanVersion, code: str, description: str) -> Request:
    request = Request(request_id=uuid4().hex, plan_id=entry.plan_id, code=code, description=description.strip() or None)
    return checked(request)


def _trial(services: Services, plan: Plan, rule_set: RuleSet, request: Request) -> dict[str, Any]:
    """Answer one code here, with any rule set and without making a case."""
    (ranking,) = services.retriever.rank(plan, [(request.code, request.description)])
    finding = Assessor(plan, rule_set, services.vocabulary).assess(request, ranking)
    return {"finding": finding, "sentence": services.rule_sentence(plan.plan_id, rule_set.version, finding)}


@router.post("/request")
def send_request(
    visit: Visiting, entry: NamedVersion, code: Annotated[str, Form()], description: Annotated[str, Form()] = ""
) -> Response:
    request = _request(entry, code, description)
    visit.services.client.submit([request])
    return go_to(address("/", plan=entry.plan_id, q=request.code))


@router.post("/activate")
def activate(visit: Visiting, entry: NamedVersion, rules: Annotated[str, Form(min_length=1)]) -> Response:
    visit.require_editor()
    visit.services.client.activate(entry.plan_id, rules)
    return go_to(address(plan_path(entry.plan_id, entry.version), tab="builds"))


@router.get("/documents/{number}/{page}.png")
def page_picture(visit: Visiting, entry: NamedVersion, number: int, page: int) -> Response:
    pdf = viewer.pdf_of(visit.services.client, entry.plan_id, entry.version, number)
    if pdf is None or not 1 <= page <= entry.documents[number].pages:
        raise HTTPException(404, "There is no such page.")
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(render_page(pdf.read_bytes(), page), media_type="image/png", headers=headers)
