"""A file in, its layout out: headings, paragraphs, list items and table rows, with no opinion on what they mean."""

from collections.abc import Iterator
from itertools import count
from pathlib import PurePath
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from covertrace.models.documents.blocks import Block, Row
from covertrace.models.documents.charts import (
    _AS_BEFORE,
    CHART_RANK,
    GROUP_RANK,
    ROW_RANK,
    Entry,
    _heading,
    _opens_with_title,
    _own_words,
    _plain_row,
    _under,
)
from covertrace.models.documents.document import _source, _title
from covertrace.models.documents.footnotes import Legends
from covertrace.models.documents.headers import Column, columns_of, guess_columns, is_generic, read_header
from covertrace.models.documents.languages import drop_spanish
from covertrace.models.documents.lists import Item, nest
from covertrace.models.documents.options import option_in
from covertrace.models.documents.outline import Section, outline
from covertrace.models.documents.pages import OnPage
from covertrace.models.documents.readings import Cells
from covertrace.models.documents.strays import without_strays
from covertrace.models.documents.text import Text, join
from covertrace.models.documents.tidy import mended, with_stars_as_bullets, without_contents
from covertrace.models.documents.wording import CONTINUED
from covertrace.schemas.plans import Diagnostic

Form = Literal["heading", "paragraph", "item", "row"]
Holds = Literal["cost", "limit", "authorization", "covered", "not_covered", "other"]
Network = Literal["in_network", "out_of_network"]


class RowCell(Struct, kw_only=True):
    """A cell beside a row's name, with what its column's header says of it."""

    text: Text
    header: Text = Text()
    holds: Holds = "other"
    network: Network | None = None
    option: str = ""


class Element(Struct, kw_only=True):
    """A heading, a paragraph, a list item or a table row."""

    form: Form
    text: Text
    heading: tuple[str, ...] = ()
    parent: int | None = None
    row: int | None = None
    cells: tuple[RowCell, ...] = ()
    footnotes: tuple[Text, ...] = ()
    options: tuple[str, ...] = ()
    amends: bool = False


class Layout(Struct, kw_only=True):
    """One file, as a person sees it."""

    title: str = ""
    pages: int = 1
    elements: list[Element] = field(default_factory=list)
    options: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    printed_pages: dict[int, str] = field(default_factory=dict)
    unread: list[Text] = field(default_factory=list)


class _Entry(Entry, kw_only=True):
    cells: list[RowCell] = field(default_factory=list)
    is_header: bool = False


_HOLDS: dict[str, Holds] = {
    "cost": "cost",
    "outside": "cost",
    "condition": "limit",
    "auth": "authorization",
    "covered": "covered",
    "excluded": "not_covered",
    "rest": "other",
}


def read_layout(name: str, data: bytes, pages: str | None = None, on_page: OnPage | None = None) -> Layout:
    source = _source(PurePath(name).suffix.lower(), data, pages, on_page)
    layout = Layout(title=_title(source), pages=source.pages)
    drop_spanish(source)
    source.flow = with_stars_as_bullets(without_contents(source.flow))
    legends = Legends.take_from(source)
    _add_section(without_strays(outline(_tables(source.flow))), (), layout.elements, count())
    layout.options = tuple(dict.fromkeys(c.option for each in layout.elements for c in each.cells if c.option))
    for each in layout.elements:
        marked = " ".join((*each.heading[-1:], each.text.value, *(cell.text.value for cell in each.cells)))
        each.footnotes = tuple(legends.explain(marked, each.text.boxes[-1].page))
        named = [title for title in each.heading if layout.options and option_in(title) in layout.options]
        own = tuple(option for option in layout.options if named and option in named[-1])
        each.options = own if len(own) == 1 else ()
    layout.diagnostics = tuple(source.diagnostics)
    return layout


