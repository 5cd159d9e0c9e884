"""Table rows, turned into headings and entries: a service's words with what the other cells say of it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from covertrace.models.documents.blocks import Block, Cell, Row
from covertrace.models.documents.headers import Column, Holds, columns_of, guess_columns, is_generic, read_header
from covertrace.models.documents.text import Text, join
from covertrace.models.documents.tidy import continues, mended
from covertrace.models.documents.titles import is_subordinate, role_of
from covertrace.models.documents.wording import CONTINUED, DENIES, GRANTS, NOT_COVERED_CELL, pattern
from covertrace.schemas.plans import NoteRole

Stance = Literal["benefit", "exclusion", "prior_auth", "unknown"]
Remark = tuple[NoteRole, Text]

CHART_RANK, GROUP_RANK, ROW_RANK = 4.0, 3.0, 2.0
_TICK = pattern(r"[xy•✓✔√☒■]|yes\b.*|required.*")
_BLANK = pattern(r"[\s–—-]*(?:n/?a|none|no|not applicable|not required)?[\s.–—-]*")
_AS_BEFORE = pattern(r"(?:see|continued from) (?:the )?(?:previous|prior|preceding) page")


class Reading(Struct, kw_only=True):
    """What a row says under some of the plan's options; none means all."""

    stance: Stance
    options: tuple[str, ...] = ()
    notes: list[Remark] = field(default_factory=list)


class Entry(Struct, kw_only=True):
    """A row's own words. `titled` says that the heading before it was the row's first line."""

    blocks: list[Block]
    readings: list[Reading]
    page: int
    titled: bool = False


class Charts:
    """Reads the rows of a flow in order, remembering the header that they stand under."""

    def __init__(self, option: str | None) -> None:
        self.options: dict[str, None] = {}
        self._option = option
        self._header: list[Column] = []
        self._parts: list[Block | Entry] = []

    def read(self, flow: list[Block | Row]) -> list[Block | Entry]:
        for part in flow:
            if isinstance(part, Block):
                self._parts.append(part)
            elif header := read_header(part):
                self._add_header(part, header)
            else:
                self._add_row(part)
        return self._parts

    def _add_header(self, row: Row, header: list[Column]) -> None:
        self._header = header
        self.options |= dict.fromkeys(column.option for column in header if column.option)
        first = row.cells[0]
        if not (is_generic(first.value) or first.spanned or header[0].holds == "code" or self._lists_exclusions):
            self._parts += _heading(first.blocks, CHART_RANK)

    @property
    def _lists_exclusions(self) -> bool:
        return bool(self._header) and role_of(self._header[0].header.value) == "exclusion"

    def _add_row(self, row: Row) -> None:
        columns = columns_of(row, self._header)
        if columns is None:
            self._header, columns = [], guess_columns(row)
        cells: defaultdict[Holds, list[tuple[Cell, Column]]] = defaultdict(list)
        for cell, column in zip(row.cells, columns, strict=True):
            cells[column.holds].append((cell, column))
        if not cells.keys() - {"name", "rest", "code"} and not self._lists_exclusions:
            self._parts += _plain_row(row)
            return
        titles, blocks = _own_words(cells)
        readings = self._readings(cells)
        if not titles and self._carries_on(row, blocks, readings):
            return
        if not titles and _opens_with_title(blocks):
            titles, blocks = _heading(blocks[:1], ROW_RANK if readings[0].notes else GROUP_RANK), blocks[1:]
        self._parts += titles
        if blocks or (titles and readings[0].notes):
            self._parts.append(
                Entry(
                    blocks=blocks, readings=readings, page=row.page, titled=bool(titles) and titles[-1].rank == ROW_RANK
                )
            )
        for cell, column in cells["excluded"]:
            if len(cell.value) > 12 and not NOT_COVERED_CELL.match(cell.value):
                reading = Reading(stance="exclusion", notes=[("column", column.header)])
                self._parts.append(Entry(blocks=cell.blocks, readings=[reading], page=row.page))

    def _carries_on(self, row: Row, blocks: list[Block], readings: list[Reading]) -> bool:
        """Add a row to the one before it, if a page break cut that one in two."""
        recent = [part for part in self._parts[-3:] if isinstance(part, Entry) or not CONTINUED.search(part.value)]
        last = recent[-1] if recent else None
        if not isinstance(last, Entry) or last.page == row.page:
            return False
        if blocks and CONTINUED.search(blocks[0].value):
            blocks = blocks[1:]
        costs = [text.value for role, text in readings[0].notes if role == "cost"]
        unpriced = all(_AS_BEFORE.match(cost) or cost[0].islower() for cost in costs) and not _opens_with_title(blocks)
        stances = [[reading.stance for reading in each] for each in (readings, last.readings)]
        same_list = bool(blocks and blocks[0].marker) and stances[0] == stances[1] == ["exclusion"]
        cut = bool(blocks and last.blocks) and blocks[0].value[0].islower() and continues(last.blocks[-1], blocks[0])
        if not ((unpriced and (costs or not readings[0].notes)) or same_list or cut or not blocks):
            return False
        last.blocks, last.page = last.blocks + blocks, row.page
        for reading, more in zip(last.readings, readings, strict=False):
            reading.notes += [note for note in more.notes if not _AS_BEFORE.match(note[1].value) and not same_list]
        return True

    def _readings(self, cells: defaultdict[Holds, list[tuple[Cell, Column]]]) -> list[Reading]:
        options = list(dict.fromkeys(column.option for _, column in cells["cost"] if column.option))
        chosen = [option for option in options if self._option and names_option(self._option, option)]
        readings = [self._reading(cells, [option]) for option in chosen or options]
        if len({reading.stance for reading in readings}) > 1:
            return [replace(reading, options=(option,)) for reading, option in zip(readings, options, strict=True)]
        return [self._reading(cells, chosen or options)]

    def _reading(self, cells: defaultdict[Holds, list[tuple[Cell, Column]]], options: list[str]) -> Reading:
        def filled(holds: Holds) -> list[tuple[Cell, Column]]:
            return [
                (cell, column)
                for cell, column in cells[holds]
                if column.option in ("", *options) and not _BLANK.fullmatch(cell.value)
            ]

        costs = [cell for cell, _ in filled("cost") + filled("covered") if not _TICK.fullmatch(cell.value)]
        notes: list[Remark] = [("cost", _text(cell)) for cell in costs]
        notes += [("cost", _text(cell)) for cell, _ in filled("outside") if not NOT_COVERED_CELL.match(cell.value)]
        for cell, column in filled("condition") + filled("auth") + filled("rest") * self._lists_exclusions:
            if _TICK.fullmatch(cell.value) or column.holds == "auth":
                notes.append(("column", column.header))
            if not _TICK.fullmatch(cell.value) or len(cell.value) > 10:
                notes.append(
                    (
                        "cost" if NOT_COVERED_CELL.fullmatch(cell.value) and len(cell.value) < 35 else "condition",
                        _text(cell),
                    )
                )
        ticked = [
            column
            for cell, column in filled("excluded")
            if _TICK.fullmatch(cell.value) or NOT_COVERED_CELL.match(cell.value)
        ]
        refused = [column for cell, column in cells["covered"] if cell.value.lower() in ("no", "n")]
        notes += [("column", column.header) for column in ticked + refused + [c for _, c in filled("covered")]]
        stated = costs or [cell for cell, _ in filled("condition") + filled("description")]
        if ticked and filled("covered"):
            return Reading(stance="unknown", notes=notes)
        if (
            self._lists_exclusions
            or ticked
            or refused
            or (stated and all(NOT_COVERED_CELL.match(cell.value) for cell in stated))
        ):
            return Reading(stance="exclusion", notes=notes)
        if cells["excluded"] and filled("condition") and not (costs or cells["covered"] or cells["description"]):
            return Reading(
                stance="exclusion",
                notes=[*notes, *(("column", column.header) for _, column in filled("condition"))][: len(notes) + 1],
            )
        if costs or filled("covered") or (self._header and cells["cost"]):
            return Reading(stance="benefit", notes=notes)
        return Reading(stance="prior_auth" if filled("auth") and len(cells) and not stated else "unknown", notes=notes)


