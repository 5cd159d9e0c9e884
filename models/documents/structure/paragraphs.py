"""Paragraphs that a page or column has cut are joined, and list items that run together are parted."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

from msgspec.structs import replace

from covertrace.models.documents.blocks import BULLET, Block, Row
from covertrace.models.documents.conventions import FINISHED, dangles, is_cut
from covertrace.models.documents.tables.cells import Part, TableRow

P = TypeVar("P", Block, Part)
_AFTER_VERB = re.compile(r"\b(?:is|are|be|will|do|does)(?: \w+ly| not| never| also)?$")
_INLINE_BULLET = re.compile(f"(?<= ){BULLET}(?= \\w)")


def with_stars_as_bullets(flow: list[Block | Row]) -> list[Block | Row]:
    """A star opens a list item, not a footnote, after a colon or beside another."""
    values = ["", *(part.value if isinstance(part, Block) else "" for part in flow), ""]
    return [
        replace(part, text=replace(part.text, value=BULLET + value[1:]), marker="*")
        if isinstance(part, Block) and value[:2] == "* " and ("* " in (before[:2], after[:2]) or before.endswith(":"))
        else part
        for part, before, value, after in zip(flow, values, values[1:], values[2:], strict=False)
    ]


def mended(parts: Sequence[P]) -> list[P]:
    whole: list[P] = []
    for part in parts:
        last = whole[-1] if whole else None
        if isinstance(part, TableRow):
            part.blocks = mended(part.blocks)
        if isinstance(part, Block) and isinstance(last, Block) and last.takes(part) and _continues(last, part):
            whole[-1] = last.extended(part)
        else:
            whole.append(part)
    return [item for part in whole for item in (_items(part) if isinstance(part, Block) else [part])]


def _continues(last: Block, block: Block) -> bool:
    """Whether a block is the rest of the paragraph before it."""
    end, start = last.text.boxes[-1], block.text.boxes[0]
    if block.aside or last.aside or last.rank or block.rank or abs(last.size - block.size) > 0.6:
        return False
    is_lower, is_dangling = block.value[0].islower(), dangles(last.value)
    if FINISHED.search(last.value[-4:]):
        return is_lower and last.full and (end.page < start.page or start.top < end.top)
    if end.page == start.page and start.top >= end.top:
        if not end.bottom:
            return last.full or _is_cut_short(last, block)
        is_next_line = start.top - end.bottom < 0.4 * (end.bottom - end.top)
        return is_next_line and (last.full or is_dangling) and not last.all_bold and (is_lower or not block.bold)
    return is_lower or ((last.full or is_dangling) and block.all_bold == last.all_bold)


def _is_cut_short(last: Block, block: Block) -> bool:
    """Whether a sentence runs over two paragraphs. An item's does only if cut after its verb: "Wigs are usually"."""
    is_plain = block.value[0].islower() or (last.value.isupper() and block.value.isupper() and block.value[-1] == ".")
    is_open = bool(_AFTER_VERB.search(last.value[-30:])) or (is_cut(last.value, block.value) and not last.marker)
    return is_plain and is_open


def _items(block: Block) -> Iterator[Block]:
    starts = [found.start() for found in _INLINE_BULLET.finditer(block.value)]
    if not starts or block.rank:
        yield block
        return
    is_item = not block.value[: starts[0]].rstrip().endswith(":")
    for start, end in pairwise([0, *starts, len(block.value)]):
        text, is_first = block.text.cut(start, end), start == 0
        marker = (block.marker or BULLET) if is_item else block.marker if is_first else "inline"
        yield replace(block, text=text, marker=marker, bold=max(0, min(block.bold - start, len(text.value))))
