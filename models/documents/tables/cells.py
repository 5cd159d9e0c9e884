"""The cells of one row, sorted into its own words and what is said of them."""

import re
from collections.abc import Iterator
from typing import get_args

from msgspec import Struct, field
from msgspec.structs import replace

from covertrace.models.documents.blocks import BULLET, GROUP_RANK, ROW_RANK, TICKS, Block, Cell, Row
from covertrace.models.documents.elements import Holds, RowCell
from covertrace.models.documents.tables.columns import NAMING, Column, network_in
from covertrace.models.documents.tables.cuts import is_title
from covertrace.models.documents.text import Text, join
from covertrace.schemas.plans import Network

_GRANTING = ("covered", "cost")
_TICKS = ("✓", "☒", "X", "x")
_BLANK = ("", "-", "–", "—", "N/A")
_CODE = re.compile(r"[A-Z]?\d{4}[\dFTU]?")
_ITEM_NUMBER = re.compile(r"(\d{1,3})[.)]?")


class Line(Struct):
    """A row with its columns."""

    row: Row
    columns: list[Column]

    def holding(self, *roles: str) -> list[Cell]:
        return [cell for cell, column in zip(self.row.cells, self.columns, strict=True) if column.role in roles]


class TableRow(Struct, kw_only=True):
    """A row's own words, and the cells beside them. If the first block has a rank, it is the row's title.

    The title of a row that `stands_alone` does not head the rows after it.
    """

    blocks: list[Block]
    cells: list[RowCell] = field(default_factory=list)
    stands_alone: bool = False


class TableHeader(Struct):
    """One that `is_fresh` starts a table with no title of its own, so it ends the titles of the table before."""

    text: Text
    is_fresh: bool


Part = Block | TableRow | TableHeader


def as_title(blocks: list[Block], rank: float) -> list[Block]:
    return [replace(blocks[0], text=join(block.text for block in blocks), rank=rank)] if blocks else []


def read_row(line: Line) -> Iterator[Block | TableRow]:
    """Of two name cells the first is a group's label, and a description is the body of a name."""
    row, columns = line.row, line.columns
    if len(row.cells) == 2 and row.cells[0].value in tuple(TICKS) and not columns[0].header.value:
        yield Block(text=join(cell.text for cell in row.cells), marker=TICKS[0])
        return
    is_headed = len(columns) > 2 and any(column.header.value for column in columns)
    is_lists = not columns[-1].header.value and sum(cell.value.startswith(BULLET) for cell in row.cells) > 1
    if is_lists or (all(column.role in ("name", "other") for column in columns) and not is_headed):
        yield from _plain_row(row)
        return
    if _CODE.fullmatch(row.cells[0].value):
        columns = [replace(columns[0], role="code"), *columns[1:]]
    cells = [each for cell, column in zip(row.cells, columns, strict=True) for each in _cells(cell, column)]
    holding = Line(row, columns).holding
    if any(cell.blocks for cell in holding("code")):
        own = [cell for cell in holding(*NAMING) if cell.blocks and not cell.spanned]
        yield TableRow(blocks=[Block(text=join(cell.text for cell in own))] if own else [], cells=cells)
        return
    *groups, name = [cell for cell in holding("name") if cell.blocks] or [Cell(blocks=[], left=0, right=0)]
    for group in (group for group in groups if not group.spanned):
        is_short = len(group.value) < 100
        yield from as_title(group.blocks if is_short else group.blocks[:1], GROUP_RANK)
        yield from () if is_short else (replace(block, in_table=True, bold=0) for block in group.blocks[1:])
    blocks = [] if name.spanned else name.blocks
    described = [block for cell in holding("description") for block in cell.blocks]
    if described and blocks and len(name.value) < 150:
        yield TableRow(blocks=as_title(blocks, ROW_RANK) + described, cells=cells, stands_alone=True)
    elif blocks and _opens_with_title(blocks, is_priced=bool(cells)):
        yield TableRow(blocks=as_title(blocks[:1], ROW_RANK) + blocks[1:] + described, cells=cells)
    else:
        yield TableRow(blocks=blocks + described, cells=cells)


