"""Where caches and local state live."""

import os
from contextlib import suppress
from pathlib import Path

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
    with suppress(FileExistsError):  # To open and close an SQLite file would drop this process's locks on it.
        path.touch(0o600, exist_ok=False)
    path.chmod(0o600)
    return path
