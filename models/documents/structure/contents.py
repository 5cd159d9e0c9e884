"""Contents pages and indexes, which are taken out of the flow. A contents page also states the outline."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from msgspec import Struct

from covertrace.models.documents.blocks import Block, Bookmark, Row, Source, blocks_of
from covertrace.models.documents.conventions import CONTINUED, DIVISION, DOTS, SUBENTRY, bare, key_of

LONGEST_GAP = 30  # The most lines that may stand between two with page numbers.
LONGEST_UNTITLED = 200
_TITLE = re.compile(r"(?:.{0,40} )?table of contents|contents|(?:.{0,40} )?index|what['’]s inside", re.IGNORECASE)
_REFERENCE = re.compile(r"(?:^|[\s.…_])(?:[Pp]age )?((?:[A-Z]-)?\d{1,3}|[ivx]{1,5})(?:[-–, ]+\d{1,3})*$")
_LEADER = re.compile(r"[ .…_]{4,}\d*|…+\d*")
_MONEY = re.compile(r"\$\s?\d|\d\s?%")
_TAB_OR_FORM_NUMBER = re.compile(
    r"[A-Z] ?[-–] ?[A-Z]|[A-Z]{2,}-?[A-Z\d-]*\d[A-Z\d]* \(?\d\d[-/]\d\d\)?(?: V\d+)?|V\d{1,2}"
)


class _Line(Struct):
    """A block or row, as it would read on a contents page."""

    part: Block | Row
    title: str
    number: str
    key: str


def take_contents(source: Source) -> None:
    lines = [_line(part) for part in source.flow]
    unnumbered = Counter(key_of(block.value) for block in blocks_of(source.flow) if len(block.value) < 200)
    by_label = {label: page for page, label in source.printed_pages.items()}
    counts = Counter(source.printed_pages.values())
    kept: list[Block | Row] = []
    start = 0
    while start < len(lines):
        listed = _listing(lines, start, unnumbered)
        entries = [line for line in listed if blocks_of([line.part]) and not _is_prose(line)]
        entries = entries[:1] + [line for line in entries[1:] if not CONTINUED.search(line.title)]
        kept += [line.part for line in listed if _is_prose(line)] if listed else [lines[start].part]
        if entries and not entries[0].key.endswith("index"):
            pages = [by_label.get(line.number) if counts[line.number] == 1 else None for line in entries]
            found = (each for each in zip(entries, _depths(entries), pages, strict=True) if not _is_title(each[0]))
            source.outlines.append([Bookmark(line.title, depth, page) for line, depth, page in found])
        start += len(listed) or 1
    source.flow = [part for part in kept if not _TAB_OR_FORM_NUMBER.fullmatch(part.value)]


def _line(part: Block | Row) -> _Line:
    value = part.value.strip()
    found = None if DIVISION.fullmatch(value) else _REFERENCE.search(value, max(len(value) - 40, 0))
    title = _LEADER.sub(" ", value[: found.start()] if found else value) if found or len(value) < 200 else ""
    return _Line(part, title, found[1] if found else "", key_of(title))


def _is_title(line: _Line) -> bool:
    return len(line.title) < 60 and not line.number and bool(_TITLE.fullmatch(bare(line.title)))


def _is_prose(line: _Line) -> bool:
    value = line.part.value
    if DOTS.search(value) and line.number:
        return False
    is_long = (value.endswith(".") and len(value) > 60) or (len(value) > 400 and not line.number)
    return is_long or bool(_MONEY.search(value))


def _listing(lines: list[_Line], start: int, titles: Counter[str]) -> list[_Line]:
    """The contents page or index that starts at a line, if one does.

    Without a title it is known by its rising page numbers, and by entries that stand elsewhere as headings.
    """
    is_titled = _is_title(lines[start])
    if not is_titled and not (lines[start].number and titles[lines[start].key] and lines[start].key):
        return []
    end, seen, is_index = start, set(), lines[start].key.endswith("index")
    for index in range(start + is_titled, len(lines) if is_titled else min(start + LONGEST_UNTITLED, len(lines))):
        line = lines[index]
        is_gap = index - end > (LONGEST_GAP if is_titled else 4) or line.part.page > lines[end].part.page + 1
        is_body = line.key in seen and not (line.number or is_index or CONTINUED.search(line.title))
        if is_gap or is_body or (_is_prose(line) and not (is_titled and index <= start + 2)):
            break
        if line.number or (is_titled and titles[line.key] > 1 and end == index - 1 and not lines[end].number):
            end = index
            seen |= {line.key} if len(line.key) > 3 else set()
    listed = lines[start : end + 1]
    if is_titled and is_index and lines[start].key != "index":
        return listed if sum(bool(DOTS.search(line.part.value)) for line in listed) > 4 else []  # Or "Body mass index".
    return listed if (len(listed) > 2 if is_titled else _lists_headings(listed, titles)) else []


def _lists_headings(lines: list[_Line], titles: Counter[str]) -> bool:
    entries = [line for line in lines if line.number.isdecimal()]
    steps = [int(line.number) - int(before.number) for before, line in pairwise(entries)]
    is_rising = sum(step < 0 for step in steps) <= len(steps) / 10 and sum(step > 0 for step in steps) > 2
    return is_rising and 5 <= len(entries) <= 2 * sum(titles[line.key] > isinstance(line.part, Row) for line in entries)


def _depths(entries: list[_Line]) -> list[int]:
    """An entry stands under one that is less indented, or is as far indented and more prominent."""
    depths: list[int] = []
    uses_capitals = sum(line.title.isupper() for line in entries) > 2
    above: list[tuple[float, tuple[float, bool, bool]]] = []
    for line, left in zip(entries, _lefts(entries), strict=True):
        block = blocks_of([line.part])[0]
        left += 8 * line.title.startswith(SUBENTRY)
        weight = (block.size, block.bold > 0, uses_capitals and line.title.isupper())
        while above and (above[-1][0] > left + 4 or (above[-1][0] > left - 4 and above[-1][1] <= weight)):
            above.pop()
        depths.append(len(above))
        above += [] if _is_title(line) else [(left, weight)]
    return depths


def _lefts(entries: list[_Line]) -> Iterator[float]:
    """Each entry's indent. A later page is moved to the first one's margin if its indents then fit better."""
    known: set[int] = set()
    for _, group in groupby(entries, key=lambda line: line.part.page):
        lines = list(group)
        lefts = [round(_left(line.part)) for line in lines]
        own = {left for left, line in zip(lefts, lines, strict=True) if line.number}
        shifts = (0, min(own) - min(known)) if own and known else (0,)
        fits = [sum(any(abs(left - shift - at) < 2 for at in known) for left in own) for shift in shifts]
        shift = shifts[fits.index(max(fits))]
        known |= {left - shift for left in own}
        yield from (left - shift for left in lefts)


def _left(part: Block | Row) -> float:
    if isinstance(part, Block):
        return part.indent
    return next(cell.left + cell.blocks[0].indent for cell in part.cells if cell.blocks)
