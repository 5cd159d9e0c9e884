"""The number that is printed on each page."""

import re
from collections.abc import Iterator

from covertrace.models.documents.conventions import ROMAN
from covertrace.models.documents.formats.pdf.sheet import Run, Sheet, by_line

MARGIN = 0.13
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
    foot = by_line(run for run in sheet.runs if run.base > (1 - MARGIN) * sheet.height)[-3:]
    head = by_line(run for run in sheet.runs if run.base < MARGIN * sheet.height)[:3]
    for place in _PLACES:
        for run in (run for line in (*reversed(foot), *head) for run in line):
            is_outer = place in _PLACES[:2] or not 0.075 < run.base / sheet.height < 0.925
            if is_outer and (found := place.search(run.text)) and (found[2].isdecimal() or found[2] in _ROMAN):
                prefix, is_roman = found[1] or "", not found[2].isdecimal()
                value = _ROMAN.index(found[2]) if is_roman else int(found[2])
                yield (value - sheet.number, is_roman, prefix), prefix + found[2], run
