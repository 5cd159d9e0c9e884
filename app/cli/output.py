"""Records to standard output; progress and messages to standard error."""

import csv
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from covertrace.spreadsheet import cell

if TYPE_CHECKING:
    from rich.progress import Progress
    from rich.text import Text

Row = Mapping[str, Any]
Columns = Mapping[str, Callable[[Row], "str | Text"]]


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the records.")]
OutputOption = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write the file's rows, with their answers, as CSV or XLSX."),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="FIELD=HEADING", help="The column that holds a field, as in code=Svc. Repeat it."),
]


def say(message: str) -> None:
    """Tell the user something, apart from the records."""
    typer.echo(message, err=True)


def progress() -> "Progress":
    """Progress bars that vanish when done, and draw nothing unless standard error is a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, disable=not sys.stderr.isatty()
    )


def print_records(rows: Iterable[Row], form: Format, table: Columns, sheet: Columns | None = None) -> None:
    """Print whole rows as JSON lines, or the columns of `table`. CSV takes the columns of `sheet` where given."""
    if form is Format.jsonl:
        for row in rows:
            sys.stdout.buffer.write(msgspec.json.encode(row) + b"\n")
    elif form is Format.csv:
        columns = sheet or table
        headings = [name.lower().replace(" ", "_") for name in columns]
        print_csv(headings, ([str(value(row)) for value in columns.values()] for row in rows))
    else:
        _print_table(rows, table)
    sys.stdout.flush()


def print_csv(headings: Sequence[str], rows: Iterable[Iterable[str]]) -> None:
    _encode_as("utf-8")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(headings)
    writer.writerows(map(cell, row) for row in rows)
    sys.stdout.flush()


def _encode_as(encoding: str | None) -> None:
    """Plans have characters that the locale's encoding may lack."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors="replace")


def _print_table(rows: Iterable[Row], columns: Columns) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in columns), box=box.HORIZONTALS, show_lines=True)
    for row in rows:
        table.add_row(*(value(row) for value in columns.values()))
    _encode_as(None)
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 140).print(table)


def names(values: Sequence[str]) -> str:
    """A list, as one cell."""
    return ", ".join(values)
