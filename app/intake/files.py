"""Reading a file of service lines. Its content tells the format, whatever its name."""

import re
from collections.abc import Collection, Iterable, Iterator
from io import BufferedReader
from pathlib import Path
from typing import TypedDict, Unpack, cast

from covertrace.intake.lines import BadRow, Item, Notice
from covertrace.intake.requests import Row, requests_from
from covertrace.intake.tables.headings import ColumnChoices, column_choices
from covertrace.intake.transcript import Transcript
from covertrace.models.text_files import open_text
from covertrace.schemas.base import InputError

__all__ = ["BadRow", "Notice", "ReadOptions", "read_requests", "read_stream"]

MAX_WORKBOOK = 256 << 20
_HEAD = 4096
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_X12 = re.compile(r"(?:^|[\r\n])\s*(?:ISA[^A-Za-z0-9 ]\d\d[^A-Za-z0-9]|ST\*\d{3}\*|GS\*[A-Z]{2}\*)")
_JSON = re.compile(r'\{\s*["}]|\[\s*[]{"\d]')
_UNSUPPORTED = {
    r"%PDF": "it is a PDF, not a list of service lines",
    r"\x1f[^\x00-\x7f]": "it is compressed: unpack it first",
    r"<[?!a-zA-Z]": "it is XML or HTML: save a table as CSV or XLSX, and FHIR as JSON",
    r"(?:```|//).*\s+[{\[]": "its JSON comes after a comment or a code fence: remove that line",
}


class ReadOptions(TypedDict, total=False):
    """How to read a file, beyond what it shows itself.

    `plans` are the other plans that its lines may name. `columns` are choices such as "code=Svc". A `transcript` is
    filled as the file is read.
    """

    plans: Collection[str]
    columns: Iterable[str]
    transcript: Transcript | None


def read_requests(path: Path, plan_id: str, **options: Unpack[ReadOptions]) -> Iterator[Row]:
    """A request or a bad row for each service line, in order, with notices. A bad file raises InputError."""
    try:
        with path.open("rb") as stream:
            yield from read_stream(stream, plan_id, **options)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_stream(stream: BufferedReader, plan_id: str, **options: Unpack[ReadOptions]) -> Iterator[Row]:
    """The same for bytes that need not be in a file. It is an error for them to hold no service line."""
    transcript = options.get("transcript")
    items = _items(stream, column_choices(options.get("columns", ())), transcript)
    rows, cause = requests_from(items, plan_id, plans=options.get("plans", ()), transcript=transcript), ""
    for row in rows:
        yield row
        if not isinstance(row, Notice):
            yield from rows
            return
        cause = cause or f" ({row.where}: {row.message})"
    raise InputError(f"it holds no service line with a CPT or HCPCS code{cause}")


def _items(stream: BufferedReader, choices: ColumnChoices, transcript: Transcript | None) -> Iterator[Item]:
    """Each reader is imported only when its format is met."""
    if stream.peek().startswith(_WORKBOOKS):
        from covertrace.intake.tables.workbooks import read_workbook

        if len(content := stream.read(MAX_WORKBOOK + 1)) > MAX_WORKBOOK:
            raise InputError(f"a workbook may have {MAX_WORKBOOK >> 20} MB: save it as CSV, which has no limit")
        return read_workbook(content, choices, transcript)
    text = open_text(stream)
    head = cast("BufferedReader", text.buffer).peek()[:_HEAD].decode(text.encoding, "replace").lstrip(" \t\r\n")
    if not head:
        raise InputError("it is empty")
    for start, cause in _UNSUPPORTED.items():
        if re.match(start, head):
            raise InputError(cause)
    if _JSON.match(head):
        from covertrace.intake.records import read_json

        return read_json(text, choices)
    if _X12.search(head):
        from covertrace.intake.x12.transactions import read_x12

        return read_x12(text)
    from covertrace.intake.tables.delimited import read_delimited

    return read_delimited(text, choices, transcript)
