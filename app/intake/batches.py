"""Gathering any reader's lines into batches, and keeping what is said of them in its place."""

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
        self._of_the_file: set[Notice] = set()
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
        """Leave a line out. Only its first fault is told."""
        self.bad.setdefault(at, BadRow(self.where[at], message))

    def announce(self, at: int, message: str) -> None:
        """Say something of the file, which holds even if the line that shows it is left out."""
        self._before[at].append(notice := Notice(self.where[at], message))
        self._of_the_file.add(notice)

    def note(self, at: int, message: str) -> None:
        self._after[at].append(Notice(self.where[at], message))

    def with_remarks(self, made: list[T]) -> list[T | BadRow | Notice]:
        """What was made of each line, with bad rows in place of some and notices between them."""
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
        """What came of each line, with the notes on it, and without what was said of the file as a whole."""
        outcomes: list[Outcome] = []
        for row in self.with_remarks(list(map(Outcome, self.where, made))):
            if isinstance(row, Outcome):
                outcomes.append(row)
            elif isinstance(row, BadRow):
                outcomes.append(Outcome(row.where, None, f"not read: {row.message}"))
            elif row not in self._of_the_file:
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
