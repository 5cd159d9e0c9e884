"""Check boxes and fields in a line of text, read as the person who filled them in meant them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from covertrace.models.documents.blocks import Block, Row, Source, blocks_of, marker_of
from covertrace.models.documents.text import Text, join

_ANSWER = r"\b(not covered|covered|excluded|included|yes|no)\b"
_BOX = re.compile("[☐☒]")
_TICK_LAST = re.compile(r"(?:• )?(\w[^✓✗☐☒.]{2,80}?):? ([✓✗])")
_UNFILLED = re.compile(r"«\w[\w .-]{0,40}»")  # How Word shows a field that was never filled in.
_BOX_FIRST = re.compile(rf"[☐☒] ?{_ANSWER}(?:[ ,;/]*[☐☒] ?{_ANSWER}){{1,5}}(?! ?[☐☒])", re.IGNORECASE)
_BOX_LAST = re.compile(rf"{_ANSWER} ?[☐☒](?:[ ,;/]*{_ANSWER} ?[☐☒]){{1,5}}", re.IGNORECASE)
_TICKED = {_BOX_FIRST: re.compile(rf"(?i)☒ ?{_ANSWER}"), _BOX_LAST: re.compile(rf"(?i){_ANSWER} ?☒")}


def read_boxes(source: Source) -> None:
    """Keep only the ticked answer of a choice, such as "☐ Yes ☒ No". Make any other box or tick an item's marker."""
    flow: list[Block | Row] = []
    for part in source.flow:
        if _UNFILLED.search(part.value):
            source.unsettled.append(join(block.text for block in blocks_of([part])))
        if isinstance(part, Block) and not part.rank and (ticked := _TICK_LAST.fullmatch(part.value)):
            text = join((part.text.cut(*ticked.span(2)), part.text.cut(*ticked.span(1))))
            flow.append(replace(part, text=text, marker=marker_of(text.value), bold=0))
        elif not _BOX.search(part.value):
            flow.append(part)
        elif isinstance(part, Block):
            flow += _items(_chosen(part, part.text, source))
        else:
            name = next(cell.text for cell in part.cells if cell.blocks)
            for cell in part.cells:
                if _BOX_FIRST.search(cell.value) or _BOX_LAST.search(cell.value):
                    cell.blocks[:] = [_chosen(replace(cell.blocks[0], text=cell.text), name, source)]
            flow.append(part)
    source.flow = flow


def _chosen(block: Block, subject: Text, source: Source) -> Block:
    """A choice with no tick, or with several, leaves its subject unsettled."""
    for choice, ticked in _TICKED.items():
        if found := choice.search(block.value):
            answers = list(ticked.finditer(block.value, *found.span()))
            if len(answers) != 1:
                source.unsettled.append(subject)
                return replace(block, rank=None)
            cut = block.text.cut
            text = join((cut(0, found.start()), cut(*answers[0].span(1)), cut(found.end())))
            return replace(block, text=text, marker=block.marker if found.start() else "")
    return block


def _items(block: Block) -> Iterator[Block]:
    """One item for each box of a line, with the box in front."""
    boxes, cut = [found.start() for found in _BOX.finditer(block.value)], block.text.cut
    is_list = bool(boxes) and not (_BOX_FIRST.search(block.value) or _BOX_LAST.search(block.value))
    if is_list and boxes[0] > 0 and boxes[-1] == len(block.value) - 1:
        texts = [join((cut(box, box + 1), cut(before + 1, box))) for before, box in pairwise([-1, *boxes])]
    elif is_list and (boxes[0] == 0 or block.value[: boxes[0]].rstrip().endswith(":")):
        texts = [cut(start, end) for start, end in pairwise([0, *boxes, len(block.value)]) if start < end]
    else:
        texts = [block.text]
    for text in texts:
        yield block if text == block.text else replace(block, text=text, marker=marker_of(text.value), bold=0)
