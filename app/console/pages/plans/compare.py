"""Two versions of a plan, side by side: the rows of the grid that change, and the provisions that do."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache, partial
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel

from covertrace.console.pages.common import Start, Visit, Visiting, workbook_file
from covertrace.console.pages.plans.listing import NamedVersion
from covertrace.console.plans.searching import is_found
from covertrace.console.services import Services
from covertrace.console.wording import holds_words
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.inspect.diff import (
    ProvisionChanges,
    RowChange,
    changed_provisions,
    changed_rows,
    differences,
)
from covertrace.plans import sheets
from covertrace.plans.publishing import rival_of, work_in
from covertrace.schemas.catalog import PlanVersion, RuleSetVersion

router = APIRouter(prefix="/plans/{name}")
ROWS = 50
_CONTEXT = 12


class Asked(BaseModel):
    """By default, this version and the one that it would replace, or else the one added before it."""

    old: str = ""
    new: str = ""
    tab: Literal["rows", "provisions"] = "rows"
    find: str = ""
    start: Start = 0


def redline(old: str, new: str) -> Iterator[tuple[str, str, str]]:
    """Runs of words, each as what is the same, what went and what came. A long run of the same is cut short."""
    before, after = old.split(), new.split()
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    steps = matcher.get_opcodes() if matcher.ratio() >= 0.5 else [("replace", 0, len(before), 0, len(after))]
    for change, a, b, c, d in steps:
        words = before[a:b]
        if change != "equal":
            yield "", " ".join(words), " ".join(after[c:d])
        else:
            yield " ".join([*words[:_CONTEXT], "…", *words[-_CONTEXT:]] if b - a > 3 * _CONTEXT else words), "", ""


@lru_cache(maxsize=8)
def _compared(services: Services, old: RuleSetVersion, new: RuleSetVersion) -> tuple[list[RowChange], ProvisionChanges]:
    was, now, catalog = services.grids.ready(old), services.grids.ready(new), services.client.catalog
    rows = changed_rows(was, work_in(catalog, old), now, work_in(catalog, new))
    return rows, changed_provisions(was.survey.plan, now.survey.plan)


def _sides(visit: Visit, entry: PlanVersion, asked: Asked) -> tuple[PlanVersion, PlanVersion]:
    catalog = visit.services.client.catalog
    versions = catalog.plans(entry.plan_id)
    if len(versions) < 2:
        raise HTTPException(404, "This plan has only one version.")
    named, at = {one.version: one for one in versions}, max(1, [one.version for one in versions].index(entry.version))
    rival = rival_of(catalog, entry) if catalog.status(entry) == "draft" else None
    return named.get(asked.old, rival or versions[at - 1]), named.get(asked.new, entry if rival else versions[at])


def _is_found(row: RowChange, find: str, vocabulary: Vocabulary) -> bool:
    samples = [sample for move in row.moves for sample in move.samples]
    words = (text for move in row.moves for pair in differences(move).values() for text in pair)
    return is_found(find, row.service, samples, words, vocabulary)


def _found(
    services: Services, old: RuleSetVersion, new: RuleSetVersion, find: str
) -> tuple[list[RowChange], ProvisionChanges]:
    rows, provisions = _compared(services, old, new)
    holds = partial(holds_words, find)
    rows = [row for row in rows if _is_found(row, find, services.vocabulary)]
    return rows, ProvisionChanges(
        added=[one for one in provisions.added if holds(*one.heading, sheets.words_in(one))],
        removed=[one for one in provisions.removed if holds(*one.heading, sheets.words_in(one))],
        changed=[pair for pair in provisions.changed if holds(*pair[1].heading, *map(sheets.words_in, pair))],
    )


@router.get("/compare")
def compare_page(visit: Visiting, entry: NamedVersion, asked: Annotated[Asked, Query()]) -> Response:
    services, catalog = visit.services, visit.services.client.catalog
    old, new = _sides(visit, entry, asked)
    was, now = (catalog.present(each.plan_id, each.version) for each in (old, new))
    jobs = [services.grids.of(each) for each in (was, now) if each]
    found = _found(services, was, now, asked.find) if was and now and all(each.grid for each in jobs) else None
    return visit.page(
        "plans/compare.html",
        entry=entry,
        versions=catalog.plans(entry.plan_id),
        old=old,
        new=new,
        new_rules=now,
        new_state=catalog.status(new),
        job=next((each for each in jobs if not each.grid), None),
        found=found,
        asked=asked,
        size=ROWS,
        redline=redline,
        differences=differences,
        words_in=sheets.words_in,
    )


@router.get("/changes.xlsx")
def changes_file(visit: Visiting, entry: NamedVersion, asked: Annotated[Asked, Query()]) -> Response:
    services = visit.services
    was, now = (services.client.catalog.present(each.plan_id, each.version) for each in _sides(visit, entry, asked))
    if not (was and now):
        raise HTTPException(404, "One of these versions has no rules yet.")
    content = sheets.changes_workbook(*_found(services, was, now, asked.find), services.vocabulary)
    return workbook_file(content, f"{entry.plan_id} changes")
