"""Riders and amendments that are bound into a plan's own file."""

import re

from covertrace.models.documents.blocks import Block
from covertrace.models.documents.structure.outline import Passage, Section

MOST_PAGES = 12
_KINDS = r"(?:rider|amendment|endorsement|addendum|summary of material modifications?)"
_NAMES_ONE = re.compile(rf"\b{_KINDS}\b|^(?:\d{{4}} )?(?:plan|benefit) changes$", re.IGNORECASE)
_IS_TITLE = re.compile(
    rf"^{_KINDS} ?(?:[A-Z]\b|to (?:the|your)|for\b|effective|[:–—-])|\w (?:rider|endorsement)$"
    r"|(?:\d|first|second|third|fourth|fifth) amendment|material modification",
    re.IGNORECASE,
)
_IS_NUMBERED = re.compile(rf"{_KINDS} ?(?:no\b|number|#|\d)", re.IGNORECASE)
_SPEAKS_AS_ONE = re.compile(
    rf"\bthis (?:[\w-]+ ){{0,3}}{_KINDS}|\b(?:is|are) (?:hereby )?(?:amended|added|deleted|replaced|removed|changed)"
    r"(?: (?:to|as|by|from|with|in its)\b|[.:])|\beffective \w+ \d|\bnotwithstanding (?:any|the excl)"
    r"|\b(?:now|no longer) (?:cover|exclude)",
    re.IGNORECASE,
)


def find_riders(passages: list[Passage]) -> set[Section]:
    """The sections whose heading names a rider, and which are one: no definition, nor a rule on amending the plan."""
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
    return riders


def is_amending(section: Section, page: int, riders: set[Section]) -> bool:
    """A rider whose large title seems to enclose the plan after it is only its own page."""
    return any(
        each in riders and (each.last_page - each.page < MOST_PAGES or page == each.page) for each in section.chain()
    )
