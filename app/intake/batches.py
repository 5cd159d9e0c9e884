"""Gathering any reader's lines into batches, with each bad row and notice kept at its place among them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

from covertrace.intake.lines import BadRow, Block, Item, Notice
from covertrace.intake.transcript import Outcome
from covertrace.schemas.requests import Request

T = TypeVar("T")
BATCH = 1000


class Batch:
    """Lines as columns of one length. A line that the reader could not use keeps its place, and has no values."""

    def __init__(self, items: list[Item], size: int) -> None:
        self.where: list[str] = []
        self.columns: dict[str, list[object]] = defaultdict(lambda: [None] * size, code=[None] * size)
        self.unread: dict[str, None] = {}
        self.bad: dict[int, BadRow] = {}
        self._file_notices: set[Notice] = set()
        self._before: dict[int, list[Notice]] = defaultdict(list)
        self._after: dict[int, list[Notice]] = defaultdict(list)
        for item in items:
            self._add(item)

    def _add(self, item: Item) -> None:
        start = len(self.where)
        if isinstance(item, Block):
            self.where += item.where
            self.unread |= dict.fromkeys(item.unread)
            span = slice(start, len(self.where))
            for name, column in item.columns.items():
                self.columns[name][span] = column
        elif isinstance(item, BadRow):
            self.where.append(item.where)
            self.bad[start] = BadRow(item.where, item.message)
        else:
            self._before[start].append(item)

    def refuse(self, at: int, message: str) -> None:
        """Leave a line out. Only its first fault is reported."""
        self.bad.setdefault(at, BadRow(self.where[at], message))

    def announce(self, at: int, message: str) -> None:
        """Add a notice about the whole file. It is reported even if the line at `at` is refused."""
        self._before[at].append(notice := Notice(self.where[at], message))
        self._file_notices.add(notice)

    def note(self, at: int, message: str) -> None:
        """Add a notice about one line. It is dropped if the line is refused."""
        self._after[at].append(Notice(self.where[at], message))

    def with_remarks(self, made: list[T]) -> list[T | BadRow | Notice]:
        """`made` has an item for each line. Put bad rows in place of the refused ones, and notices between them."""
        rows: list[T | BadRow | Notice] = []
        done = 0
        for at in sorted({*self._before, *self.bad, *self._after}):
            rows += made[done:at]
            rows += self._before[at]
            rows += [self.bad[at]] if at in self.bad else [*made[at : at + 1], *self._after[at]]
            done = at + 1
        rows += made[done:]
        return rows

    def outcomes(self, made: list[Request]) -> list[Outcome]:
        """Each line's request or fault, with its own notices, for a results file."""
        outcomes: list[Outcome] = []
        for row in self.with_remarks(list(map(Outcome, self.where, made))):
            if isinstance(row, Outcome):
                outcomes.append(row)
            elif isinstance(row, BadRow):
                outcomes.append(Outcome(row.where, None, f"not read: {row.message}"))
            elif row not in self._file_notices:
                if outcomes and (last := outcomes[-1]).where == row.where:
                    outcomes[-1] = last._replace(note="; ".join(filter(None, (last.note, row.message))))
                else:
                    outcomes.append(Outcome(row.where, None, row.message))
        return outcomes


def batches(items: Iterable[Item]) -> Iterator[Batch]:
    gathered: list[Item] = []
    size = 0
    for item in items:
        gathered.append(item)
        size += len(item.where) if isinstance(item, Block) else isinstance(item, BadRow)
        if size >= BATCH or len(gathered) >= 10 * BATCH:
            yield Batch(gathered, size)
            gathered, size = [], 0
    if gathered:
        yield Batch(gathered, size)
