"""Where caches and local state live, and writing files there."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import user_data_path


def home(*parts: str) -> Path:
    """A folder under COVERTRACE_HOME that only this user can read, made if it is missing."""
    root = Path(os.environ.get("COVERTRACE_HOME") or user_data_path("covertrace"))
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = root.joinpath(*parts)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def private(path: Path) -> Path:
    """A file that only this user can read, as one that holds requests' text must be. It is made if it is missing."""
    with suppress(FileExistsError):  # An existing file is not opened: closing it would drop SQLite's locks on it.
        path.touch(0o600, exist_ok=False)
    path.chmod(0o600)
    return path


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that another process sees the old content or the new, and never a part."""
    with NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False) as partial:
        partial.write(content)
    Path(partial.name).replace(path)
