"""Finding the service lines in a table as people keep one: titles above, totals below, headings in their own words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import cast

import msgspec

from covertrace.intake.lines import BadRow, Item, Notice
from covertrace.intake.tables.columns import Columns, StayCodes, columns_of
from covertrace.intake.tables.headings import ColumnChoices, missing_from
from covertrace.intake.tables.row_codes import PROCEDURE, CodeColumn
from covertrace.intake.values import bare_code
from covertrace.models.attributes.codes import parse_code
from covertrace.schemas.base import InputError

TextRow = tuple[str, list[str]]  # Where a row is, and its cells.

HEAD_ROWS = 200

_RULE = re.compile(r"[\s:=+`-]*")
_TOTAL = re.compile(r"\s*(?:grand |sub-?)?totals?:?\s*", re.IGNORECASE)
_SHORT_OF_A_CODE = re.compile(r"\s*[A-Za-z]?\d{2,}\S*\s*")


class Layout(msgspec.Struct):
    """How to read a table. `start` is its first row of data, and `codes` counts the codes seen under the headings."""

    columns: Columns
    headings: Sequence[str]
    start: int
    codes: int
    codes_above: int = 0
    choices: ColumnChoices = ()

    @property
    def plausibility(self) -> tuple[bool, bool, int, int]:
        """Of two layouts for one file, as under two separators, the greater is used."""
        return self.codes > 0, bool(self.headings), len(self.columns.fields), self.codes


def no_heading(choices: ColumnChoices = ()) -> str:
    """Why a table cannot be read."""
    if wanted := missing_from((), choices):
        return f"none of the first {HEAD_ROWS} rows has a heading for codes and is headed {' and '.join(wanted)}"
    return f"no column in the first {HEAD_ROWS} rows is headed code, CPT, HCPCS or procedure code"


@lru_cache(maxsize=1 << 15)
def _is_code(text: str) -> bool:
    try:
        parse_code(bare_code(text))
    except InputError:
        return False
    return True


def _has_code(row: Sequence[str], columns: Columns) -> bool:
    for at, kind, _, _, _ in columns.codes:
        if at < len(row) and (_is_code(row[at]) or (kind != PROCEDURE and row[at][:1].isdecimal())):
            return True
    return False


def _count_codes(rows: Iterable[Sequence[str]], columns: Columns) -> int:
    return sum(_has_code(row, columns) for row in rows)


def _as_headings(row: Sequence[str], choices: ColumnChoices) -> Columns | None:
    if any(map(_is_code, row)) or (choices and missing_from(row, choices)):
        return None
    return columns_of(tuple(row), choices)


def find_layout(head: Sequence[Sequence[str]], choices: ColumnChoices) -> Layout | None:
    """The layout that a table's first rows show. A title such as "Procedure codes" gives way to headings below it."""
    best: tuple[int, Columns] | None = None
    for at, row in enumerate(head):
        if best and (_has_code(row, best[1]) or _has_code_and_type(row, best[1])):
            break
        columns = _as_headings(row, choices)
        if columns and (best is None or len(columns.fields) >= len(best[1].fields)):
            best = at, columns
    if best is None:
        return None if missing_from((), choices) else _without_headings(head)
    at, columns = best
    below, above = _count_codes(head[at + 1 :], columns), _count_codes(head[:at], columns)
    return Layout(columns, head[at], at + 1, below, above, choices)


def _has_code_and_type(row: Sequence[str], columns: Columns) -> bool:
    """Whether a row has a number beside a code type. In `DRG,470` and `CPT,170`, the type is no heading."""
    cells = (row[column.at] for column in columns.codes if column.type_at is not None and column.at < len(row))
    return any(cell.strip()[:1].isdecimal() for cell in cells)


def _without_headings(head: Sequence[Sequence[str]]) -> Layout | None:
    """The layout of a table that has no headings, and codes in just one column.

    A table whose headings are merely unknown gets none, since its five-digit values could as well be ZIP codes.
    """
    holding = {at for row in head for at, cell in enumerate(row) if _is_code(cell)}
    if len(holding) != 1:
        return None
    (column,) = holding
    cells = [row[column] if column < len(row) else "" for row in head]
    start = next(at for at, cell in enumerate(cells) if _is_code(cell) or _SHORT_OF_A_CODE.fullmatch(cell))
    if any(sum(1 for cell in row if cell.strip()) > 1 for row in head[:start]):
        return None
    return Layout(Columns([CodeColumn(column, PROCEDURE)], {}), (), start, sum(map(_is_code, cells)))


def read_table(rows: Iterable[TextRow | BadRow], layout: Layout) -> Iterator[Item]:
    """The lines in the rows below the headings."""
    if not layout.headings:
        column = layout.columns.codes[0].at + 1
        yield Notice("the table", f"{no_heading()}, so column {column} was read as codes, and nothing else")
    if layout.codes_above:
        yield Notice("the table", f"codes above the headings were passed over, in {layout.codes_above} of its rows")
    table = _Table(layout)
    for regular, run in groupby(rows, table.is_regular):
        if regular:
            yield from table.columns.read(cast("Iterator[TextRow]", run), table.stays)
        else:
            for row in run:
                yield from [row] if isinstance(row, BadRow) else table.read_irregular(*row)


class _Table:
    """A table's current headings. A later row of headings, as where files were joined, replaces them."""

    def __init__(self, layout: Layout) -> None:
        self.stays: StayCodes = set()
        self._choices = layout.choices
        self._follow(layout.columns, layout.headings)

    def _follow(self, columns: Columns, headings: Sequence[str]) -> None:
        self.columns, self._headings, self._code = columns, headings, columns.codes[0].at
        self._width = len(headings) or self._code + 1

    def is_regular(self, numbered: TextRow | BadRow) -> bool:
        """Whether a row has a cell for each heading, and a code in its place."""
        if type(numbered) is not tuple:
            return False
        row = numbered[1]
        if len(row) != self._width:
            return False
        if _is_code(row[self._code]):
            return not (self._code and _is_total(row))
        return _has_code(row, self.columns) and not _is_total(row)

    def read_irregular(self, where: str, row: list[str]) -> Iterable[Item]:
        row += [""] * (self._width - len(row))
        if not (_has_code(row, self.columns) or _has_code_and_type(row, self.columns)):
            if all(map(_RULE.fullmatch, row)):
                return ()
            if (again := _as_headings(row, self._choices)) and (again.fields or row == self._headings):
                self._follow(again, row)
                return ()
        if _is_total(row):
            return [Notice(where, "a row of totals was passed over")]
        if self._headings and any(cell.strip() for cell in row[self._width :]):
            return self._overflowing(where, row)
        return self.columns.read([(where, row)], self.stays)

    def _overflowing(self, where: str, row: list[str]) -> Iterable[Item]:
        """More cells than headings. A description in the last column takes them: its commas lacked quotes."""
        width = self._width
        if self.columns.fields.get("description") == [width - 1] and not any(map(_is_code, row[width:])):
            return self.columns.read([(where, [*row[: width - 1], ",".join(row[width - 1 :]).rstrip(",")])], self.stays)
        cause = f"it has {len(row)} cells under {width} headings: put quotes around a value with a separator"
        return [BadRow(where, cause)]


def _is_total(row: Sequence[str]) -> bool:
    return _TOTAL.fullmatch(row[0] or next(filter(None, row))) is not None
