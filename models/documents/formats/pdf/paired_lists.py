"""Lists of what is covered and what is not, side by side with no rule between them."""

from itertools import takewhile

from covertrace.models.documents.formats.pdf.grid import Area
from covertrace.models.documents.formats.pdf.sheet import Run, by_line
from covertrace.models.documents.tables.columns import holds_of, is_generic


def first_pair_of_lists(runs: list[Run]) -> tuple[list[Run], list[Area], list[Run]] | None:
    """The runs above the first such pair of lists, its two columns, and the runs below it."""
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