def names_option(asked: str, option: str) -> bool:
    """Whether what a user typed, such as "basic" or "Basic Option", names an option."""
    asked_words, option_words = ({*name.lower().split()} - {"option", "plan"} for name in (asked, option))
    return asked_words == option_words


def _text(cell: Cell) -> Text:
    return join(block.text for block in cell.blocks)


def _heading(blocks: list[Block], rank: float) -> list[Block]:
    return [replace(blocks[0], text=join(block.text for block in blocks), rank=rank)] if blocks else []


def _own_words(cells: defaultdict[Holds, list[tuple[Cell, Column]]]) -> tuple[list[Block], list[Block]]:
    """A row's headings and its body. Of two name cells the first is a group, and a description is a name's body."""
    names = [cell for cell, _ in cells["name"] if cell.blocks]
    described = [block for cell, _ in cells["description"] for block in cell.blocks]
    if codes := [block for cell, _ in cells["code"] for block in cell.blocks]:
        parts = sorted(
            (cell for holds in ("code", "name", "description") for cell, _ in cells[holds]), key=lambda cell: cell.left
        )
        return [], [replace(codes[0], text=join(map(_text, parts)), bold=0, marker="")]
    titles = [title for cell in names[:-1] if not cell.spanned for title in _heading(cell.blocks, GROUP_RANK)]
    if names and described and len(names[-1].value) < 150:
        return titles + _heading(names[-1].blocks, ROW_RANK) * (not names[-1].spanned), described
    return titles, [block for cell in names[-1:] if not cell.spanned for block in cell.blocks] + described


def _opens_with_title(blocks: list[Block]) -> bool:
    if not blocks or not blocks[0].all_bold or blocks[0].marker or blocks[0].text.words > 25:
        return False
    name = blocks[0].value
    return not (
        name.endswith(".")
        or name[0].islower()
        or is_subordinate(name)
        or DENIES.search(name)
        or (GRANTS.search(name) and name.endswith(":"))
    )


def _plain_row(row: Row) -> Iterator[Block]:
    """A row that prices nothing: a term with its text, or just cells to read in order."""
    first, *others = [cell for cell in row.cells if cell.blocks and not cell.spanned] or row.cells[:1]
    is_term = (
        len(others) == 1 and len(first.blocks) == 1 and first.blocks[0].text.words <= 10 and not first.blocks[0].marker
    )
    if is_term and len(others[0].value) > max(40, len(first.value)):
        yield from _heading(first.blocks, ROW_RANK)
        yield from others[0].blocks
    else:
        yield from (
            replace(block, bold=0) for block in mended(block for cell in (first, *others) for block in cell.blocks)
        )
