"""Answers already paid for, and the questions of exported batches, kept by content."""

from typing import TypeVar

import msgspec

from covertrace.models.home import home, write_whole

Value = TypeVar("Value")
FORMAT = 1


class Store:
    """One small file for each value, so that processes can share the folder and it can be copied between machines."""

    def __init__(self) -> None:
        self._folder = home("llm", str(FORMAT))

    def get(self, key: str, form: type[Value]) -> Value | None:
        """The value, unless it is missing or damaged."""
        try:
            return msgspec.json.decode((self._folder / f"{key}.json").read_bytes(), type=form)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def put(self, key: str, value: object) -> None:
        write_whole(self._folder / f"{key}.json", msgspec.json.encode(value))
