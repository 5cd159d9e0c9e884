"""The rows of a flow, gathered into tables under their headers."""

from collections import Counter
from itertools import chain

from msgspec import Struct, field
from msgspec.structs import replace

from covertrace.models.documents.blocks import LABEL_RANK, ROW_RANK, TABLE_RANK, Block, Cell, Row, Source, blocks_of
from covertrace.models.documents.conventions import CONTINUED, DIVISION, DOTS, key_of
from covertrace.models.documents.tables.cells import Line, Part, TableHeader, TableRow, as_title, read_row, unsettled
from covertrace.models.documents.tables.columns import Column, columns_of, guess_columns, is_generic, read_header, under
from covertrace.models.documents.tables.cuts import is_title, parted, rejoin
from covertrace.models.documents.text import Text, join

LONGEST_INTERRUPTION = 25  # With more blocks between them, two rows are in different tables.
Look = tuple[float, bool, bool, bool]


class _Table(Struct):
    """`said` holds the words of its header's cells, and `size` is that of its largest type.

    A label in the type of the `caption`, the block above the header, is that one's equal and no part of the table.
    """

    columns: list[Column] = field(default_factory=list)
    said: set[str] = field(default_factory=set)
    size: float = 0
    page: int = 0
    caption: Block | None = None


def read_tables(source: Source) -> tuple[list[Part], list[Text]]:
    """The flow with its tables read, and the words that were left out because they only repeat on a new page."""
    tables = _Tables()
    for part in map(_with_leader_as_wall, source.flow):
        tables.add(part)
    source.unsettled += unsettled([line for line in tables.read if isinstance(line, Line)])
    parts = (read_row(each) if isinstance(each, Line) else [each] for each in tables.read)
    return _labelled(list(chain.from_iterable(parts))), tables.repeats


def _with_leader_as_wall(part: Block | Row) -> Block | Row:
    """A line whose dots lead from a name to a value is a table row."""
    if isinstance(part, Row) or not (dots := DOTS.search(part.value)):
        return part
    name, value = part.text.cut(0, dots.start()), part.text.cut(dots.end())
    sides = (0, name), (1000, value)
    cells = [Cell(blocks=[replace(part, text=text, bold=0)], left=left, right=left + 1000) for left, text in sides]
    return Row(cells=cells, page=part.page) if name.value and value.value else part


