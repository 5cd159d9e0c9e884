"""Plain text, and JSON of subsections that are already split."""

import re
from typing import Annotated

import msgspec

from covertrace.models.documents.blocks import BULLET, BULLETS, Block, Row, Source, number_of
from covertrace.models.documents.context import Context, Draft
from covertrace.models.documents.hyphens import Lexicon
from covertrace.models.documents.pages import page_range
from covertrace.models.documents.text import unplaced
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Kind, Scope

_BULLET = re.compile(rf"(?:[-*+o–] |[{BULLETS}])\s*")
_UNDERLINE = re.compile(r"[-=_*]{3,}")
POINTS_PER_SPACE = 5


def read_text(text: str, pages: str | None) -> Source:
    """A form feed starts a page. A blank line, a marker or a line that stops short starts a paragraph."""
    sheets = text.removesuffix("\f").split("\f")
    lexicon = Lexicon(line.strip() for line in text.splitlines())
    widths = sorted(len(line.rstrip()) for line in text.splitlines() if line.strip())
    width = widths[int(0.9 * len(widths))] if widths else 0
    flow: list[Block | Row] = []
    for page in page_range(pages, len(sheets)):
        flow += [_block(lines, page, lexicon) for lines in _paragraphs(sheets[page - 1].expandtabs(4), width)]
    return Source(flow=flow, pages=len(sheets))


def _paragraphs(text: str, width: int) -> list[list[str]]:
    groups: list[list[str]] = []
    before = ""
    for line in map(str.rstrip, text.splitlines()):
        words = line.strip()
        if not unplaced(words).value or _UNDERLINE.fullmatch(words):
            before = ""
            continue
        wrapped = 50 < width < 140 and len(before) + len(words.split()[0]) >= 0.85 * width and not before.isupper()
        if (
            not before
            or _BULLET.match(words)
            or number_of(words)
            or not (wrapped or words[0].islower() or before.endswith("-"))
        ):
            groups.append([])
        groups[-1].append(before := line)
    return groups


def _block(lines: list[str], page: int, lexicon: Lexicon) -> Block:
    stripped = [line.strip() for line in lines]
    value = "".join(
        "".join(lexicon.glue(line, following)) for line, following in zip(stripped, [*stripped[1:], ""], strict=True)
    )
    bullet = _BULLET.match(value)
    return Block(
        text=unplaced(f"{BULLET} {value[bullet.end() :]}" if bullet else value, page),
        indent=POINTS_PER_SPACE * (len(lines[0]) - len(lines[0].lstrip())),
        marker=value[0] if bullet else number_of(value),
    )


class Subsection(msgspec.Struct):
    """One provision, as someone else split it. With no kind, its headings say what it is."""

    text: str
    kind: Kind | None = None
    heading: str | tuple[str, ...] = ()
    page: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 1
    scope: Scope | None = None
    lead_in: str = ""
    within: str | None = None


def read_subsections(data: bytes) -> list[tuple[Subsection, Context]]:
    """Each subsection of a JSON array, with the context that its headings and fields give it."""
    try:
        subsections = msgspec.json.decode(data, type=list[Subsection])
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"the JSON is not a list of subsections: {error}") from error
    return [(each, _context(each)) for each in subsections if unplaced(each.text).value]


def _context(subsection: Subsection) -> Context:
    context = Context()
    for title in (subsection.heading,) if isinstance(subsection.heading, str) else subsection.heading:
        context = context.under(title)
    within = context.within if subsection.within is None else subsection.within
    return msgspec.structs.replace(
        context, scope=subsection.scope or context.scope, lead_in=subsection.lead_in, within=within
    )


def as_draft(subsection: Subsection, context: Context) -> Draft:
    role = context.role if context.forced else subsection.kind or context.role
    return Draft("other" if role == "unknown" else role, unplaced(subsection.text, subsection.page), context)
