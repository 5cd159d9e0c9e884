"""A command's file of service lines."""

from collections.abc import Iterator
from pathlib import Path

from covertrace.cli.output import say
from covertrace.intake.files import BadRow, read_requests
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request


class Lines:
    """The file's good requests, as they are read. Each bad row is reported on standard error."""

    def __init__(self, path: Path, plan_id: str) -> None:
        self.path = path
        self.good = 0
        self.bad = 0
        self._rows = read_requests(path, plan_id)

    def __iter__(self) -> Iterator[Request]:
        for row in self._rows:
            if isinstance(row, BadRow):
                self.bad += 1
                say(f"{self.path}, {row.where}: {row.message}")
            else:
                self.good += 1
                yield row

    def finish(self) -> None:
        """End the command with a failure if any row was left out."""
        if self.bad:
            raise InputError(f"{self.bad} of {self.good + self.bad} service lines in {self.path} could not be read")
