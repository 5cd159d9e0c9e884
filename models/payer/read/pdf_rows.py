"""A PDF's code tables that have no walls. Read as columns of text, their codes would be parted from their words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from covertrace.models.documents.formats.pdf.grid import Area, Band, find_bands
from covertrace.models.documents.formats.pdf.sheet import Run, Sheet, by_line
from covertrace.models.payer.read.codes import has_code, is_only_codes
from covertrace.models.payer.read.wording import CODE_SYSTEM

_NUMBER = re.compile(r"\d{1,3}\.(?: |$)")
_SLACK = 4
_LINE_STEP = 1.7  # In ems: a line that is further below the last has left its row.


def find_rows(sheet: Sheet) -> list[Band]:
    """Take a page's rows off its sheet: those with walls, between rules, numbered, or opened by a code."""
    bands = find_bands(sheet)
    for finder in (_between_rules, _numbered, _opened_by_codes):
        found = list(finder(sheet))
        taken = {id(run) for band in found for cell in band.cells for run in cell.runs}
        sheet.runs = [run for run in sheet.runs if id(run) not in taken]
        bands += found
    return sorted(bands, key=lambda band: band.top)


def _between_rules(sheet: Sheet) -> Iterator[Band]:
    lengths: dict[int, float] = defaultdict(float)
    for rule in sheet.across:
        lengths[round(rule.at)] += rule.end - rule.start
    floors = sorted(at for at, length in lengths.items() if length > 0.5 * sheet.width)
    for top, bottom in pairwise(floors if len(floors) > 2 else ()):
        cells = _columns([run for run in sheet.runs if top <= run.base - 0.3 * run.size < bottom])
        coded = list(filter(_is_coded, cells))
        if len(cells) > 1 and len(coded) == 1 and not _has_several_rows(coded[0], cells):
            yield Band(top=top, bottom=bottom, cells=cells)


def _numbered(sheet: Sheet) -> Iterator[Band]:
    """Rows that open with a number, and have their codes in a last column."""
    rows: list[list[Run]] = []
    is_open = False
    for line in by_line(sheet.runs):
        if len(line) > 1 and line[0].left < 0.2 * sheet.width and _NUMBER.match(line[0].text):
            rows.append([])
            is_open = True
        elif is_open:
            is_open = line[0].left > rows[-1][0].left + _SLACK and line[0].base - rows[-1][-1].base < 3 * line[0].size
        if is_open:
            rows[-1] += line
    for runs in rows:
        *others, last = cells = _columns(runs)
        if others and last.left > 0.35 * sheet.width and _is_coded(last) and not any(map(_is_coded, others)):
            yield Band(top=runs[0].top, bottom=runs[-1].base, cells=cells)


def _is_coded(cell: Area) -> bool:
    return any(has_code(run.text) for run in cell.runs)


def _has_several_rows(coded: Area, cells: list[Area]) -> bool:
    """Whether the rules frame a table, and do not part its rows."""
    return coded is cells[0] and sum(has_code(run.text) and run.text[-1] != "," for run in coded.runs) > 2


def _columns(runs: list[Run]) -> list[Area]:
    cells: list[Area] = []
    for run in sorted(runs, key=lambda run: run.left):
        if not cells or run.left > cells[-1].right + _SLACK:
            cells.append(Area(runs=[], left=run.left))
        cells[-1].runs.append(run)
        cells[-1].right = max(cells[-1].right, run.right)
    return cells


def _opened_by_codes(sheet: Sheet) -> Iterator[Band]:
    rows: list[list[list[Run]]] = []
    above: list[Run] = []
    for line in by_line(sheet.runs):
        follows_row = bool(rows) and rows[-1][-1] is above
        if follows_row and _goes_on(rows[-1], line):
            rows[-1].append(line)
        elif _opens_row(line, sheet):
            is_header = not follows_row and len(above) > 1 and CODE_SYSTEM.fullmatch(above[0].text)
            rows += [[above], [line]] if is_header else [[line]]
        above = line
    for lines in rows:
        runs = [run for line in lines for run in line]
        yield Band(top=min(run.top for run in runs), bottom=lines[-1][0].base, cells=_columns(runs))


def _opens_row(line: list[Run], sheet: Sheet) -> bool:
    is_coded = len(line) > 1 and is_only_codes(line[0].text) and not is_only_codes(line[1].text)
    return is_coded and line[1].left < 0.45 * sheet.width


def _goes_on(row: list[list[Run]], line: list[Run]) -> bool:
    second = row[0][1].left - _SLACK
    codes = [run for earlier in row for run in earlier if run.left < second]
    if line[0].base - row[-1][0].base > _LINE_STEP * line[0].size:
        return False
    return line[0].left >= second or (codes[-1].text[-1] in ",-–" and is_only_codes(line[0].text))
