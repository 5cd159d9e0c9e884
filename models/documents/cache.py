"""Documents that have been read, kept on disk by their content and the reader's own code."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import msgspec

from covertrace.models.home import home, write_whole
from covertrace.schemas import plans
from covertrace.schemas.base import digest

MOST_ENTRIES = 200
T = TypeVar("T")


def remembered(key: object, kind: type[T], make: Callable[[], T]) -> T:
    """What `make` gave for this key before, or else what it gives now. A cache that fails only costs time."""
    name = f"{digest(key, _reader_version(), bool(shutil.which('tesseract')))}.msgpack"
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode((home("documents") / name).read_bytes(), type=kind)
    value = make()
    with suppress(OSError):
        write_whole(home("documents") / name, msgspec.msgpack.encode(value))
        for old in sorted(home("documents").iterdir(), key=os.path.getmtime)[:-MOST_ENTRIES]:
            old.unlink()
    return value


@cache
def _reader_version() -> str:
    here = Path(__file__).parent
    sources = [*sorted(here.rglob("*.py")), *sorted((here.parent / "clauses").glob("*.py")), Path(plans.__file__)]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest() + version("pypdfium2")
