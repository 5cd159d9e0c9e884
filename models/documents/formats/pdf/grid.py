"""Ruled tables: which cell each run of words stands in."""

from bisect import bisect_right
from collections import defaultdict
from itertools import pairwise

from msgspec import Struct

from covertrace.models.documents.formats.pdf.sheet import Rule, Run, Sheet, grouped

SLACK = 4


class Area(Struct, kw_only=True):
    """A cell, or a stretch of one column of text. `shift` brings its indents in line with the first column's."""

    runs: list[Run]
    left: float = 0
    right: float = 0
    shift: float = 0
    aside: bool = False


class Band(Struct, kw_only=True):
    """A table row. A cell that spans rows is the same Area in each of them."""

    top: float
    bottom: float
    cells: list[Area]


def find_bands(sheet: Sheet) -> list[Band]:
    """Take the runs that stand in ruled rows of two or more cells off the sheet."""
    walls = [rule for rule in sheet.down if rule.end - rule.start > 8 and _is_inner(rule, sheet)]
    floors = [rule for rule in sheet.across if any(_meets(rule, wall) for wall in walls)]
    heights = sorted([rule.at for rule in floors] + [y for wall in walls for y in (wall.start, wall.end)])
    levels = [level[0] for level in grouped(heights, lambda level, height: height - level[0] > SLACK)]
    bands: list[Band] = []
    for top, bottom in pairwise(levels):
        if inner := sorted({wall.at for wall in walls if wall.start < (top + bottom) / 2 < wall.end}):
            above = bands[-1].cells if bands and bands[-1].bottom == top else []
            edges = _edges(inner, top, bottom, floors, sheet)
            ceiling = [rule for rule in floors if abs(rule.at - top) <= SLACK]
            cells = [_cell(left, right, above, ceiling) for left, right in pairwise(edges)]
            bands.append(Band(top=top, bottom=bottom, cells=cells))
    tops = [band.top for band in bands]
    sheet.runs = [run for run in sheet.runs if not _place(run, bands, tops)]
    _part_level_cells(bands)
    return [band for band in bands if any(cell.runs for cell in band.cells)]


def _part_level_cells(bands: list[Band]) -> None:
    """A cell that seems to span rows is one for each, if in each it starts afresh on the line of the row's name."""
    spans: defaultdict[int, list[tuple[Band, int]]] = defaultdict(list)
    for band in bands:
        for index, cell in enumerate(band.cells[1:], 1):
            spans[id(cell)].append((band, index))
    for places in (places for places in spans.values() if len(places) > 2):
        cell = places[0][0].cells[places[0][1]]
        owns = [[run for run in cell.runs if band.top <= run.base - 0.3 * run.size < band.bottom] for band, _ in places]
        if all(_starts_level(own, band.cells[0].runs) for own, (band, _) in zip(owns, places, strict=True)):
            for own, (band, index) in zip(owns, places, strict=True):
                band.cells[index] = Area(runs=own, left=cell.left, right=cell.right)


def _starts_level(runs: list[Run], names: list[Run]) -> bool:
    return bool(runs and names) and abs(runs[0].base - names[0].base) < 1.5 and not runs[0].text[0].islower()


def _is_inner(wall: Rule, sheet: Sheet) -> bool:
    """Whether a rule divides cells: another rule crosses it. A frame or a line between columns of text does not."""
    return any(rule.start + 12 < wall.at < rule.end - 12 and _reaches(wall, rule) for rule in sheet.across)


def _meets(floor: Rule, wall: Rule) -> bool:
    return floor.end - floor.start > 18 and floor.start - 2 <= wall.at <= floor.end + 2 and _reaches(wall, floor)


def _reaches(wall: Rule, floor: Rule) -> bool:
    return wall.start - SLACK <= floor.at <= wall.end + SLACK


def _edges(inner: list[float], top: float, bottom: float, floors: list[Rule], sheet: Sheet) -> list[float]:
    """A row's walls, with the table's outer edges, which are often not drawn."""
    walls = [wall for wall in sheet.down if wall.at in inner and wall.start < bottom and wall.end > top]
    reach = [floor for floor in floors if any(_meets(floor, wall) for wall in walls)]
    return [min(floor.start for floor in reach), *inner, max(floor.end for floor in reach)]


def _cell(left: float, right: float, above: list[Area], ceiling: list[Rule]) -> Area:
    if not any(rule.start < left + 8 and rule.end > right - 8 for rule in ceiling):
        for cell in above:
            if abs(cell.left - left) < SLACK and abs(cell.right - right) < SLACK:
                return cell
    return Area(runs=[], left=left, right=right)


def _place(run: Run, bands: list[Band], tops: list[float]) -> bool:
    y, x = run.base - 0.3 * run.size, run.left + min(6, (run.right - run.left) / 2)
    index = bisect_right(tops, y) - 1
    if index >= 0 and y < bands[index].bottom:
        for cell in bands[index].cells:
            if cell.left - 2 <= x < cell.right:
                cell.runs.append(run)
                return True
    return False
