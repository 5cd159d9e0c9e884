"""Ruled tables: which cell each run of words stands in."""

from bisect import bisect_right
from itertools import pairwise

from msgspec import Struct

from covertrace.models.documents.formats.pdf.sheet import Rule, Run, Sheet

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
    levels = _levels([rule.at for rule in floors] + [y for wall in walls for y in (wall.start, wall.end)])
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
    return [band for band in bands if any(cell.runs for cell in band.cells)]


def _is_inner(wall: Rule, sheet: Sheet) -> bool:
    """Whether a rule divides cells: another rule crosses it. A frame or a line between columns of text does not."""
    return any(
        wall.start - SLACK <= rule.at <= wall.end + SLACK and rule.start + 12 < wall.at < rule.end - 12
        for rule in sheet.across
    )


def _meets(floor: Rule, wall: Rule) -> bool:
    return (
        floor.end - floor.start > 18
        and floor.start - 2 <= wall.at <= floor.end + 2
        and wall.start - SLACK <= floor.at <= wall.end + SLACK
    )


def _levels(heights: list[float]) -> list[float]:
    levels: list[float] = []
    for height in sorted(heights):
        if not levels or height - levels[-1] > SLACK:
            levels.append(height)
    return levels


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
