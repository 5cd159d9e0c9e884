"""Turning rows into service lines, once their headings are known."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, islice, repeat
from typing import Any

from covertrace.intake import facility
from covertrace.intake.lines import BadRow, Block, Item, Notice
from covertrace.intake.tables.headings import CODE_COLUMNS, ColumnChoices, fields_of
from covertrace.intake.tables.row_codes import PROCEDURE, CodeColumn, RowCodes
from covertrace.intake.transcript import PREFIX
from covertrace.intake.values import ABSENT, as_text, bare_code, keyword
from covertrace.models.attributes.codes import is_facility
from covertrace.schemas.base import InputError

PlacedRow = tuple[str, Iterable[object]]  # Where a row is, and its cells.
StayCodes = set[tuple[str, object]]  # The (claim, code) of each DRG and ICD-10-PCS code that has been read.

_FACILITY_COLUMNS = {"revenue_code": facility.REVENUE, "pcs_code": facility.PCS, "drg": facility.DRG}
_LISTS = ("modifiers", "diagnoses", "facts")
_LINE_FIELDS = ("description", "modifiers", "units", "units_used")  # A DRG or ICD-10-PCS code takes none.
_NUMBERED = re.compile(r"(?<!cpt)\d+$")
_BLOCK = 250


class Columns:
    """Where the fields are in each row. Modifiers, diagnoses and facts may take several columns, and so may codes."""

    def __init__(self, codes: Sequence[CodeColumn], fields: dict[str, list[int]], headings: Sequence[str] = ()) -> None:
        self.codes, self.fields = codes, fields
        used = {at for name, several in fields.items() for at in (several if name in _LISTS else several[:1])}
        used |= {at for column in codes for at in (column.at, column.type_at) if at is not None}
        used |= {at for at, heading in enumerate(headings) if heading.startswith(PREFIX)}
        self._answered = headings.index(f"{PREFIX}code") if f"{PREFIX}code" in headings else None
        self._unread = [heading for at, heading in enumerate(headings) if at not in used and heading.strip()]
        self._line_columns = {at for name in _LINE_FIELDS for at in fields.get(name, ())}
        self._row_codes = None
        if list(codes) != [CodeColumn(codes[0].at, PROCEDURE)]:
            numbered = any(_NUMBERED.search(keyword(headings[each.at])) for each in codes if each.kind == PROCEDURE)
            self._row_codes = RowCodes(codes, numbered=numbered, has_claims="claim" in fields)

    def read(self, rows: Iterable[PlacedRow], stays: StayCodes) -> Iterator[Item]:
        """The lines in some rows, each at least as wide as the headings. `stays` is kept for the whole file."""
        if self._row_codes is None:
            yield from self._blocks(rows)
            return
        lines = (line for row in rows for line in self._split(self._row_codes, row, stays))
        for kind, group in groupby(lines, type):
            run: Iterator[Any] = group
            yield from self._blocks(run) if kind is tuple else run

    def _split(self, row_codes: RowCodes, row: PlacedRow, stays: StayCodes) -> Iterator[PlacedRow | Item]:
        """A row once for each of its codes, led by two new cells: the code, and a suffix for its ids, such as ".2"."""
        where, cells = row[0], tuple(row[1])
        try:
            claim = _present(cells[self.fields["claim"][0]]) if "claim" in self.fields else ""
            answered = self._answered_in(row_codes, cells)
            codes = row_codes.codes_in(cells, claim, stays)
        except InputError as error:
            yield BadRow(where, f"a value {error}")
            return
        if isinstance(codes, str) and not answered:
            yield Notice(where, f"it was passed over: {codes}")
            return
        for number, code in answered or enumerate(codes, 1):
            if number == 1:
                yield where, (code, "", *cells)
            else:
                own = self._line_columns if isinstance(code, str) and is_facility(code) else ()
                yield where, (code, f".{number}", *("" if at in own else cell for at, cell in enumerate(cells)))

    def _answered_in(self, row_codes: RowCodes, cells: Sequence[object]) -> list[tuple[int, object]]:
        """Results repeat a row for each of its codes. Sent again, each copy gives only the code that it was for."""
        if self._answered is None or not (wanted := _present(cells[self._answered]).partition("-")[0]):
            return []
        codes = row_codes.codes_in(cells, "", set())
        numbered = enumerate(() if isinstance(codes, str) else codes, 1)
        return [(number, code) for number, code in numbered if bare_code(as_text(code)).upper().startswith(wanted)][:1]

    def _blocks(self, rows: Iterable[PlacedRow]) -> Iterator[Block | BadRow]:
        rows = iter(rows)
        while run := list(islice(rows, _BLOCK)):
            where, cells = zip(*run, strict=True)
            try:
                yield Block(where, self._by_name(list(zip(*cells, strict=False))), self._unread)
            except InputError as error:
                if len(run) == 1:
                    yield BadRow(where[0], f"a value {error}")
                else:
                    yield from (line for row in run for line in self._blocks([row]))

    def _by_name(self, table: Sequence[Sequence[object]]) -> dict[str, Sequence[object]]:
        if self._row_codes:
            codes, suffixes, *table = table
        else:
            codes, suffixes = table[self.codes[0].at], ()
        named = {name: table[at[0]] for name, at in self.fields.items()} | {"code": codes}
        for name in _LISTS:
            if len(several := self.fields.get(name, ())) > 1:
                named[name] = list(map(_spaced, *(table[at] for at in several)))
        if "claim" in named:
            named["claim_line"] = list(map(_claim_line, named["claim"], named.pop("line", repeat(""))))
        for name in ("claim_line", "request_id"):
            if name in named and any(suffixes):
                named[name] = list(map(_suffixed, named[name], suffixes))
        return named


def _present(cell: object) -> str:
    return "" if (text := (cell if type(cell) is str else as_text(cell)).strip()) in ABSENT else text


def _spaced(*cells: object) -> str:
    return " ".join(map(_present, cells))


def _claim_line(claim: object, line: object) -> str:
    claim, line = _present(claim), _present(line).removesuffix(".0")
    return f"{claim}/{line}" if claim and line and not line.startswith(f"{claim}/") else line or claim


def _suffixed(reference: object, suffix: object) -> str:
    return (text := _present(reference)) and f"{text}{suffix}"


@lru_cache(maxsize=256)
def columns_of(headings: tuple[str, ...], choices: ColumnChoices = ()) -> Columns | None:
    """The columns that some headings name, if one of them holds codes. The most exact name for a field wins."""
    found = fields_of(headings, choices)
    codes = _code_columns(found, headings)
    if not codes:
        return None
    for name, loose in (("service_date", "date"), ("plan", "plan_name"), ("description", "procedure")):
        if several := found.pop(loose, None):
            found.setdefault(name, several)
    if "line" in found and "claim" not in found:
        del found["line"]
    if "claim_line" in found and "claim" in found:
        found["line"] = found.pop("claim_line")
    return Columns(codes, found, headings)


def _code_columns(found: dict[str, list[int]], headings: Sequence[str]) -> list[CodeColumn]:
    """Take the columns of codes, and of their types, out of those found."""
    candidates = {name: found.pop(name) for name in CODE_COLUMNS if name in found}
    if not candidates and "procedure" in found:
        candidates["procedure"] = found.pop("procedure")[:1]
    plain = list(map(keyword, headings))

    def own_type(at: int) -> int | None:
        names = (plain[at] + "type", plain[at].rstrip("0123456789") + "type")
        return next((plain.index(name) for name in names if name in plain), None)

    exact, loose = found.pop("code_type", []), found.pop("type", [])
    owned = {own_type(at) for several in candidates.values() for at in several}
    shared = next((at for at in exact + loose if at not in owned), None)
    codes = []
    for rank, (name, several) in enumerate(candidates.items()):
        for at in several:
            type_at = shared if own_type(at) is None and rank == 0 else own_type(at)
            if rank == 0 or type_at is not None:  # Beside a better column, only a typed one is trusted.
                codes.append(CodeColumn(at, PROCEDURE, type_at, type_at in loose, name == "procedure_code"))
    for name, kind in _FACILITY_COLUMNS.items():
        codes += [CodeColumn(at, kind, own_type(at)) for at in found.pop(name, ())]
    return codes
