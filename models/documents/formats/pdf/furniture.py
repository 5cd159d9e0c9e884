"""Running headers and footers, page and line numbers, and watermarks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from covertrace.models.documents.conventions import CONTINUED, DIVISION, ROMAN, bare, uncontinued
from covertrace.models.documents.formats.pdf.runs import POSTER_TYPE
from covertrace.models.documents.formats.pdf.sheet import Run, Sheet, by_line
from covertrace.models.documents.tables.columns import is_generic

_TURN_OVER = re.compile(r"continued (?:on|from) (?:the )?(?:next|following|previous) page\W*$", re.IGNORECASE)
_SENTENCE_END = re.compile(r"\w \w+ [a-z]+\.$")
_NOT_LETTERS = re.compile(r"[\W\d_]+")
MARGIN, HEADER, NUMBER_MARGIN = 0.25, 0.12, 0.13
STAMP_TYPE = 20
_NUMBER = r"((?:[A-Z]{1,2}|\d{1,2})[-–])?(\d{1,4}|[ivx]{1,6})"
_TOTAL = r"(?: ?(?:of|/) ?\d+)?"
_PLACES = [
    re.compile(rf"^[-–\s]*{_NUMBER}{_TOTAL}[-–\s]*$"),
    re.compile(rf"\b(?i:page) {_NUMBER}\b"),
    re.compile(rf"\s{_NUMBER}{_TOTAL}$"),
    re.compile(rf"^{_NUMBER}\s"),
]
_ROMAN = ROMAN[:30]

Count = tuple[int, bool, str]  # How far a number is from its page's place in the file, whether it is roman, its prefix.
Place = tuple[str, int]


def strip_overlays(sheets: list[Sheet]) -> None:
    """Take off the sheets their watermarks, the tabs and form numbers along their sides, and their line numbers."""
    posters = Counter(run.text for sheet in sheets for run in sheet.runs if run.size >= POSTER_TYPE)
    watermarks = {words for words, count in posters.items() if count > max(1, len(sheets) / 2)}
    stamps = Counter(words for sheet in sheets for words in {run.text for run in sheet.slanted})
    most_pages = len(sheets) / 2 + 0.5
    tabs = Counter(run.text for sheet in sheets for side in sheet.sideways for run in side.runs)
    for sheet in sheets:
        sheet.slanted = [run for run in sheet.slanted if run.size < STAMP_TYPE and stamps[run.text] <= most_pages]
        for side in sheet.sideways:
            is_tab = all(len(run.text) < 60 and not 0.08 < run.base / side.height < 0.94 for run in side.runs)
            is_note = any(tabs[run.text] == 1 and _SENTENCE_END.search(run.text) for run in side.runs)
            side.runs = [] if is_tab and not is_note else side.runs
        runs = [run for run in sheet.runs if run.size < POSTER_TYPE or run.text not in watermarks]
        # A number of five digits is a procedure code, and no line's.
        margin = min((run.left for run in runs if not run.text.isdecimal() or len(run.text) > 4), default=0)
        numbers = [run for run in runs if run.right < margin]
        is_counted = len(numbers) >= 15 and 2 * len(numbers) >= len(by_line(runs))
        sheet.runs = [run for run in runs if run.right >= margin] if is_counted else runs


def strip_furniture(sheets: list[Sheet], body_size: float, numbers: set[int]) -> list[list[Run]]:
    """Take from each sheet, and return, the lines at its head and foot that nearby pages repeat.

    `numbers` holds the ids of the runs with page numbers. A running header in heading type stays on the first page that
    has it: it may be the section's only title. So does a banner that stands below the margin.
    """
    edges = [_edges(sheet) for sheet in sheets]
    heads = [head for head, _ in edges]
    _enlarge_section_names(sheets, heads, body_size)
    places = [{_place(run) for edge in pair for line in edge for run in line} for pair in edges]
    running = _running(sheets, places)
    small = _small_headers(sheets, heads, body_size)
    stripped = []
    for index, (sheet, (head, foot)) in enumerate(zip(sheets, edges, strict=True)):
        before = set().union(*places[max(index - 2, 0) : index])
        near = before.union(*places[index + 1 : index + 3])
        repeated = _blurred((near & running) | (small & places[index]))
        seen = {words for words, _ in before}
        removed = [
            run
            for run in _peel(head, repeated, numbers, sheet)
            if _place(run)[0] in seen
            or id(run) in numbers
            or not (_is_title(run, body_size) or run.base > HEADER * sheet.height)
            or _is_printed(run, [sheet])
        ]
        removed += _peel(foot, repeated, numbers, sheet)
        removed += [run for run in sheet.runs if _TURN_OVER.search(run.text[-50:]) and run not in removed]
        gone = set(map(id, removed))
        sheet.runs = [run for run in sheet.runs if id(run) not in gone]
        stripped.append(removed)
    return stripped


def _running(sheets: list[Sheet], places: list[set[Place]]) -> set[Place]:
    """The words that several pages have at one height. A schedule's "Limit: 30 visits" is at many other heights too."""
    totals = Counter(place for page in places for place in _blurred(page))
    in_text = (run for sheet in sheets for run in sheet.runs if HEADER < run.base / sheet.height < 1 - HEADER)
    inside = Counter(_letters(run.text) for run in in_text if len(run.text) < 80)
    least = min(3, len(sheets))
    return {place for place, count in totals.items() if count >= least and inside[place[0]] <= 1.5 * count}


def _small_headers(sheets: list[Sheet], heads: list[list[list[Run]]], body_size: float) -> set[Place]:
    """Small words that top most pages at one height. A section that they name may be too short to repeat them."""
    tops = [
        {_place(run) for run in head[0] if run.size < body_size - 0.5 and run.base < 0.07 * sheet.height}
        for sheet, head in zip(sheets, heads, strict=True)
        if head
    ]
    heights = Counter(height for top in tops for height in {height for _, height in top})
    return {place for top in tops for place in top if heights[place[1]] >= max(3, len(sheets) / 2)}


