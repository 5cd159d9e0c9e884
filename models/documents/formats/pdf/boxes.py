"""Check boxes and radio buttons that a page draws."""

from itertools import pairwise

from covertrace.models.documents.formats.pdf.drawings import Paint
from covertrace.models.documents.formats.pdf.sheet import Bounds, Run, Sheet, is_inside, middle_of, size_of

MOST_ROUNDS = 300  # With more, they are a drawing.


def take_boxes(runs: list[Run], sheet: Sheet, paint: Paint) -> list[Run]:
    """Add each box to `paint` as ☒ or ☐, and give the runs outside them. If none holds a mark, they are ornament."""
    letters = [run.middle for run in runs if len(run.text) == 1] if paint.squares else []
    inked = [*letters, *(middle_of(mark) for mark in sheet.marks if mark not in paint.squares)]
    boxes = {box: any(is_inside(point, box) for point in inked) for box in paint.squares}
    boxes |= _round_boxes(paint.rounds, sheet.marks) if len(paint.rounds) < MOST_ROUNDS else {}
    if not any(boxes.values()):
        return runs
    sheet.runs = [run for run in sheet.runs if not run.lies_in([*boxes])]  # A radio button's dot is no bullet.
    for (left, top, right, bottom), is_ticked in boxes.items():
        box = "☒" if is_ticked else "☐"
        sheet.down = [rule for rule in sheet.down if not (left <= rule.at <= right and top <= rule.start < bottom)]
        paint.runs.append(Run(box, left, right, (top + bottom) / 2 + 3, 10, first=right - left, glyph=box))
    return [run for run in runs if len(run.text) > 1 or not run.lies_in([*boxes])]


def _round_boxes(rounds: list[Bounds], marks: list[Bounds]) -> dict[Bounds, bool]:
    """A browser draws each as a fill and then a rim of its size. If none is empty, they may be icons."""
    pairs = ((fill, rim) for fill, rim in pairwise(rounds) if is_inside(middle_of(fill), rim))
    boxes = {}
    for rim in (rim for fill, rim in pairs if 1 <= size_of(rim) / size_of(fill) < 1.5):
        ticks = (mark for mark in marks if mark not in rounds or size_of(mark) < 0.6 * size_of(rim))
        boxes[rim] = any(is_inside(middle_of(tick), rim) for tick in ticks)
    return {} if all(boxes.values()) else boxes
