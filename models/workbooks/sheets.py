"""A workbook's visible sheets, as another process unpacks them."""

import pickle
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from covertrace.schemas.base import InputError

MAX_UNPACKED = 512 << 20
# The memory that unpacking may take: this much, and more for each byte unpacked, up to a ceiling.
_LEAST_MEMORY, _MEMORY_PER_BYTE, _MOST_MEMORY = 256 << 20, 24, 3 << 30
_UNPACKER = Path(__file__).with_name("unpacker.py")
_USE_CSV = "save it as CSV, which has no limit"


class Unpacked(NamedTuple):
    """A sheet's first rows, and all of its rows. One sheet's `rows` must be used up before the next one's."""

    head: list[list[object]]
    rows: Iterator[list[object]]


class Sheets(dict[str, Unpacked]):
    """Each visible sheet, by its name. `hidden` names those that the user has hidden."""

    def __init__(self, visible: dict[str, Unpacked], hidden: list[str]) -> None:
        super().__init__(visible)
        self.hidden = hidden


@contextmanager
def unpacked(content: bytes, head_rows: int) -> Iterator[Sheets]:
    memory = min(_LEAST_MEMORY + _MEMORY_PER_BYTE * _unpacked_size(content), _MOST_MEMORY)
    command = [sys.executable, "-P", str(_UNPACKER), str(memory), str(head_rows)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdin and process.stdout
        try:
            with suppress(BrokenPipeError), process.stdin:
                process.stdin.write(content)
            opening = _receive(process.stdout)
            if isinstance(opening, str):
                raise _damaged(opening)
            heads, hidden = opening
            visible = {name: Unpacked(head, chain(head, _further(process.stdout))) for name, head in heads.items()}
            yield Sheets(visible, hidden)
        finally:
            process.kill()


def texts(row: list[object]) -> list[str]:
    return [cell if type(cell) is str else _text(cell) for cell in row]


def _text(cell: object) -> str:
    """A fraction gets six places, so that it cannot be taken for thousands."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:f}"
    return str(cell)


def _damaged(cause: object) -> InputError:
    return InputError(f"it cannot be opened as a workbook ({' '.join(str(cause).split())!a:.200})")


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


def _further(pipe: IO[bytes]) -> Iterator[list[object]]:
    while rows := _receive(pipe):
        yield from rows
