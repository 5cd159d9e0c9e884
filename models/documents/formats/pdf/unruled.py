"""Tables without walls: rows from rules or spacing, and columns from where the words start."""

from collections.abc import Iterator
from itertools import pairwise

from covertrace.models.documents.formats.pdf.grid import Area, Band
from covertrace.models.documents.formats.pdf.sheet import Run, by_line
from covertrace.models.documents.tables.columns import COST


def are_costs(runs: list[Run]) -> bool:
    costs = sum(bool(COST.search(run.text)) and len(run.text) < 60 and not run.glyph for run in runs)
    return costs >= 0.3 * len(runs)


def rows(left: list[Run], right: list[Run], floors: list[float]) -> Iterator[Area | Band]:
    """A table's rows: between its rules if it has them, and otherwise wherever a new name has a value beside it.

    What stands above or below the table, with nothing beside it, is ordinary text.
    """
    top, bottom = _extent(left, right)
    yield Area(runs=[run for run in left + right if run.base < top])
    names, values = ([run for run in side if top <= run.base < bottom] for side in (left, right))
    yield from _rows(names, values, floors) if names and values else [Area(runs=names + values)]
    yield Area(runs=[run for run in left + right if run.base >= bottom])


def _extent(left: list[Run], right: list[Run]) -> tuple[float, float]:
    """A table starts after the lines that stand apart above its first row, and ends at a footnote below its last."""
    first = max(left[0], right[0], key=lambda run: run.base)
    above = max((run.base for run in left + right if run.base < first.base - 1.45 * first.size), default=-1)
    is_close = any(above + 0.6 * first.size < run.base < first.base - 1 for run in left + right)
    top = 0 if is_close or min(left[-1].base, right[-1].base) <= above + 1 else above + 1
    last = max(left[-1].base, first.base)
    notes = (run.base - 1 for run in right[1:] if run.text[0] in "*†‡" and run.base > last + 3)
    return top, next(notes, float("inf"))


def _rows(left: list[Run], right: list[Run], floors: list[float]) -> Iterator[Area | Band]:
    starts = [run.top - 1 for run in _row_starts(left, right)]
    unruled = not floors or (len(floors) < 3 and len(starts) >= max(4, len(left) / 3))
    tops = sorted({0, *floors, *(starts if unruled else ()), float("inf")})
    edges = sorted({*_column_starts(left), *_column_starts(right), max(run.right for run in right) + 1})
    for top, bottom in pairwise(tops):
        inside = [run for run in left + right if top <= run.base - 0.3 * run.size < bottom]
        sides = pairwise(sorted({*edges, *_own_edges(inside, edges)}))
        cells = [Area(runs=[run for run in inside if at <= run.left < end], left=at, right=end) for at, end in sides]
        if len(cells[0].runs) == len(inside) and (top == tops[0] or bottom == tops[-1]):
            yield Area(runs=inside)
        elif inside:
            yield Band(top=top, bottom=bottom, cells=cells)


def _own_edges(row: list[Run], edges: list[float]) -> Iterator[float]:
    """Where one row has values side by side. A cell of another row that runs across both hides that gutter."""
    for start, end in pairwise(edges[1:]):
        runs = [run for run in row if start <= run.left < end]
        if runs and not any(run.glyph for run in runs) and len(by_line(runs)[0]) > 1:
            yield from _column_starts(runs)[1:]


def _row_starts(left: list[Run], right: list[Run]) -> Iterator[Run]:
    for before, run in pairwise(left):
        beside = [other for other in right if abs(other.base - run.base) < 0.5 * run.size]
        spaced = run.base - before.base > 1.5 * run.size
        opens = not run.text[0].islower() and not before.text.endswith((",", "-", " and", " or", " of", " for"))
        valued = bool(beside) and bool(COST.match(beside[0].text)) and not beside[0].text[0].islower()
        if (spaced and (beside or run.all_bold)) or (opens and valued):
            yield run


def _column_starts(runs: list[Run]) -> list[float]:
    """Where a column starts: past the end of nearly everything to its left."""
    ordered = sorted(runs, key=lambda run: run.left)
    starts = [ordered[0].left]
    for before, run in pairwise(ordered):
        wide_enough = run.left - starts[-1] > 30 and run.left - before.left > 8
        if wide_enough and sum(other.left < run.left < other.right + 3 for other in runs) <= len(runs) // 15:
            starts.append(run.left)
    return starts
