"""A paragraph of a web page or a Word file, which line breaks may cut into several blocks."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from covertrace.models.documents.blocks import BULLET, BULLETS, Block, marker_of, unmarked
from covertrace.models.documents.conventions import DANGLING, FINISHED
from covertrace.models.documents.text import join, unplaced

LONGEST = 5000  # No more is added to a block of so many characters.
STEP = 20  # The indent of each level of a list.
_ROMAN = (("l", 50), ("xl", 40), ("x", 10), ("ix", 9), ("v", 5), ("iv", 4), ("i", 1))


class Span(NamedTuple):
    words: str
    bold: bool = False


BREAK = Span("\n")


def heading_rank(level: int) -> float:
    return 40 - 3 * level


def counted(count: int, form: str) -> str:
    """A list item's number in a form such as "lowerLetter" or "upperRoman", as Word names them."""
    label = ""
    if form.endswith("Letter") and count < 100:
        label = chr(97 + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif form.endswith("Roman") and count < 90:
        for letters, value in _ROMAN:
            label, count = label + letters * (count // value), count % value
    return label.upper() if label and form.startswith("upper") else label or str(count)


def paragraph(spans: list[Span], like: Block) -> Iterator[Block]:
    """The blocks that some words make, in the manner of `like`. A break inside a sentence is only a space."""
    lines: list[list[Span]] = [[]]
    for span in spans:
        if span is BREAK:
            lines.append([])
        else:
            lines[-1].append(span)
    marker, indent, last = like.marker, like.indent, None
    for line in lines:
        if not (block := _block(line, like, marker, indent)):
            continue
        if last and not block.marker and len(last.value) < LONGEST and (like.rank or _goes_on(last, block, len(lines))):
            last.bold = len(last.value) + 1 + block.bold if last.all_bold and block.bold else last.bold
            last.text = join((last.text, block.text))
        else:
            yield from [last] if last else []
            last = block
        marker, indent = "", like.indent + STEP * bool(like.marker)
    yield from [last] if last else []


def _goes_on(last: Block, line: Block, lines: int) -> bool:
    """Whether a line is the rest of a sentence. Several lines that each start with a capital are a list."""
    if FINISHED.search(last.value[-4:]):
        return False
    is_apart = lines > 2 or last.marker or last.all_bold != line.all_bold
    return line.value[0].islower() or bool(DANGLING.search(last.value[-8:])) or not is_apart


def _block(spans: list[Span], like: Block, marker: str, indent: float) -> Block | None:
    words = unplaced("".join(span.words for span in spans)).value
    if not marker and words[:1] and (words[0] in BULLETS or words[:2] in ("- ", "– ")) and len(words) > 1:
        marker, words = BULLET, words[1:]
    if not words:
        return None
    marker = "" if marker == BULLET and marker_of(words) == "✓" else marker
    text = unplaced(f"{marker} {words}")
    opening = list(takewhile(lambda span: span.bold or unmarked(f"{span.words.strip()} A".lstrip()) == "A", spans))
    bold = unplaced(f"{marker} {''.join(span.words for span in opening).lstrip(BULLETS)}").value
    return Block(
        text=text,
        size=like.size,
        indent=indent,
        bold=len(bold) if any(span.bold and span.words.strip() for span in opening) else 0,
        centered=like.centered,
        marker=marker or marker_of(text.value),
        rank=like.rank,
    )
