"""Reading order where no rule gives it: columns of text, headings in the margin, and tables without walls."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from covertrace.models.documents import wording
from covertrace.models.documents.pdf.grid import Area, Band
from covertrace.models.documents.pdf.sheet import Rule, Run, by_line

MOST_COLUMNS = 8


def arrange(runs: list[Run], across: list[Rule], depth: int = 0) -> list[Area | Band]:
    """Split runs at their gutters, and put the parts in reading order."""
    gutter = _gutter(runs) if depth < MOST_COLUMNS else None
    if gutter is None:
        return [Area(runs=runs)] if runs else []
    parts: list[Area | Band] = []
    single: list[Run] = []
    for stretch in _stretches(runs, gutter):
        if divided := _divide(stretch, gutter, across, depth):
            parts += [*arrange(single, across, depth + 1), *divided]
            single = []
        else:
            single += stretch
    return [*parts, *arrange(single, across, depth + 1)] if parts else [Area(runs=runs)]


def _beside(runs: list[Run]) -> Iterator[Run]:
    """The runs that have another on their left."""
    ordered = sorted(runs, key=lambda run: run.base)
    for index, run in enumerate(ordered):
        for other in ordered[max(index - 3, 0) : index + 4]:
            if other.right < run.left - 3 and abs(other.base - run.base) < 0.75 * run.size:
                yield run
                break


def _gutter(runs: list[Run]) -> float | None:
    """Just left of the leftmost edge at which many runs start beside others."""
    starts = Counter(round(run.left / 3) for run in _beside(runs))
    if not starts:
        return None
    votes = {edge: starts[edge] + starts[edge + 1] for edge in starts}
    return 3 * min(edge for edge, count in votes.items() if count >= 0.5 * max(votes.values())) - 3.5


def _stretches(runs: list[Run], gutter: float) -> Iterator[list[Run]]:
    """The runs from top to bottom, cut around each line that crosses the gutter."""
    stretch: list[Run] = []
    for line in by_line(runs):
        if any(run.left < gutter - 12 and run.right > gutter for run in line):
            yield from _trimmed(stretch, gutter)
            yield line
            stretch = []
        else:
            stretch += line
    yield from _trimmed(stretch, gutter)


def _trimmed(stretch: list[Run], gutter: float) -> Iterator[list[Run]]:
    """Part a stretch from a paragraph's end above it and a heading below it, which are too short to cross the gutter."""
    if len(stretch) > 1 and stretch[0].text[0].islower() and stretch[0].right < gutter and stretch[1].glyph:
        yield stretch[:1]
        stretch = stretch[1:]
    end = max((run.base for run in stretch if run.right > gutter), default=None)
    below = [run for run in stretch if end is not None and run.base > end + 1]
    if 0 < len(below) <= 2 and below[-1].all_bold and not stretch[-len(below) - 1].all_bold:
        cut = len(stretch) - sum(run.all_bold for run in below)
        yield from (stretch[:cut], stretch[cut:])
    elif stretch:
        yield stretch


def _divide(stretch: list[Run], gutter: float, across: list[Rule], depth: int) -> list[Area | Band]:
    left, right = [run for run in stretch if run.right <= gutter], [run for run in stretch if run.right > gutter]
    pairs = sum(abs(run.left - gutter) < 30 for run in _beside(stretch))
    if not (left and right and pairs):
        return []
    start, edge, end = min(run.left for run in left), min(run.left for run in right), max(run.right for run in right)
    top, bottom = min(run.base for run in stretch), max(run.base for run in stretch)
    floors = [rule.at for rule in across if rule.start < start + 12 and rule.end > edge + 20 and top < rule.at < bottom]
    narrow = edge - start < 0.36 * (end - start)
    if _are_costs(right) or (floors and not (left[0].glyph and right[0].glyph)):
        return list(_rows(left, right, floors))
    if narrow and sum(run.bold > 0 for run in left) >= 0.6 * len(left) and not all(run.all_bold for run in right):
        return list(_beside_headings(left, right))
    if pairs < 2 and not (left[0].glyph and right[0].glyph):
        return []
    if narrow and len(left) < 0.6 * len(right) and not left[0].glyph:
        return list(_rows(left, right, floors))
    columns = arrange(right, across, depth + 1)
    for column in columns:
        if isinstance(column, Area):
            column.shift += edge - start
    return [*arrange(left, across, depth + 1), *columns]


def _are_costs(runs: list[Run]) -> bool:
    costs = sum(bool(wording.COST.search(run.text)) and len(run.text) < 60 and not run.glyph for run in runs)
    return costs >= 0.3 * len(runs)


def _groups(runs: list[Run]) -> list[list[Run]]:
    """Runs that follow one another with no blank line between."""
    groups: list[list[Run]] = []
    for run in runs:
        if not groups or run.base - groups[-1][-1].base > 1.5 * run.size:
            groups.append([])
        groups[-1].append(run)
    return groups


def _beside_headings(headings: list[Run], body: list[Run]) -> Iterator[Area]:
    for group in _groups(headings):
        yield Area(runs=[run for run in body if run.base < group[0].top])
        yield Area(runs=group, aside=True)
        body = [run for run in body if run.base >= group[0].top]
    yield Area(runs=body)


def _rows(left: list[Run], right: list[Run], floors: list[float]) -> Iterator[Band]:
    """A table's rows: between its rules if it has them, and otherwise wherever a new name has a value beside it."""
    runs = left + right
    starts = [run.top - 1 for run in _row_starts(left, right)]
    unruled = not floors or (len(floors) < 3 and len(starts) >= max(4, len(left) / 3))
    tops = floors + starts * unruled
    edges = [min(run.left for run in left), *_column_starts(right), max(run.right for run in right) + 1]
    for top, bottom in pairwise(sorted({0, *tops, float("inf")})):
        if inside := [run for run in runs if top <= run.base - 0.3 * run.size < bottom]:
            cells = [
                Area(runs=[run for run in inside if start <= run.left < end], left=start, right=end)
                for start, end in pairwise(edges)
            ]
            yield Band(top=top, bottom=bottom, cells=cells)


def _row_starts(left: list[Run], right: list[Run]) -> Iterator[Run]:
    for before, run in pairwise(left):
        beside = [other for other in right if abs(other.base - run.base) < 0.5 * run.size]
        spaced = run.base - before.base > 1.5 * run.size
        opens = not run.text[0].islower() and not before.text.endswith((",", "-", " and", " or", " of", " for"))
        valued = bool(beside) and bool(wording.COST.match(beside[0].text)) and not beside[0].text[0].islower()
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