def _enlarge_section_names(sheets: list[Sheet], heads: list[list[list[Run]]], body_size: float) -> None:
    """Where the running header names each section and the pages do not, its first showing becomes the title."""
    slots: defaultdict[int, list[tuple[int, Run]]] = defaultdict(list)
    for index, head in enumerate(heads):
        for line in head[:2]:
            if line[0].base < 0.08 * sheets[index].height:
                slots[round(line[0].base / 4)].append((index, max(line, key=lambda run: run.size)))
    for slot in slots.values():
        firsts = [next(showings) for _, showings in groupby(slot, key=lambda showing: _place(showing[1])[0])]
        names = {_place(run)[0] for _, run in firsts}
        unprinted = [run for index, run in firsts if not _is_printed(run, sheets[max(index - 1, 0) : index + 1])]
        is_running = 3 <= len(names) == len(firsts) < len(slot) and 2 * len(slot) > len(sheets)
        are_names = all(len(run.text) < 100 and not run.text[0].islower() and not run.glyph for _, run in slot)
        if is_running and are_names and 2 * len(unprinted) > len(firsts):
            for run in unprinted:
                run.size = max(run.size, body_size + 6)


def _is_printed(header: Run, sheets: list[Sheet]) -> bool:
    """Whether a header's words also stand as a line of these pages."""
    name = bare(header.text).lower()
    lines = (run for sheet in sheets for run in sheet.runs if run is not header and run.base > header.base + 3)
    titles = (run.text for run in lines if run.bold or run.size > header.size + 1)
    return any(len(title) > 8 and (bare(title).lower() or "?") in name for title in titles)


def _edges(sheet: Sheet) -> tuple[list[list[Run]], list[list[Run]]]:
    """The lines in the top and bottom margins, each from the edge inwards."""
    head = by_line(run for run in sheet.runs if run.base < MARGIN * sheet.height)
    foot = by_line(run for run in sheet.runs if run.base > (1 - MARGIN) * sheet.height)
    return head, foot[::-1]


def _place(run: Run) -> Place:
    """A run's letters and height."""
    return _letters(run.text), round(run.base / 4)


@lru_cache(maxsize=1024)
def _letters(words: str) -> str:
    """Numbers are left out, since they count pages, unless they number a division."""
    division = DIVISION.match(words)
    return _NOT_LETTERS.sub("", uncontinued(words)).lower() + (division[2] if division else "")


def _blurred(places: set[Place]) -> set[Place]:
    return {(words, height + step) for words, height in places for step in (-1, 0, 1)}


def _peel(lines: list[list[Run]], repeated: set[Place], numbers: set[int], sheet: Sheet) -> Iterator[Run]:
    """The furniture among a margin's lines, which ends at the first line of the page's own text."""
    last = max((index for index, line in enumerate(lines) if any(id(run) in numbers for run in line)), default=-1)
    for index, line in enumerate(lines):
        is_numbered = any(id(run) in numbers for run in line)
        if len(line) > 1 and line[0].all_bold and is_generic(line[0].text) and not is_numbered:
            return  # The header of a table with no walls.
        from_edge = min(line[0].base, sheet.height - line[0].base) / sheet.height
        known = [run for run in line if _place(run) in repeated and not (run.glyph or run.text.endswith(":"))]
        if is_numbered or len(known) == len(line) or (known and from_edge < 0.075):
            yield from line
        elif index > last and from_edge > 0.075:
            return


def _is_title(run: Run, body_size: float) -> bool:
    stands_out = run.size > body_size + 0.5 or (run.all_bold and run.size > body_size - 0.5)
    return stands_out and not CONTINUED.search(run.text)


def page_numbers(sheets: list[Sheet]) -> dict[int, tuple[str, Run]]:
    """Each page's number, and the run that holds it: one in a margin that counts on with those of the pages near it."""
    found = [list(_candidates(sheet)) for sheet in sheets]
    numbers = {}
    for index, sheet in enumerate(sheets):
        near = [each for page in (*found[max(index - 2, 0) : index], *found[index + 1 : index + 3]) for each in page]
        for count, label, run in found[index]:
            is_alone = len(sheets) == 1 and (run.text == label or "age " in run.text)
            if is_alone or any(count == other and (_is_level(run, its) or run.text == label) for other, _, its in near):
                numbers[sheet.number] = label, run
                break
    return numbers


def _is_level(run: Run, other: Run) -> bool:
    """Whether two runs stand at one height, in one type, and are no part of the text."""
    return abs(run.base - other.base) < 14 and run.size == other.size and not (run.glyph or run.text.endswith("."))


def _candidates(sheet: Sheet) -> Iterator[tuple[Count, str, Run]]:
    foot = by_line(run for run in sheet.runs if run.base > (1 - NUMBER_MARGIN) * sheet.height)[-3:]
    head = by_line(run for run in sheet.runs if run.base < NUMBER_MARGIN * sheet.height)[:3]
    for place in _PLACES:
        for run in (run for line in (*reversed(foot), *head) for run in line):
            is_outer = place in _PLACES[:2] or not 0.075 < run.base / sheet.height < 0.925
            if is_outer and (found := place.search(run.text)) and (found[2].isdecimal() or found[2] in _ROMAN):
                prefix, is_roman = found[1] or "", not found[2].isdecimal()
                value = _ROMAN.index(found[2]) if is_roman else int(found[2])
                yield (value - sheet.number, is_roman, prefix), prefix + found[2], run
