"""Spreadsheets: XLSX, and the XLS, XLSB and ODS that the same library reads."""

import pickle
import subprocess
import sys
import zipfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from covertrace.intake.lines import Item, Notice
from covertrace.intake.tables.headings import Named
from covertrace.intake.tables.layout import HEAD_ROWS, Numbered, find_layout, no_heading, read_table
from covertrace.intake.transcript import Sheet, Transcript
from covertrace.intake.values import tidy
from covertrace.schemas.base import InputError

MAX_UNPACKED = 512 << 20
# The memory that unpacking may take: this much, and more for each byte unpacked, up to a ceiling.
_LEAST_MEMORY, _MEMORY_PER_BYTE, _MOST_MEMORY = 256 << 20, 24, 3 << 30
_UNPACKER = Path(__file__).with_name("sheets.py")
_USE_CSV = "save it as CSV, which has no limit"


def read_workbook(content: bytes, named: Named, transcript: Transcript | None) -> Iterator[Item]:
    """The lines of every visible sheet with a code heading or, if none has one, of those that are bare lists."""
    memory = min(_LEAST_MEMORY + _MEMORY_PER_BYTE * _unpacked_size(content), _MOST_MEMORY)
    command = [sys.executable, "-P", str(_UNPACKER), str(memory), str(HEAD_ROWS)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdin and process.stdout
        try:
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(content)
            yield from _read_sheets(partial(_receive, process.stdout), named, transcript)
        finally:
            process.kill()


def _damaged(cause: object) -> InputError:
    return InputError(f"it cannot be opened as a workbook ({tidy(str(cause)):.200})")


def _unpacked_size(content: bytes) -> int:
    if not content.startswith(b"PK"):
        return len(content)
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise _damaged(error) from None
    if size > MAX_UNPACKED:
        raise InputError(f"it unpacks to more than {MAX_UNPACKED >> 20} MB: {_USE_CSV}")
    return size


def _receive(pipe: IO[bytes]) -> Any:
    try:
        return pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise InputError(f"its cells take far more memory than a workbook of its size should: {_USE_CSV}") from None


def _read_sheets(receive: Callable[[], Any], named: Named, transcript: Transcript | None) -> Iterator[Item]:
    heads = receive()
    if isinstance(heads, str):
        raise _damaged(heads)
    layouts = {name: find_layout(list(map(_texts, head)), named) for name, head in heads.items()}
    if not any(layouts.values()):
        raise InputError(no_heading(named))
    headed = any(layout and layout.headings for layout in layouts.values())
    for name, head in heads.items():
        layout = layouts[name]
        headings = _where(name, layout.start) if layout and layout.headings else None
        sheet = Sheet(name, len(head[0]) if head else 0, headings)
        rows = _rows(sheet, chain(head, chain.from_iterable(iter(receive, []))), transcript)
        if layout and bool(layout.headings) == headed:
            yield from read_table(islice(rows, layout.start, None), layout)
        else:
            deque(rows, maxlen=0)
            if head:
                yield Notice(f"sheet {name!r}", f"it was passed over: {no_heading(named)}")


def _where(name: str, number: int) -> str:
    return f"sheet {name!r} row {number}"


def _rows(sheet: Sheet, rows: Iterable[list[object]], transcript: Transcript | None) -> Iterator[Numbered]:
    for number, row in enumerate(rows, 1):
        where = _where(sheet.name, number)
        if transcript:
            transcript.rows[where] = sheet, row
        yield where, _texts(row)


def _texts(row: list[object]) -> list[str]:
    return [cell if type(cell) is str else _text(cell) for cell in row]


def _text(cell: object) -> str:
    """A fraction gets six places, so that it cannot be taken for thousands."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:f}"
    return str(cell)