class _Tables:
    def __init__(self) -> None:
        self.read: list[Block | TableHeader | Line] = []
        self.repeats: list[Text] = []
        self._table = _Table()
        self._between: list[Block] = []  # The blocks since the last row.
        self._last: Line | None = None
        self._in_header = False

    def add(self, part: Block | Row) -> None:
        if isinstance(part, Block):
            self.read.append(part)
            self._between.append(part)
            return
        between, in_header = self._between, self._in_header and len(self._between) < 3 and part.page == self._table.page
        is_far = len(between) > LONGEST_INTERRUPTION or part.page > self._table.page + 1 or any(b.rank for b in between)
        if is_far:
            self._table, self._last = _Table(), None
        is_first = not self._table.columns and part.page > self._table.page
        columns = read_header(part, opens_table=bool(between) or in_header or is_first)
        is_header = bool(columns and not self._is_answer(part, columns))
        if columns and is_header:
            self._add_header(part, columns, in_header)
        else:
            self._add_row(part)
        self._table.page, self._between, self._in_header = part.page, [], is_header

    def _is_answer(self, row: Row, columns: list[Column]) -> bool:
        """Whether a row only looks like a header: "Dental services | Not covered", or a cost with no name beside it."""
        if row.header or len(row.cells) != len(self._table.columns):
            return False
        if not row.cells[0].value and not self._in_header and not any(block.bold for block in blocks_of([row])):
            return not any(key_of(cell.value) in self._table.said for cell in row.cells[1:] if cell.value)
        if not any(column.role in ("covered", "not_covered") for column in columns[1:]):
            return False
        is_set_apart = self._between and all(block.all_bold for cell in row.cells for block in cell.blocks)
        is_repeat = key_of(self._table.columns[0].header.value) == key_of(row.cells[0].value)
        return not (is_set_apart or is_repeat)

    def _add_header(self, row: Row, columns: list[Column], is_second: bool) -> None:
        cells = [cell for cell in row.cells if cell.blocks and not cell.spanned]
        is_known = any(key_of(cell.value) in self._table.said for cell in cells)
        above = [block for block in self._between if block.page == row.page and not CONTINUED.search(block.value)]
        if is_second or (is_known and not above):
            self._go_on()
        else:
            self._table, self._last = _Table(caption=self._between[-1] if self._between else None), None
        table, first = self._table, row.cells[0]
        table.columns = [under(column, table.columns) for column in columns] if is_second else columns
        table.size = max([table.size, *(block.size for cell in cells for block in cell.blocks)])
        is_named = columns[0].role == "name" and not (is_generic(first.value) or first.spanned)
        if is_named:
            self._add_title(as_title(cells.pop(0).blocks, TABLE_RANK)[0])
        self.repeats += [cell.text for cell in cells if key_of(cell.value) in table.said]
        if new := [cell.text for cell in cells if key_of(cell.value) not in table.said]:
            self.read.append(TableHeader(join(new), not (is_named or is_second) and new[0] == first.text))
        table.said |= {key_of(cell.value) for cell in cells}

    def _add_title(self, title: Block) -> None:
        """A header's first cell may be a title, which is given once however many pages repeat it."""
        name = f"title {key_of(title.value)}"
        if name in self._table.said:
            self.repeats.append(title.text)
        else:
            self.read.append(title)
            self._table.said = {said for said in self._table.said if not said.startswith("title ")} | {name}
            self._last = None

    def _add_row(self, row: Row) -> None:
        columns = columns_of(row, self._table.columns)
        if columns is None:
            if self._table.columns and self._between:
                self._table, self._last = _Table(), None
            columns = guess_columns(row)
        last = self._last
        self._go_on()
        is_turned = last and last.row.page < row.page and len(row.cells) <= len(last.row.cells) + 1
        if last and is_turned and self.read[-1] is last and rejoin(last.row, row, columns, self.repeats):
            last.row.page = row.page
            return
        for each in parted(row, columns):
            self._last = Line(each, columns)
            self.read.append(self._last)

    def _go_on(self) -> None:
        """The table goes on, so the blocks since its last row stand inside it."""
        between, table = self._between, self._table
        if table.page and all(CONTINUED.search(block.value) and block.text.words < 25 for block in between):
            self.repeats += [block.text for block in between]
            del self.read[len(self.read) - len(between) :]
            return
        for block in between if table.page else ():
            block.in_table = True
            is_label = is_title(block) or (block.value.isupper() and block.text.words < 10)
            is_label = is_label and not (table.caption and _look(block) == _look(table.caption))
            if is_label and table.columns and block.size < table.size + 0.5 and not DIVISION.match(block.value):
                block.rank = LABEL_RANK


def _look(block: Block) -> Look:
    return block.size, block.all_bold, block.value.isupper(), block.centered


def _labelled(parts: list[Part]) -> list[Part]:
    """Give cells with no name to the words above them, and rank each label by what it heads."""
    whole: list[Part] = []
    for part in parts:
        last = whole[-1] if whole else None
        is_bare_title = isinstance(part, TableRow) and len(part.blocks) == 1 and part.blocks[0].rank and not part.cells
        if not isinstance(part, TableRow) or (part.blocks and not is_bare_title):
            whole.append(part)
        elif part.blocks:
            whole.append(replace(part.blocks[0], rank=LABEL_RANK))
        elif isinstance(last, TableRow):
            last.cells += [cell for cell in part.cells if cell not in last.cells]
        elif part.cells and isinstance(last, Block) and (last.rank or 0) <= TABLE_RANK:
            blocks = as_title([last], ROW_RANK) if is_title(last) and not last.rank else [last]
            whole[-1] = TableRow(blocks=blocks, cells=part.cells)
        elif part.cells:
            whole.append(TableRow(blocks=[Block(text=part.cells[0].text)], cells=part.cells[1:]))
    _rank_labels(whole)
    return whole


def _rank_labels(parts: list[Part]) -> None:
    """A label encloses later titles if it is centred or in capitals, or if it stands straight over a title.

    One that does so is still a title like the next, if they look alike and most labels of that look do not.
    """
    firsts = [part.blocks[0] if isinstance(part, TableRow) else part for part in parts]
    labels = [
        (label, below if label is part and isinstance(below, Block) and below.rank else None)
        for part, label, below in zip(parts, firsts, [*firsts[1:], None], strict=False)
        if isinstance(label, Block) and label.rank == LABEL_RANK
    ]
    votes: Counter[Look] = Counter()
    for label, title in labels:
        votes[_look(label)] += 1 if title else -1
    for label, title in labels:
        encloses = title and (_look(title) != _look(label) or votes[_look(label)] >= 0)
        if not (encloses or label.centered or label.value.isupper()):
            label.rank = ROW_RANK