def _tables(flow: list[Block | Row]) -> list[Block | Entry]:
    parts: list[Block | Entry] = []
    header: list[Column] = []
    said, after_header = "", False
    for row in flow:
        if isinstance(row, Block):
            parts.append(row)
        elif found := read_header(row):
            header, after_header = [_under(column, header) for column in found] if after_header else found, True
            cells = [cell for cell in row.cells if not cell.spanned]
            if not (is_generic(row.cells[0].value) or row.cells[0].spanned or header[0].holds == "code"):
                parts += _heading(cells.pop(0).blocks, CHART_RANK)
            blocks = _heading([block for cell in cells for block in cell.blocks], 0)
            if blocks and blocks[0].value != said:
                said = blocks[0].value
                parts.append(_Entry(blocks=blocks, readings=[], page=row.page, is_header=True))
            continue
        else:
            columns = columns_of(row, header)
            if columns is None:
                header, columns = [], guess_columns(row)
            _add_row(row, columns, parts)
        after_header = False
    return parts


def _add_row(row: Row, columns: list[Column], parts: list[Block | Entry]) -> None:
    pairs = list(zip(row.cells, columns, strict=True))
    if all(column.holds in ("name", "rest", "code") for column in columns):
        parts += _plain_row(row)
        return
    titles, blocks = _own_words(Cells(pairs, False))
    cells = [_cell(cell.text, column) for cell, column in pairs if cell.blocks and column.holds in _HOLDS]
    recent = [part for part in parts[-3:] if isinstance(part, Entry) or not CONTINUED.search(part.value)]
    last = recent[-1] if recent else None
    if not titles and isinstance(last, _Entry) and not last.is_header and last.page != row.page:
        own = blocks[1:] if blocks and CONTINUED.search(blocks[0].value) else blocks
        unpriced = all(_AS_BEFORE.match(cell.text.value) or cell.text.value[0].islower() for cell in cells)
        if not own or own[0].value[0].islower() or (unpriced and not _opens_with_title(own)):
            last.blocks, last.page = mended(last.blocks + own), row.page
            last.cells += [cell for cell in cells if not _AS_BEFORE.match(cell.text.value)]
            return
    if not titles and _opens_with_title(blocks) and (blocks[1:] or not cells):
        titles, blocks = _heading(blocks[:1], ROW_RANK if cells or blocks[1:] else GROUP_RANK), blocks[1:]
    if not blocks and cells:
        blocks, cells = [Block(text=cells[0].text)], cells[1:]
    parts += titles
    if blocks:
        parts.append(_Entry(blocks=blocks, readings=[], page=row.page, cells=cells))


def _cell(text: Text, column: Column) -> RowCell:
    inside: Network | None = "in_network" if "network" in column.header.value.lower() else None
    network: Network | None = "out_of_network" if column.holds == "outside" else inside
    return RowCell(text=text, header=column.header, holds=_HOLDS[column.holds], network=network, option=column.option)


def _add_section(section: Section, path: tuple[str, ...], elements: list[Element], rows: Iterator[int]) -> None:
    if section.opening.value:
        elements.append(Element(form="heading", text=section.opening, heading=path))
    path = (*path, section.title) if section.title else path
    for part in section.body():
        if not isinstance(part, _Entry):
            _add_items(part, Element(form="paragraph", text=Text(), heading=path), elements)  # type: ignore[arg-type]
            continue
        text, first = join(block.text for block in part.blocks), len(elements)
        if part.is_header:
            elements.append(Element(form="heading", text=text, heading=path))
        elif len(part.blocks) == 1 and text.words <= 40 and part.cells:
            elements.append(Element(form="row", text=text, heading=path, row=next(rows)))
        else:
            _add_items(nest(part.blocks), Element(form="row", text=text, heading=path, row=next(rows)), elements)
        elements[first].cells = tuple(part.cells)
    for inner in section.sections:
        _add_section(inner, path, elements, rows)


def _add_items(items: list[Item], like: Element, elements: list[Element]) -> None:
    for item in items:
        elements.append(replace(like, form="item" if item.is_listed else "paragraph", text=item.block.text))
        _add_items(item.children, replace(like, parent=len(elements) - 1), elements)
