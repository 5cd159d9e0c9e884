"""Results in the user's own file: its every row and column, and then ours."""

import csv
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from io import BufferedReader, BytesIO, TextIOWrapper
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, BinaryIO, Literal

from covertrace.intake.files import read_stream
from covertrace.intake.transcript import PREFIX, Outcome, Transcript
from covertrace.models.claims.whole_claims import Settled, read_together
from covertrace.models.home import private
from covertrace.results.columns import OF_THE_REQUEST, Columns
from covertrace.results.rows import Rows, SheetRow
from covertrace.schemas.answers import Answer
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request
from covertrace.spreadsheet import cell

if TYPE_CHECKING:
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

Form = Literal["csv", "xlsx"]

MAX_SHEET_ROWS, MAX_SHEET_COLUMNS = 1 << 20, 1 << 14
_COLUMNS: Columns = {"plan_id": lambda answer: answer.request.plan_id, "request_id": OF_THE_REQUEST["request_id"]}
_NEGATIVE = re.compile(r"-[\d.,]*")
_FIGURES, _FIGURE = (f"{PREFIX}page", f"{PREFIX}confidence"), re.compile(r"[1-9][0-9]{0,5}|[01]\.[0-9]{2}")
_NARROWEST, _WIDEST = 12, 40  # In a narrower column, Excel shows a date as ########.
_MOST_FROZEN = 10
_NOT_IN_A_SHEET_NAME = re.compile(r"[][:*?/\\']")
_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


def results_file(
    content: bytes,
    plan_id: str,
    find: Callable[[Request], Answer | str | None],
    form: Form,
    *,
    plans: Collection[str] = (),
    columns: Iterable[str] = (),
    more: Columns | None = None,
    settled: Settled | None = None,
) -> bytes:
    """The results of a file that was sent earlier, which is read again as it was then.

    `find` is called once for each of its requests, in order, and gives the answer if there is one yet, or the
    reason why the request was not sent. `more` adds columns after ours. `settled` is `read_together`'s.
    """
    transcript = Transcript()
    rows = read_stream(BufferedReader(BytesIO(content)), plan_id, plans=plans, columns=columns, transcript=transcript)
    given = [find(row) for row in rows if isinstance(row, Request)]
    reasons = iter(given)
    transcript.outcomes = deque(
        Outcome(each.where, None, f"not sent: {reason}")
        if each.request and isinstance(reason := next(reasons), str)
        else each
        for each in transcript.outcomes
    )
    found = [answer for answer in given if not isinstance(answer, str)]
    together = read_together(filter(None, found), settled)
    write_results(transcript, (answer and next(together) for answer in found), target := BytesIO(), form, more)
    return target.getvalue()


def form_of(path: Path, source: Path | None = None) -> Form:
    """The form that a name asks for. Results never replace the file that they come from."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"{path}: the name of a results file must end in .csv or .xlsx")
    if source and path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{path} is the file being read: give the results another name")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}")
    return "xlsx" if path.suffix.lower() == ".xlsx" else "csv"


def save_results(transcript: Transcript, answers: Iterable[Answer | None], path: Path) -> None:
    """The file appears whole or not at all."""
    try:
        with TemporaryDirectory(prefix=".covertrace-", dir=path.parent) as folder:
            with (draft := private(Path(folder, path.name))).open("wb") as target:
                write_results(transcript, answers, target, form_of(path))
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def write_results(
    transcript: Transcript, answers: Iterable[Answer | None], target: BinaryIO, form: Form, more: Columns | None = None
) -> None:
    """Write results as the answers come: one for each request of the file that is being read into the transcript."""
    rows = Rows(transcript, {**_COLUMNS, **(more or {})}).with_answers(answers)
    (_write_xlsx if form == "xlsx" else _write_csv)(rows, target)


def _write_csv(rows: Iterable[SheetRow], target: BinaryIO) -> None:
    """It keeps the file's separator, and opens with the mark by which Excel knows UTF-8."""
    text = TextIOWrapper(target, encoding="utf-8-sig", errors="replace", newline="")
    try:
        for sheet, run in groupby(rows, lambda row: row[0]):
            csv.writer(text, delimiter=sheet.separator).writerows(map(_as_csv, cells) for _, cells in run)
    finally:
        text.detach()


@lru_cache(maxsize=1 << 14, typed=True)
def _as_csv(value: object) -> str:
    if isinstance(value, str):
        return value if _NEGATIVE.fullmatch(value) else cell(value)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _write_xlsx(rows: Iterable[SheetRow], target: BinaryIO) -> None:
    """Text is written as text, never as a formula or a link. A workbook's numbers and dates keep their types."""
    from xlsxwriter import Workbook

    with Workbook(target, {"constant_memory": True}) as book:
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _FORMATS.items()}
        bold = book.add_format({"bold": True})
        for number, (sheet, run) in enumerate(groupby(rows, lambda row: row[0]), 1):
            name = _NOT_IN_A_SHEET_NAME.sub("_", sheet.name)[:31] or "Results"
            taken = {each.name.lower() for each in book.worksheets()}
            page = book.add_worksheet(f"{name[:24]} {number}" if name.lower() in taken else name)
            headed, figures = False, []
            for at, (_, cells) in enumerate(run):
                if at >= MAX_SHEET_ROWS or len(cells) > MAX_SHEET_COLUMNS:
                    raise InputError("the results have more rows or columns than a sheet can hold: ask for CSV")
                if not headed and f"{PREFIX}indication" in cells:
                    headed, figures = True, [column for column, name in enumerate(cells) if name in _FIGURES]
                    _lay_out(page, at, cells, bold)
                for column, value in enumerate(cells):
                    if not isinstance(value, str):
                        page.write(at, column, value, formats.get(type(value)))
                    elif column in figures and _FIGURE.fullmatch(value):
                        page.write_number(at, column, float(value))
                    elif value:
                        page.write_string(at, column, value)


def _lay_out(page: "Worksheet", at: int, headings: Sequence[object], bold: "Format") -> None:
    """Make a sheet fit to work in: its headings stay in view, and each has room and a filter."""
    page.set_row(at, None, bold)
    page.autofilter(at, 0, MAX_SHEET_ROWS - 1, len(headings) - 1)
    if at < _MOST_FROZEN:
        page.freeze_panes(at + 1, 0)
    for column, name in enumerate(headings):
        page.set_column(column, column, min(max(len(str(name)) + 4, _NARROWEST), _WIDEST))
