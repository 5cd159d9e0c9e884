"""Where a quotation from a provision stands."""

from covertrace.models.documents.text import clip
from covertrace.schemas.plans import Box, Note, Provision


def locate(source: Provision | Note, start: int, end: int) -> tuple[int, int, tuple[Box, ...]]:
    """The first page, last page and boxes of the characters `start` to `end` of a provision's or a note's text."""
    if boxes := clip(source.boxes, start, end):
        return min(box.page for box in boxes), max(box.page for box in boxes), boxes
    return source.page, source.last_page if isinstance(source, Provision) else source.page, ()
