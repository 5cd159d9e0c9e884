"""Reading order where no rule gives it: columns of text, headings in the margin, and tables without walls."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from covertrace.models.documents.formats.pdf.grid import Area, Band
from covertrace.models.documents.formats.pdf.sheet import Rule, Run, by_line, grouped
from covertrace.models.documents.formats.pdf.unruled import are_costs, rows
from covertrace.models.documents.tables.columns import holds_of, is_generic

MOST_COLUMNS = 8


def arrange(runs: list[Run], across: list[Rule], depth: int = 0) -> list[Area | Band]:
    """Split runs at their gutters, and put the parts in reading order."""
    if depth < MOST_COLUMNS and (pair := _first_pair_of_lists(runs)):
        above, lists, below = pair
        return [*arrange(above, across, depth + 1), *lists, *arrange(below, across, depth + 1)]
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
        near = ordered[max(index - 3, 0) : index + 4]
        if any(other.right < run.left - 3 and abs(other.base - run.base) < 0.75 * run.size for other in near):
            yield run


def _gutter(runs: list[Run]) -> float | None:
    """Just left of an edge at which many runs start beside others: one in the middle of prose, or else the leftmost."""
    lefts = [run.left for run in _beside(runs)]
    if not lefts:
        return None
    starts = Counter(round(left / 3) for left in lefts)
    votes = {3 * edge - 3.5: starts[edge] + starts[edge + 1] for edge in sorted(starts)}
    middle = (min(run.left for run in runs) + max(run.right for run in runs)) / 2
    central = [edge for edge, count in votes.items() if count >= 3 and -10 < edge - middle < 45]
    if central and _is_prose_in_columns(runs, _outdented(central[0], lefts, runs)):
        return _outdented(central[0], lefts, runs)
    return _outdented(next(edge for edge, count in votes.items() if 2 * count >= max(votes.values())), lefts, runs)


def _outdented(gutter: float, lefts: list[float], runs: list[Run]) -> float:
    """The column's own margin, where most of its lines are indented list items."""
    margins = sorted(left - 2 for left in lefts if gutter - 40 < left <= gutter + 2)
    most = sum(run.left < gutter < run.right for run in runs)
    return next((at for at in margins if sum(run.left < at < run.right for run in runs) <= most), gutter)


def _is_prose_in_columns(runs: list[Run], gutter: float) -> bool:
    """Whether both sides of a gutter have lines that fill half of the width."""
    width = (max(run.right for run in runs) - min(run.left for run in runs)) / 2
    full = [run for run in runs if 0.75 * width < run.right - run.left < width and len(run.text) > 30]
    return min(sum(run.right < gutter for run in full), sum(run.left > gutter for run in full)) >= 3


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
    """Part a stretch from a paragraph's end above it and a heading below, which are too short to cross the gutter."""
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
    pairs = sum(0 < run.left - gutter < 45 for run in _beside(stretch))
    if not (left and right and pairs):
        return []
    start, edge, end = min(run.left for run in left), min(run.left for run in right), max(run.right for run in right)
    if len(stretch) == 2 and edge - left[0].right < 2 * left[0].size:
        return []  # A wide space in a line of prose.
    top, bottom = min(run.base for run in stretch), max(run.base for run in stretch)
    floors = [rule.at for rule in across if rule.start < start + 12 and rule.end > edge + 20 and top < rule.at < bottom]
    is_third = _is_first_of_three(left, right)
    is_prose = is_third or _is_prose_in_columns(stretch, gutter) or _is_wrapped_around(left, right)
    narrow = edge - start < 0.36 * (end - start) and not is_third
    if edge - gutter > 25 and are_costs(right):
        return []  # A table with a gutter of its own.
    is_headed = left[0].all_bold and right[0].all_bold and is_generic(left[0].text)
    are_lists = bool(left[0].glyph and right[0].glyph)
    is_table = (is_headed or are_costs(right)) and not is_prose
    if is_table or (floors and not are_lists):
        return list(rows(left, right, floors))
    if narrow and sum(run.bold > 0 for run in left) >= 0.6 * len(left) and not all(run.all_bold for run in right):
        return list(_beside_headings(left, right))
    aligned = max(Counter(round(run.left) for run in right).values())
    if (pairs < 2 or aligned < max(2, len(right) / 6)) and not are_lists:
        return []
    if narrow and len(left) < 0.6 * len(right) and not left[0].glyph:
        return list(rows(left, right, floors))
    columns = arrange(right, across, depth + 1)
    for column in columns:
        if isinstance(column, Area):
            column.shift += edge - start
    return [*arrange(left, across, depth + 1), *columns]


def _is_wrapped_around(text: list[Run], box: list[Run]) -> bool:
    """Whether a paragraph runs on beside a box that holds a sentence of its own, and no price."""
    is_sentence = box[0].text[0].isupper() and box[-1].text.endswith(".") and not any("$" in run.text for run in box)
    return is_sentence and all(sum(run.text[0].islower() for run in side) > len(side) / 2 for side in (text, box))


def _is_first_of_three(left: list[Run], right: list[Run]) -> bool:
    """Whether a narrow column is full of prose, with two more of its width beside it."""
    start, edge = min(run.left for run in left), min(run.left for run in right)
    full = sum(run.right - start > 0.7 * (edge - start) for run in left)
    return full >= max(6, 0.4 * len(left)) and sum(abs(run.left - 2 * edge + start) < 4 for run in right) >= 3


def _beside_headings(headings: list[Run], body: list[Run]) -> Iterator[Area]:
    for group in grouped(headings, lambda above, run: run.base - above[-1].base > 1.5 * run.size):
        yield Area(runs=[run for run in body if run.base < group[0].top])
        yield Area(runs=group, aside=True)
        body = [run for run in body if run.base >= group[0].top]
    yield Area(runs=body)


def _first_pair_of_lists(runs: list[Run]) -> tuple[list[Run], list[Area], list[Run]] | None:
    """The runs above the first lists of what is covered and what is not, their two columns, and the runs below."""
    lines = by_line(runs)
    start = next((index for index, line in enumerate(lines) if _are_labels(line)), None)
    if start is None:
        return None
    left, right = lines[start]
    own = [lines[start], *takewhile(lambda line: _goes_on(line, left, right), lines[start + 1 :])]
    inside = [run for line in own for run in line]
    first = [run for run in inside if run.right < right.left]
    second = [run for run in inside if run.right >= right.left]
    if not any(run.glyph for run in second):
        return None  # Without bullets they are the rows of a table.
    above, below = ([run for line in part for run in line] for part in (lines[:start], lines[start + len(own) :]))
    return above, [Area(runs=first), Area(runs=second, shift=right.left - left.left)], below


def _are_labels(line: list[Run]) -> bool:
    are_bold_pair = len(line) == 2 and all(run.all_bold and len(run.text) < 40 for run in line)
    return are_bold_pair and is_generic(line[0].text) and holds_of(line[1].text) == "not_covered"


def _goes_on(line: list[Run], left: Run, right: Run) -> bool:
    """Whether a line belongs to the lists: it is no heading, and does not run across both."""
    is_heading = line[0].size > left.size + 0.5 or (line[0].all_bold and not line[0].glyph)
    return not is_heading and not any(run.left < right.left - 12 and run.right > right.left for run in line)
