"""Lines of one column or cell, gathered into paragraphs."""

import re
from functools import reduce
from itertools import pairwise
from statistics import median_low

from covertrace.models.documents.blocks import BULLET, Block, marker_of, number_of
from covertrace.models.documents.conventions import DOTS
from covertrace.models.documents.formats.hyphens import Lexicon
from covertrace.models.documents.formats.pdf.grid import Area
from covertrace.models.documents.formats.pdf.sheet import Run, Sheet, by_line, grouped
from covertrace.models.documents.text import Text

_ENDS_CLAUSE = re.compile(r"(?:[.:;!?][)”\"’]*|[;,] (?:and|or))$")


def paragraphs(area: Area, sheet: Sheet, lexicon: Lexicon) -> list[Block]:
    lines = [reduce(Run.extend, runs) for runs in by_line(area.runs)]
    edge, pitch = max([area.right - 12, *(line.right for line in lines)]), _pitch(lines)
    groups = grouped(lines, lambda group, line: _breaks(group, line, edge, pitch))
    return [_block(group, area, sheet, lexicon, edge) for group in groups]


def _pitch(lines: list[Run]) -> float:
    """The distance between the baselines of a paragraph, in ems."""
    steps = [(b.base - a.base) / b.size for a, b in pairwise(lines) if b.text[0].islower() and a.size == b.size]
    return min(median_low(steps), 2.4) if steps else 1.25


def _breaks(group: list[Run], line: Run, edge: float, pitch: float) -> bool:
    """Whether a line starts a new paragraph."""
    before = group[-1]
    step, resized = (line.base - before.base) / max(line.size, before.size), abs(line.size - before.size)
    if line.glyph or line.text.startswith("* ") or step > pitch + 0.8 or resized > 0.12 * line.size:
        return True
    if (DOTS.search(before.text) and not line.text[0].islower()) or (before.is_marker and before.text[0].isdigit()):
        return True
    ended = bool(_ENDS_CLAUSE.search(before.text[-8:]))
    short = before.right + line.first + 1.5 * line.size < edge
    spaced = step > pitch + 0.22
    if number_of(line.text):
        return ended or short or spaced or line.left < before.left - 3 or bool(number_of(group[0].text))
    if line.text[0].islower() and not ended:
        return False
    outdented = ended or line.bold > 0 or (len(group) > 1 and line.left < before.left - 1)
    if spaced or (group[0].glyph and line.left < group[0].left + 2 and outdented):
        return True
    if before.all_bold and line.all_bold:
        is_other_type = resized > 0.4 or line.italic != before.italic
        return before.text.endswith(":") or is_other_type or (short and _are_two_titles(before, line, edge))
    if group[0].all_bold and len(group) <= 3 and before.all_bold and not line.bold:
        return True
    return short or (ended and line.all_bold and not before.all_bold)


def _are_two_titles(before: Run, line: Run, edge: float) -> bool:
    had_room = before.right + line.first < edge - 0.25 * (edge - line.left)
    return abs(before.left - line.left) < 2 and had_room and not before.text.endswith((",", "and", "of"))


def _block(lines: list[Run], area: Area, sheet: Sheet, lexicon: Lexicon, edge: float) -> Block:
    value, boxes, bold = "", [], 0
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        words, glue = lexicon.glue(line.text, following.text) if following else (line.text, "")
        if line.bold and bold >= len(value) - 1:
            bold = len(value) + min(line.bold, len(words))
        boxes.append(sheet.box(line, len(value), len(value) + len(words)))
        value += words + glue
    first = lines[0]
    marker = (first.glyph or BULLET) if value.startswith(BULLET) else marker_of(value)
    return Block(
        text=Text(value, tuple(boxes)),
        size=first.size,
        indent=(first.left if marker else min(line.left for line in lines)) - (area.left or area.shift + sheet.shift),
        inset=first.inset,
        bold=bold,
        italic=all(line.italic for line in lines),
        set_off=all(line.set_off for line in lines),
        centered=abs(first.left + first.right - sheet.width) < 40 and first.left > 0.2 * sheet.width,
        marker=marker,
        aside=area.aside,
        full=len(lines[-1].text) > 30 and lines[-1].right > edge - 4 * first.size,
    )
