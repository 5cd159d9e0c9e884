"""A command's file of service lines."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from covertrace.cli.output import say
from covertrace.intake.files import BadRow, read_requests
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request

_MOST_NOTICES = 50


class Lines:
    """The file's good requests, as they are read. Bad rows and notices are reported on standard error.

    The first request is read at once, so that a file which cannot be used fails before any slow work starts.
    """

    def __init__(self, path: Path, plan_id: str) -> None:
        self.path = path
        self.good = self.bad = self._notices = 0
        rest = self._read(plan_id)
        self._requests = chain(list(islice(rest, 1)), rest)

    def __iter__(self) -> Iterator[Request]:
        return self._requests

    def _read(self, plan_id: str) -> Iterator[Request]:
        for row in read_requests(self.path, plan_id):
            if isinstance(row, Request):
                self.good += 1
                yield row
            elif isinstance(row, BadRow):
                self.bad += 1
                say(f"{self.path}, {row.where}: {row.message}")
            else:
                self._notices += 1
                if self._notices <= _MOST_NOTICES:
                    say(f"{self.path}, {row.where}: note: {row.message}")

    def finish(self) -> None:
        """End the command with a failure if any row was left out."""
        if self._notices > _MOST_NOTICES:
            say(f"{self.path}: {self._notices - _MOST_NOTICES:,} more notes are not shown")
        if self.bad:
            raise InputError(f"{self.bad:,} of {self.good + self.bad:,} lines in {self.path} could not be read")
