"""Plain text, read into paragraphs and table rows."""

import re
from itertools import pairwise

from covertrace.models.documents.blocks import BULLET, BULLETS, Block, Row, Source, marker_of
from covertrace.models.documents.formats.hyphens import Lexicon
from covertrace.models.documents.formats.tables import POINTS_PER_SPACE, typed_row
from covertrace.models.documents.formats.typed_columns import RULE, in_reading_order
from covertrace.models.documents.pages import page_range
from covertrace.models.documents.text import unplaced

_BULLET = re.compile(rf"(?:[-*+o–] |[{BULLETS}])\s*")
_PAGE_NUMBER = re.compile(r"^[ -]*(?:Page \d+(?: of \d+)?|\d{1,3})[\s-]*\Z", re.MULTILINE)
_QUOTED = re.compile(r"^(?:> )+(?=[A-Za-z])", re.MULTILINE)


def read_text(text: str, pages: str | None) -> Source:
    """A form feed starts a page. A blank line, a marker or a line that stops short starts a paragraph."""
    sheets = text.removesuffix("\f").split("\f")
    lexicon = Lexicon(line.strip() for line in text.splitlines())
    widths = sorted(len(line.rstrip()) for line in text.splitlines() if line.strip())
    width = widths[int(0.9 * len(widths))] if widths else 0
    flow: list[Block | Row] = []
    for page in page_range(pages, len(sheets)):
        sheet = _PAGE_NUMBER.sub("", sheets[page - 1]) if sheets[1:] else sheets[0]
        for lines in _paragraphs(_QUOTED.sub("", sheet), width):
            flow.append((None if lines[1:] else typed_row(lines[0], page)) or _block(lines, page, lexicon))
    return Source(flow=flow, pages=len(sheets))


def _paragraphs(text: str, width: int) -> list[list[str]]:
    groups: list[list[str]] = []
    before = ""
    for line in map(str.rstrip, in_reading_order(text)):
        words = line.strip()
        if not unplaced(words).value or RULE.fullmatch(words):
            before = ""
            continue
        wrapped = 50 < width < 140 and len(before) + len(words.split()[0]) >= 0.85 * width and not before.isupper()
        is_rest = before.endswith(("-", " is", " are", " not")) or words[0].islower()
        is_item = _BULLET.match(words) or marker_of(unplaced(words[:20]).value) or typed_row(line)
        if not before or is_item or not (wrapped or is_rest):
            groups.append([])
        groups[-1].append(before := line)
    return groups


def _block(lines: list[str], page: int, lexicon: Lexicon) -> Block:
    first, stripped = lines[0].expandtabs(4), [line.strip() for line in lines]
    value = "".join("".join(lexicon.glue(*pair)) for pair in pairwise([*stripped, ""]))
    bullet = _BULLET.match(value)
    text = unplaced(f"{BULLET} {value[bullet.end() :]}" if bullet else value, page)
    indent = POINTS_PER_SPACE * (len(first) - len(first.lstrip()))
    return Block(text=text, indent=indent, marker=value[0] if bullet else marker_of(text.value))
