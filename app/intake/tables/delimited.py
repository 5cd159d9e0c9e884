"""CSV, with any of the usual separators."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TextIO

from covertrace.intake.lines import BadRow, Item
from covertrace.intake.tables.headings import ColumnChoices
from covertrace.intake.tables.layout import HEAD_ROWS, Layout, TextRow, find_layout, no_heading, read_table
from covertrace.intake.transcript import Sheet, Transcript
from covertrace.schemas.base import InputError

MAX_LINE = 100_000  # Below the csv module's own limit for a field.
MAX_RECORD_LINES = 200
_SEPARATORS = ",\t;|"


def read_delimited(text: TextIO, choices: ColumnChoices, transcript: Transcript | None) -> Iterator[Item]:
    """The file's lines, under whichever separator puts codes below a code heading."""
    lines = _lines(text)
    head = list(islice(lines, HEAD_ROWS))
    tables = {separator: [_cells(line, separator) for line in head] for separator in _SEPARATORS}
    layouts = [(layout, separator) for separator, rows in tables.items() if (layout := find_layout(rows, choices))]
    if not layouts:
        raise InputError(no_heading(choices))
    layout, separator = max(layouts, key=lambda found: found[0].plausibility)
    rows = _rows(chain(head[layout.start :], lines), separator, layout)
    if transcript:
        width = len(layout.headings) or max(map(len, tables[separator]))
        sheet = Sheet("", width, f"line {layout.start}" if layout.headings else None, separator)
        for number, cells in enumerate(tables[separator][: layout.start], 1):
            transcript.rows[f"line {number}"] = sheet, cells
        rows = _transcribed(rows, sheet, transcript)
    return read_table(rows, layout)


class _Unsplit(BadRow, frozen=True):
    """A line that cannot be split into cells, with as much of it as was read."""

    line: str


def _transcribed(
    rows: Iterator[TextRow | _Unsplit], sheet: Sheet, transcript: Transcript
) -> Iterator[TextRow | _Unsplit]:
    for row in rows:
        if isinstance(row, _Unsplit):
            transcript.rows[row.where] = sheet, row.line.rstrip("\n").split(sheet.separator)
        else:
            transcript.rows[row[0]] = sheet, tuple(row[1])
        yield row


def _lines(text: TextIO) -> Iterator[str]:
    """Each line, but only the start of one past the limit."""
    while line := text.readline(MAX_LINE):
        yield line
        while len(line) == MAX_LINE and not line.endswith("\n"):
            line = text.readline(MAX_LINE)


def _cells(line: str, separator: str) -> list[str]:
    """A line's cells. The last keeps the line end if a quote is still open there."""
    return next(csv.reader([line.rstrip("\n") + "\n"], delimiter=separator, skipinitialspace=True))


def _rows(lines: Iterator[str], separator: str, layout: Layout) -> Iterator[TextRow | _Unsplit]:
    """Each record, with the line that it starts on. A quote that is never closed costs only its own line."""
    ahead: deque[str] = deque()
    number = layout.start
    while line := ahead.popleft() if ahead else next(lines, ""):
        number += 1
        where = f"line {number}"
        if len(line) >= MAX_LINE:
            yield _Unsplit(where, f"it is longer than {MAX_LINE:,} characters", line)
        elif '"' not in line:
            yield where, line.rstrip("\n").split(separator)
        elif not (row := _cells(line, separator))[-1].endswith("\n"):
            yield where, row
        else:
            ahead.extend(islice(lines, MAX_RECORD_LINES - len(ahead)))
            row, further = _long_record(chain([line], ahead), separator)
            yield (where, row) if row else _Unsplit(where, "a quotation mark is opened and never closed", line)
            for _ in range(further):
                number += 1
                ahead.popleft()


def _long_record(lines: Iterable[str], separator: str) -> tuple[list[str], int]:
    """A record with line breaks inside quotes, and how many further lines it takes; nothing if it is ill formed."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num - 1
    except csv.Error:
        return [], 0
