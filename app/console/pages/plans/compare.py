"""Two versions of a plan, side by side: the provisions that changed, and the codes whose answer does."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache

from fastapi import APIRouter, HTTPException, Response

from covertrace.console.pages.common import Start, Visiting
from covertrace.console.pages.plans.listing import NamedVersion
from covertrace.console.services import Services
from covertrace.models.rules.inspect.diff import PlanDiff, compare
from covertrace.schemas.catalog import PlanVersion
from covertrace.schemas.plans import Provision

router = APIRouter()
ROWS = 100
Side = tuple[PlanVersion, str | None]


def redline(old: Provision, new: Provision) -> Iterator[tuple[str, str, str]]:
    """Runs of words, each as what is the same, what went and what came. A provision's notes count as its words."""
    before, after = (" · ".join([one.text, *(note.text for note in one.notes)]).split() for one in (old, new))
    for change, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        went, came = " ".join(before[a:b]), " ".join(after[c:d])
        yield (went, "", "") if change == "equal" else ("", went, came)


@lru_cache(maxsize=8)
def _compared(services: Services, old: Side, new: Side) -> PlanDiff:
    catalog = services.client.catalog
    plans = [catalog.plan(entry.plan_id, entry.version) for entry, _ in (old, new)]
    rules = [catalog.rule_set(entry.plan_id, version) if version else None for entry, version in (old, new)]
    return compare(plans[0], plans[1], services.vocabulary, rules[0], rules[1])


def _side(services: Services, entry: PlanVersion) -> Side:
    built = services.shown_rule_set(entry)
    return entry, built.version if built else None


@router.get("/plans/{name}/compare")
def compare_page(visit: Visiting, entry: NamedVersion, old: str = "", new: str = "", start: Start = 0) -> Response:
    """By default, this version and the one added before it."""
    services = visit.services
    versions = services.client.catalog.plans(entry.plan_id)
    if len(versions) < 2:
        raise HTTPException(404, "This plan has only one version.")
    named, at = {one.version: one for one in versions}, max(1, versions.index(entry))
    first, second = named.get(old, versions[at - 1]), named.get(new, versions[at])
    diff = _compared(services, _side(services, first), _side(services, second))
    return visit.page(
        "plans/compare.html",
        entry=entry,
        versions=versions,
        old=first,
        new=second,
        diff=diff,
        redline=redline,
        start=start,
        size=ROWS,
    )
