"""A document's file: its bytes, within limits, and its name in whatever is wrong with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from covertrace.schemas.base import InputError

LARGEST_PDF = 200 * 2**20
LARGEST_OTHER = 30 * 2**20


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Name the file in whatever is wrong with it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def file_bytes(path: Path) -> bytes:
    limit = LARGEST_PDF if path.suffix.lower() in (".pdf", ".docx") else LARGEST_OTHER
    size = path.stat().st_size
    if not path.is_file():
        raise InputError("not a file")
    if size > limit:
        raise InputError(f"the file is larger than {limit // 2**20} MB")
    if not size:
        raise InputError("the file is empty")
    return path.read_bytes()
