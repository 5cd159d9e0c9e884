"""One version of a plan: trying a code, its provisions, rules and builds, and its pages."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Response

from covertrace.console.pages.common import Start, Visiting
from covertrace.console.pages.plans.grid import Show, grid_page
from covertrace.console.pages.plans.heading import heading
from covertrace.console.pages.plans.listing import NamedVersion
from covertrace.console.pages.plans.trying import Trial, tried
from covertrace.console.plans import provisions, viewer
from covertrace.console.services import Services
from covertrace.console.wording import holds_words
from covertrace.models.documents.render import render_page
from covertrace.models.rules.explain.describe import describe
from covertrace.models.rules.review.corrections import listed_rules
from covertrace.schemas.catalog import PlanVersion
from covertrace.schemas.plans import Plan, Provision
from covertrace.schemas.rules import Rule, RuleSet

router = APIRouter(prefix="/plans/{name}")
ROWS = 60


class Asked(Trial):
    """What the page's address asks for. `rules` names a rule set other than the one shown by default."""

    tab: Literal["grid", "try", "provisions", "rules", "builds"] = "grid"
    show: Show = ""
    rules: str = ""
    find: str = ""
    kind: str = ""
    start: Start = 0
    provision: str = ""
    page: int | None = None
    cite: int = 1


@router.get("")
def plan_page(visit: Visiting, entry: NamedVersion, asked: Annotated[Asked, Query()]) -> Response:
    if asked.tab == "grid":
        return grid_page(visit, entry, asked.find, asked.show)
    services, catalog, head = visit.services, visit.services.client.catalog, heading(visit, entry)
    plan, built = head["plan"], catalog.rule_sets(entry.plan_id, entry.version)
    chosen = next((one for one in built if one.version == asked.rules), head["present"])
    tab = _tab(services, entry, plan, catalog.rule_set(entry.plan_id, chosen.version) if chosen else None, asked)
    cited = provisions.cite_by_id(plan, asked.provision) if asked.provision else None
    if tab.get("finding"):
        cited = viewer.quotation(tab["finding"], asked.cite)
    return visit.page(
        "plans/version.html",
        **head,
        built=built[::-1],
        active=catalog.active(entry.plan_id, entry.version),
        chosen=chosen,
        marked=next((one for one in plan.provisions if one.id == asked.provision), None),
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
        return tried(services, entry, rule_set, asked)
    return {}


def _rules(services: Services, plan: Plan, rule_set: RuleSet, asked: Asked) -> list[tuple[Rule, str, Provision | None]]:
    by_id = {one.id: one for one in plan.provisions}
    wanted = (rule for rule in listed_rules(rule_set, plan).rules if asked.kind in ("", rule.effect))
    described = ((rule, describe(rule, services.vocabulary)) for rule in wanted)
    return [
        (rule, sentence, by_id.get(rule.provision_id))
        for rule, sentence in described
        if holds_words(asked.find, rule.name, sentence)
    ]


@router.get("/documents/{number}/{page}.png")
def page_picture(visit: Visiting, entry: NamedVersion, number: int, page: int) -> Response:
    pdf = viewer.pdf_of(visit.services.client, entry.plan_id, entry.version, number)
    if pdf is None or not 1 <= page <= entry.documents[number].pages:
        raise HTTPException(404, "There is no such page.")
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(render_page(pdf.read_bytes(), page), media_type="image/png", headers=headers)
