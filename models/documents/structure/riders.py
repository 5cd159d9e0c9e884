"""Riders and amendments that are bound into a plan's own file."""

import re
from collections.abc import Callable

from covertrace.models.documents.blocks import Block
from covertrace.models.documents.conventions import DIVISION
from covertrace.models.documents.structure.headings import is_general
from covertrace.models.documents.structure.outline import Passage, Section

SHORT_RIDER = 12  # In pages.
_KINDS = r"(?:rider|amendment|endorsement|addendum|summary of material modifications?)"
_NAMES_ONE = re.compile(rf"\b{_KINDS}\b|^(?:\d{{4}} )?(?:plan|benefit) changes$", re.IGNORECASE)
_IS_TITLE = re.compile(
    rf"^{_KINDS} ?(?:[A-Z]\b|to (?:the|your)|for\b|effective|[:–—-])|\w (?:rider|endorsement)$"
    r"|(?:\d|first|second|third|fourth|fifth) amendment|material modification",
    re.IGNORECASE,
)
_IS_NUMBERED = re.compile(rf"{_KINDS} ?(?:no\b|number|#|\d)", re.IGNORECASE)
_ITSELF = re.compile(rf"\bthis (?:[\w-]+ ){{0,3}}{_KINDS}", re.IGNORECASE)
_PLAN_TITLE = re.compile(r"\b(?:(?:certificate|evidence) of \w+|plan description|handbook|booklet)$", re.IGNORECASE)
_EXCLUSIONS = re.compile(r"\bexclusions\b|\bnot cover", re.IGNORECASE)
_SPEAKS_AS_ONE = re.compile(
    rf"{_ITSELF.pattern}|\b(?:is|are) (?:hereby )?(?:amended|added|deleted|replaced|removed|changed)"
    r"(?: (?:to|as|by|from|with|in its)\b|[.:])|\beffective \w+ \d|\bnotwithstanding (?:any|the excl)"
    r"|\b(?:now|no longer) (?:cover|exclude)",
    re.IGNORECASE,
)


def find_riders(passages: list[Passage]) -> Callable[[Section, int], bool]:
    """Tells whether a page of a section is in a rider. A definition of one, or a rule on amending, is none."""
    riders = set()
    for at, passage in enumerate(passages):
        section = passage.section
        if not (passage.opens and _NAMES_ONE.search(section.title) and len(section.title.split()) <= 14):
            continue
        own = [each.part for each in passages[at : at + 12] if section in each.section.chain()]
        words = " ".join(part.value for part in own if isinstance(part, Block))
        is_outer = sum(1 for _ in section.chain()) <= 3
        is_titled = _IS_NUMBERED.match(section.title) or (is_outer and _IS_TITLE.search(section.title))
        is_appended = section.title.lower() in ("rider", "endorsement") and section in passages[-1].section.chain()
        if is_titled or is_appended or _SPEAKS_AS_ONE.search(words):
            riders.add(section)
            if isinstance(passage.part, Block) and passage.part.tops_page:
                section.parent = [*section.chain()][-1]  # On a page of its own, it is no part of the section before.
    ends = {rider: _last_page(rider, passages, riders) for rider in riders}
    return lambda section, page: any(_holds(rider, section) and page <= last for rider, last in ends.items())


def _holds(rider: Section, section: Section) -> bool:
    """By place, since a title on the front pages is not left to enclose the sections of later ones."""
    return rider.start <= section.start <= rider.end


def _last_page(rider: Section, passages: list[Passage], riders: set[Section]) -> int:
    """A rider's large title may seem to enclose the plan after it, so a long one ends where the plan resumes.

    That is after it last speaks of itself: at the plan's title or, if no exclusions stand outside the riders, at the
    first of the largest among a plan's usual headings.
    """
    if rider.last_page - rider.page < SHORT_RIDER:
        return rider.last_page
    inner = [each for each in riders if each is not rider and _holds(rider, each)]
    own = [each for each in passages if _holds(rider, each.section) and not any(_holds(r, each.section) for r in inner)]
    spoken = (each.part.page for each in own if isinstance(each.part, Block) and _ITSELF.search(each.part.value))
    since = max(spoken, default=rider.page)
    outside = {each.section for each in passages if not any(_holds(other, each.section) for other in riders)}
    is_plan_outside = any(_EXCLUSIONS.search(each.title) for each in outside)
    later = [each.section for each in own if each.opens and each.section.page > since]
    titles = [section for section in later if _PLAN_TITLE.search(section.title)]
    usual = [section for section in later if is_general(section.title) or DIVISION.match(section.title)]
    if titles or (usual and not is_plan_outside):
        return max(titles[:1] or usual, key=lambda section: round(section.rank)).page - 1
    is_whole_file = rider.page <= rider.last_page / 2 and all(each.start < rider.start for each in outside)
    return since if is_whole_file and not is_plan_outside else rider.last_page
