"""One file, in any format, read into provisions."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from covertrace.models.clauses.openers import in_context
from covertrace.models.clauses.overrides import Mark, Overrides
from covertrace.models.clauses.provisions import drawn, provisions_of
from covertrace.models.clauses.splitting import Piece, split
from covertrace.models.clauses.subsections import read_subsections
from covertrace.models.clauses.typed import Typed
from covertrace.models.documents.layout import Element, Layout, read_layout
from covertrace.models.documents.options import names_option
from covertrace.models.documents.pages import OnPage
from covertrace.schemas.plans import Diagnostic, Note, Provision

if TYPE_CHECKING:
    from covertrace.models.clauses.model import ClauseModel

_AS_A_BENEFIT = "Covered Services"


class Contents(Struct, kw_only=True):
    """What one file holds."""

    title: str = ""
    pages: int
    provisions: list[Provision]
    options: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    unread: tuple[Note, ...] = ()


def read_document(
    name: str,
    data: bytes,
    model: "ClauseModel",
    pages: str | None,
    option: str | None,
    corrections: str,
    on_page: OnPage | None,
) -> Contents:
    is_split = PurePath(name).suffix.lower() == ".json" and pages is None
    layout, marks = read_subsections(data) if is_split else (read_layout(name, data, pages, on_page), {})
    return contents_of(layout, model, option, corrections, marks)


def contents_of(
    layout: Layout,
    model: "ClauseModel",
    option: str | None = None,
    corrections: str = "",
    stated: Mapping[int, Mark] | None = None,
) -> Contents:
    """`stated` holds the marks that the file itself gives to some elements."""
    overrides = Overrides(corrections, layout.pages)
    if option:
        layout = replace(layout, elements=[_for_option(element, option) for element in layout.elements])
    pieces = split(layout.elements)
    marks = [
        overrides.mark(_headings(piece), piece.text.boxes[0].page, (stated or {}).get(piece.element, Mark()))
        for piece in pieces
    ]
    provisions = [
        replace(each, options=()) if option else each
        for each in provisions_of(layout, type_pieces(pieces, marks, model, apart=bool(stated)))
        if not (option and each.options) or any(names_option(option, name) for name in each.options)
    ]
    return Contents(
        title=layout.title,
        pages=layout.pages,
        provisions=provisions,
        options=layout.options,
        diagnostics=(*layout.diagnostics, *_unused(overrides)),
        unread=tuple(
            Note(role="sentence", text=text.value, page=text.boxes[0].page, boxes=drawn(text)) for text in layout.unread
        ),
    )


def type_pieces(pieces: Sequence[Piece], marks: Sequence[Mark], model: "ClauseModel", *, apart: bool) -> list[Typed]:
    """The model reads a section that is marked as benefits under a heading that says so.

    `apart` says that the pieces come without the headings that stood between them.
    """
    shown = [
        replace(piece, heading=(_AS_A_BENEFIT, *piece.heading[-1:])) if mark.kind == "benefit" else piece
        for piece, mark in zip(pieces, marks, strict=True)
    ]
    shown, places = in_context(shown) if apart else (shown, list(range(len(shown))))
    wanted = {at for at, mark in zip(places, marks, strict=True) if mark.kind in ("benefit", "exclusion", "prior_auth")}
    readings = model.read(shown, wanted)
    return [
        Typed(piece, *readings[at]).marked(*mark) if any(mark) else Typed(piece, *readings[at])
        for piece, at, mark in zip(pieces, places, marks, strict=True)
    ]


def _headings(piece: Piece) -> tuple[str, ...]:
    return (*piece.heading, piece.text.value) if piece.form in ("heading", "row") else piece.heading


def _for_option(element: Element, option: str) -> Element:
    cells = tuple(cell for cell in element.cells if not cell.option or names_option(option, cell.option))
    return replace(element, cells=cells or element.cells)


def _unused(overrides: Overrides) -> Iterator[Diagnostic]:
    for heading in overrides.unused.values():
        yield Diagnostic(code="OVERRIDE_UNUSED", message=f"No heading reads {heading!r}, so its override did nothing.")