def _opens_with_title(blocks: list[Block], is_priced: bool) -> bool:
    """Bold words that lead a list, or are one of several bold names at one cost, are no title."""
    first, *rest = blocks
    return is_title(first) and not (rest and (first.value.endswith(":") or (is_priced and all(map(is_title, rest)))))


def _cells(cell: Cell, column: Column) -> Iterator[RowCell]:
    """A cell, or its parts where it has one for each network under labels such as "Out-of-network:"."""
    if column.role == "name" or column.role == "code" or column.role == "description":
        return
    parts: list[tuple[Network | None, list[Text]]] = []
    for block in cell.blocks:
        label, colon, _ = block.value[:50].partition(":")
        is_label = colon and column.role == "cost" and not column.network and len(label.split()) <= 4
        network = network_in(label) if is_label else None
        if not parts or (network and network != parts[-1][0]):
            parts.append((network or column.network, []))
        parts[-1][1].append(block.text)
    is_marked = column.role == "cost" and cell.value in tuple(TICKS)
    # A tick or a cross under a network or an option says whether that one covers the service.
    holds = "covered" if is_marked and (column.network or column.option) else column.role
    for network, texts in parts:
        yield RowCell(text=join(texts), header=column.header, holds=holds, network=network, option=column.option)


def _plain_row(row: Row) -> Iterator[Block | TableRow]:
    """A row with no column of a known kind: a numbered item, a code, a term with its text, or cells in order."""
    cells = [cell for cell in row.cells if cell.blocks and not cell.spanned]
    if len(cells) == 2 and (number := _ITEM_NUMBER.fullmatch(cells[0].value)):
        first, *rest = cells[1].blocks
        yield replace(first, text=join((cells[0].text, first.text)), marker=f"{number[1]}.", bold=0, indent=-20)
        yield from rest
    elif len(cells) > 1 and _CODE.fullmatch(cells[0].value):
        yield TableRow(blocks=[Block(text=join(cell.text for cell in cells))])
    elif len(cells) == 2 and len(cells[1].value) > max(40, len(cells[0].value)) and _is_term(*cells):
        yield TableRow(blocks=as_title(cells[0].blocks, ROW_RANK) + cells[1].blocks, stands_alone=True)
    elif len(cells) == 2 and not cells[0].blocks[0].marker and any(map(str.isdigit, cells[1].value[:12])):
        yield TableRow(blocks=cells[0].blocks, cells=[RowCell(text=cells[1].text)])
    else:
        is_alone = len(cells) == 1
        yield from (replace(block, bold=block.bold * is_alone) for cell in cells for block in cell.blocks)


def _is_term(term: Cell, text: Cell) -> bool:
    return term.text.words <= 12 and not term.blocks[0].marker and (term.blocks[0].all_bold or text.value.endswith("."))


def unsettled(lines: list[Line]) -> Iterator[Text]:
    """The names of the rows that have only a picture for a value, or nothing where others are ticked as covered.

    A table with no column that could grant a service, such as a chart of exclusions, has none.
    """
    ticked = {id(line.columns) for line in lines for cell in line.holding(*_GRANTING) if cell.value in _TICKS}
    for line in lines:
        names = [cell for cell in line.holding(*NAMING) if cell.blocks]
        is_blank = id(line.columns) in ticked and all(cell.value in _BLANK for cell in line.holding(*get_args(Holds)))
        marks = line.holding(*_GRANTING, "not_covered") if line.holding(*_GRANTING) else []
        is_pictured = any(cell.pictured and not cell.blocks for cell in marks)
        if names and (is_pictured or (is_blank and not is_title(names[-1].blocks[0]))):
            yield names[-1].text
