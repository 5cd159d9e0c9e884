"""Reading an uploaded plan, as a process of its own: a slow or broken file cannot hold up or end the server.

It takes a Job as JSON on standard input, and prints a Report a line.
"""

import sys
from datetime import date
from pathlib import Path

import msgspec

from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Plan


class Job(msgspec.Struct, frozen=True, kw_only=True):
    """The first of `files` is the plan, and the rest are riders."""

    plan_id: str
    files: list[str]
    pages: str | None = None
    option: str | None = None
    effective_from: date | None = None
    effective_to: date | None = None


class Report(msgspec.Struct, frozen=True, omit_defaults=True):
    page: int = 0
    pages: int = 0
    plan: Plan | None = None
    error: str | None = None


def _print(report: Report) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")
    sys.stdout.flush()


def main() -> None:
    from covertrace.models.documents.reader import read_plan

    job = msgspec.json.decode(sys.stdin.buffer.read(), type=Job)
    first, *riders = map(Path, job.files)
    try:
        plan = read_plan(
            first,
            plan_id=job.plan_id,
            pages=job.pages,
            option=job.option,
            riders=riders,
            effective_from=job.effective_from,
            effective_to=job.effective_to,
            on_page=lambda page, pages: _print(Report(page, pages)),
        )
    except InputError as error:
        message = str(error)
        for file in (first, *riders):
            message = message.replace(str(file), file.name)
        _print(Report(error=message))
    else:
        _print(Report(plan=plan))


if __name__ == "__main__":
    main()
