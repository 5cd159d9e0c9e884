"""Lists saved as CSV or as a workbook, read into the same paragraphs and rows as any other format."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from covertrace.models.documents.blocks import Block, Cell, Row, Source
from covertrace.models.documents.text import unplaced
from covertrace.models.payer.read.codes import is_only_codes
from covertrace.models.payer.read.formatting import as_shown
from covertrace.models.workbooks.sheets import texts, unpacked
from covertrace.schemas.base import InputError

MOST_ROWS, MOST_COLUMNS = 200_000, 60
_SEPARATORS = ",\t;|"
_SHEET_RANK = 100
_TRIED_ROWS = 200
_Row = TypeVar("_Row")


def read_csv(text: str) -> Source:
    """The separator is the one that sets the most codes and headers apart."""

    def rows(separator: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)

    def merit(separator: str) -> int:
        parted = [row for row in islice(rows(separator), _TRIED_ROWS) if len(row) > 1]
        widths = [len(row) for row in parted]
        return sum(any(map(is_only_codes, row)) for row in parted) + max(map(widths.count, widths), default=0)

    try:
        return Source(flow=list(_flow(rows(max(_SEPARATORS, key=merit)), 1)))
    except csv.Error as error:
        raise InputError(f"it cannot be read as CSV ({error})") from None


def read_workbook(data: bytes) -> Source:
    """Each visible sheet is a page, under its name as a heading."""
    with unpacked(data, 1) as book:
        sheets = {name: [texts(row[:MOST_COLUMNS]) for row in _few(sheet.rows)] for name, sheet in book.items()}
    source = Source(flow=[], pages=len(sheets))
    for page, (name, rows) in enumerate(as_shown(data, sheets, source).items(), 1):
        source.flow += [Block(text=unplaced(name.strip() or "Sheet", page), rank=_SHEET_RANK), *_flow(rows, page)]
    return source


def _few(rows: Iterable[_Row]) -> Iterator[_Row]:
    for number, row in enumerate(rows, 1):
        if number > MOST_ROWS:
            raise InputError(f"it has more than {MOST_ROWS:,} rows")
        yield row


def _whole(value: str) -> str:
    """Some exports write the code 27447 as 27447.0."""
    return value[:-2] if value.endswith(".0") and value[:-2].isdecimal() else value


def _flow(rows: Iterable[Sequence[str]], page: int) -> Iterator[Block | Row]:
    """Words alone in their row are a title or a note."""
    for row in _few(rows):
        cells = [unplaced(_whole(value), page) for value in row[:MOST_COLUMNS]]
        filled = [text for text in cells if text.value]
        if len(filled) == 1 and not (is_only_codes(filled[0].value) or filled[0].value.isdecimal()):
            yield Block(text=filled[0], bold=0 if filled[0].value[0] in "*†‡^¹²³⁴⁵⁶⁷⁸⁹" else len(filled[0].value))
        elif filled:
            blocks = ([Block(text=text)] if text.value else [] for text in cells)
            yield Row(cells=[Cell(blocks=each, left=at, right=at + 1) for at, each in enumerate(blocks)], page=page)
