"""Words that are crossed, typed over or clipped. What is meant is unclear, so they are kept and doubted."""

import re
from collections.abc import Iterator
from itertools import pairwise

from covertrace.models.documents.blocks import Source, blocks_of
from covertrace.models.documents.formats.pdf.drawings import Paint
from covertrace.models.documents.formats.pdf.sheet import Bounds, Point, Run, Word, by_line
from covertrace.models.documents.text import Text, join
from covertrace.schemas.plans import Box

MOST_SLANTS = 50  # With more, they are a drawing or a hatched background.
_WORD = re.compile(r"[A-Za-z0-9]{2}")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufefc]")  # The edges of such words are not known.
_OVERTYPING = re.compile(r"[A-Za-z0-9]|[-/\\=#*]{2}")


def defaced_words(words: list[Run], paint: Paint) -> Iterator[Run]:
    """Each word that a line runs through, that is under a stamp or the like, or that another is printed on."""
    yield from (word for word in words if paint.covers and word.lies_in(paint.covers))
    for ends in paint.slants if len(paint.slants) <= MOST_SLANTS else ():
        yield from (word for word in words if _crosses(min(ends), max(ends), word) and _WORD.search(word.text))
    for line in (line for line in by_line(words) if not _RIGHT_TO_LEFT.search("".join(word.text for word in line))):
        yield from (one for one, other in pairwise(line) if other.left < one.right - 2 and _is_typed_over(one, other))


def _crosses(start: Point, end: Point, word: Run) -> bool:
    """Whether a line, from left to right, passes through a word's letters. An underline does not."""
    left, right = max(start[0], word.left), min(end[0], word.right)
    if right - left < 0.5 * word.size:
        return False
    heights = [start[1] + (end[1] - start[1]) * (x - start[0]) / (end[0] - start[0]) for x in (left, right)]
    return min(heights) < word.base - 0.15 * word.size and max(heights) > word.base - 0.6 * word.size


def _is_typed_over(one: Run, other: Run) -> bool:
    """Words that are printed twice, for a shadow or for bold, are not. Nor are a watermark, or a filled-in blank."""
    shared = min(one.right, other.right) - other.left
    is_over = shared > max(one.size, 0.7 * min(one.right - one.left, other.right - other.left))
    is_other = 0.7 < one.size / other.size < 1.4 and not (one.text in other.text or other.text in one.text)
    return is_over and is_other and all(_OVERTYPING.search(run.text) and "__" not in run.text for run in (one, other))


def clipped_words(words: list[Word], windows: dict[int, Bounds]) -> Iterator[Run]:
    """Each word that lies wholly outside the area to which it is clipped. It may only have overflowed its cell."""
    for word in words if windows else ():
        if (window := windows.get(word.drawn)) and _WORD.search((run := word.run).text):
            left, top, right, bottom = window
            if run.left > right or run.right < left or run.top > bottom or run.base < top:
                yield run


def passages_at(places: dict[int, list[Box]], source: Source) -> Iterator[Text]:
    """The whole paragraphs and rows at some places, by page. A doubted word alone may name no service."""
    for part in source.flow if any(places.values()) else ():
        text = join(block.text for block in blocks_of([part]))
        pairs = ((line, word) for line in text.boxes for word in places.get(line.page, ()))
        level = ((line, word) for line, word in pairs if line.top < (word.top + word.bottom) / 2 < line.bottom)
        if any(line.left < word.right and word.left < line.right for line, word in level):
            yield text
