"""Reading an uploaded plan, as a process of its own: a slow or broken file cannot hold up or end the server.

It takes a Job as JSON on standard input, and prints a Report a line.
"""

import sys
from pathlib import Path

import msgspec

from covertrace.plans.jobs import Job
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Plan


class Report(msgspec.Struct, frozen=True, omit_defaults=True):
    page: int = 0
    pages: int = 0
    plan: Plan | None = None
    error: str | None = None


def _print(report: Report) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")
    sys.stdout.flush()


def main() -> None:
    job = msgspec.json.decode(sys.stdin.buffer.read(), type=Job)
    try:
        plan = job.read(lambda page, pages: _print(Report(page, pages)))
    except InputError as error:
        message = str(error)
        for file in filter(None, (*job.files, job.overrides)):
            message = message.replace(file, Path(file).name)
        _print(Report(error=message))
    else:
        _print(Report(plan=plan))


if __name__ == "__main__":
    main()
