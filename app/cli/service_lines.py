"""A command's file of service lines: reading it, and reporting its answers and faults."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from covertrace.cli.output import Format, progress, say
from covertrace.intake.files import BadRow, read_requests
from covertrace.intake.requests import UNROUTED, Row
from covertrace.intake.transcript import Transcript
from covertrace.models.claims.whole_claims import read_together
from covertrace.results.files import form_of, save_results
from covertrace.schemas.base import InputError
from covertrace.schemas.requests import Request

if TYPE_CHECKING:
    from covertrace.schemas.answers import Answer

_MOST_NOTICES = 50


class ServiceLines:
    """The file's good requests, as they are read. Bad rows and notices are reported on standard error.

    The first request is read at once, so that a file which cannot be used fails before any slow work starts.
    """

    def __init__(
        self,
        path: Path,
        plan_id: str,
        *,
        plans: Collection[str] = (),
        columns: Iterable[str] | None = None,
        output: Path | None = None,
    ) -> None:
        self.path, self._output = path, output
        self.good = self.bad = self._notices = 0
        self._unrouted = False
        self._transcript = Transcript() if output and form_of(output, path) else None
        rest = self._read(read_requests(path, plan_id, plans=plans, columns=columns or (), transcript=self._transcript))
        self._requests = chain(list(islice(rest, 1)), rest)

    def __iter__(self) -> Iterator[Request]:
        return self._requests

    def _read(self, rows: Iterable[Row]) -> Iterator[Request]:
        for row in rows:
            if isinstance(row, Request):
                self.good += 1
                yield row
            elif isinstance(row, BadRow):
                self.bad += 1
                self._unrouted |= UNROUTED in row.message
                say(f"{self.path}, {row.where}: {row.message}")
            else:
                self._notices += 1
                if self._notices <= _MOST_NOTICES:
                    say(f"{self.path}, {row.where}: note: {row.message}")

    def as_whole_claims(self, answers: Iterable["Answer"]) -> Iterator["Answer"]:
        """The stream answers each line alone. This reads a claim's answers together, behind a progress bar."""
        with progress() as bars:
            task = bars.add_task("Answering", total=self.good or None)

            def counting() -> Iterator["Answer"]:
                for answer in answers:
                    bars.update(task, advance=1, total=self.good)
                    yield answer

            yield from read_together(counting())

    def report(self, answers: Iterable["Answer"], form: Format) -> None:
        """Write the answers into the output file if there is one, and else print them."""
        from covertrace.cli.answers import counted, print_answers

        if self._output and self._transcript:
            save_results(self._transcript, counted(answers), self._output)
            say(f"Wrote {self._output}")
        else:
            print_answers(answers, form)

    def finish(self) -> None:
        """End the command with a failure if any row was left out."""
        if self._notices > _MOST_NOTICES:
            say(f"{self.path}: {self._notices - _MOST_NOTICES:,} more notes are not shown")
        if self._unrouted:
            say("`assess` takes each plan as --plan ID=FILE. To answer every line under one plan, add --column plan=")
        if self.bad:
            raise InputError(f"{self.bad:,} of {self.good + self.bad:,} lines in {self.path} could not be read")
