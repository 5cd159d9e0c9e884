"""CSV, with any of the usual separators."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TextIO

from covertrace.intake.lines import BadRow, Item
from covertrace.intake.tables import HEAD_ROWS, NO_HEADING, Layout, find_layout, read_table
from covertrace.schemas.base import InputError

MAX_LINE = 1 << 17
_SEPARATORS = ",\t;|"


def read_delimited(text: TextIO) -> Iterator[Item]:
    """The file's lines, under whichever separator puts codes below a code heading."""
    lines = _lines(text)
    head = list(islice(lines, HEAD_ROWS))
    layouts = [(layout, separator) for separator in _SEPARATORS if (layout := _layout(head, separator))]
    if not layouts:
        raise InputError(NO_HEADING)
    layout, separator = max(layouts, key=lambda found: found[0].merit)
    rows = _rows(chain(head[layout.start :], lines), separator, layout)
    return read_table(rows, layout)


def _lines(text: TextIO) -> Iterator[str]:
    """Each line, but only the start of one past the limit."""
    while line := text.readline(MAX_LINE):
        yield line
        while len(line) == MAX_LINE and not line.endswith("\n"):
            line = text.readline(MAX_LINE)


def _cells(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True))
    return []


def _layout(head: list[str], separator: str) -> Layout | None:
    return find_layout([_cells(line, separator) for line in head])


def _rows(lines: Iterable[str], separator: str, layout: Layout) -> Iterator[tuple[str, list[str]] | BadRow]:
    """Each record, with the line that it starts on. A quote that is never closed costs only its own line."""
    source = _Rereadable(lines)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    number = layout.start + 1
    while True:
        taken = source.taken = []
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            row = None
        if len(taken[0]) >= MAX_LINE:
            yield BadRow(f"line {number}", f"it is longer than {MAX_LINE:,} characters")
            source.return_all_but_first()
        elif row is None or (len(taken) > 1 and not _is_well_quoted(taken, separator)):
            yield BadRow(f"line {number}", "a quotation mark is opened and never closed")
            source.return_all_but_first()
        else:
            yield f"line {number}", row
        number += len(taken)


def _is_well_quoted(record: list[str], separator: str) -> bool:
    with suppress(csv.Error):
        return bool(list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True)))
    return False


class _Rereadable:
    """Lines, of which those just taken can be given back."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.taken: list[str] = []
        self._lines = iter(lines)
        self._returned: list[str] = []

    def __iter__(self) -> "_Rereadable":
        return self

    def __next__(self) -> str:
        line = self._returned.pop() if self._returned else next(self._lines)
        self.taken.append(line)
        return line

    def return_all_but_first(self) -> None:
        self._returned += reversed(self.taken[1:])
        del self.taken[1:]
