"""A paragraph of a web page or a Word file, which line breaks may cut into several blocks."""

from itertools import groupby, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from covertrace.models.documents.blocks import BULLET, BULLETS, Block, marker_of, unmarked
from covertrace.models.documents.conventions import FINISHED, ROMAN, is_cut
from covertrace.models.documents.text import unplaced

STEP = 20  # The indent of each level of a list.


class Span(NamedTuple):
    words: str
    bold: bool = False


BREAK = Span("\n")


def heading_rank(level: int) -> float:
    return 40 - 3 * level


def number(words: str, default: int = 0) -> int:
    return int(words) if words.isdecimal() and len(words) < 8 else default


def counted(count: int, form: str) -> str:
    """A list item's number in a form such as "lowerLetter" or "upperRoman", as Word names them."""
    label = ""
    if form.endswith("Letter") and count < 100:
        label = chr(97 + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif form.endswith("Roman") and count < len(ROMAN):
        label = ROMAN[count]
    return label.upper() if label and form.startswith("upper") else label or str(count)


def paragraph(spans: list[Span], like: Block) -> list[Block]:
    """The blocks that some words make, in the manner of `like`. A break inside a sentence is only a space."""
    lines = [list(line) for is_break, line in groupby(spans, key=lambda span: span is BREAK) if not is_break]
    blocks: list[Block] = []
    for line in lines:
        if not (block := _block(line, after(like, bool(blocks)))):
            continue
        if blocks and blocks[-1].takes(block) and (like.rank or _goes_on(blocks[-1], block, len(lines))):
            blocks[-1] = blocks[-1].extended(block)
        else:
            blocks.append(block)
    return blocks


def after(like: Block, is_begun: bool) -> Block:
    """Once a list item's marker is used, the rest of the item stands under its words."""
    return replace(like, marker="", indent=like.indent + STEP) if like.marker and is_begun else like


def _goes_on(last: Block, line: Block, lines: int) -> bool:
    """Whether a line is the rest of a sentence. Several lines that each start with a capital are a list."""
    if FINISHED.search(last.value[-4:]):
        return False
    is_apart = lines > 2 or last.marker or last.all_bold != line.all_bold
    return is_cut(last.value, line.value) or line.value[0].islower() or not is_apart


def _block(spans: list[Span], like: Block) -> Block | None:
    marker, words = like.marker, unplaced("".join(span.words for span in spans)).value
    if not marker and words[:1] and (words[0] in BULLETS or words[:2] in ("- ", "– ")) and len(words) > 1:
        marker, words = BULLET, words[1:]
    if not words:
        return None
    marker = "" if marker == BULLET and marker_of(words) == "✓" else marker
    text = unplaced(f"{marker} {words}")
    opening = list(takewhile(lambda span: span.bold or unmarked(f"{span.words.strip()} A".lstrip()) == "A", spans))
    bold = unplaced(f"{marker} {''.join(span.words for span in opening).lstrip(BULLETS)}").value
    has_bold = any(span.bold and span.words.strip() for span in opening)
    return replace(like, text=text, bold=len(bold) if has_bold else 0, marker=marker or marker_of(text.value))
