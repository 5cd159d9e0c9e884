"""A CSV file that lists many plans to add."""

import csv
import io
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import NamedTuple

from covertrace.intake.dates import service_date, shows_day_first
from covertrace.models.text_files import decode_text
from covertrace.plans.jobs import Job
from covertrace.plans.payer_files import PayerFiles
from covertrace.schemas.base import InputError

PAYER_COLUMNS = "auth_lists", "exclusion_lists", "policies"
COLUMNS = "id", "file", "option", "pages", "effective_from", "effective_to", "riders", "overrides", *PAYER_COLUMNS
LARGEST = 10 << 20


class Listed(NamedTuple):
    """One line of a manifest: its job with the plan's lists and policies, or what is wrong with it."""

    line: int
    job: Job | InputError
    payer: PayerFiles = PayerFiles()


def read_manifest(path: Path) -> Iterator[Listed]:
    """Paths are taken from the manifest's own folder, and `|` parts one file in a cell from the next."""
    try:
        if path.stat().st_size > LARGEST:
            raise InputError(f"{path} is larger than {LARGEST >> 20} MB")
        text = decode_text(path.read_bytes())
        separator = max(",;\t", key=text.lstrip().partition("\n")[0].count)
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        rows = [(reader.line_num, row) for row in reader if any(cell.strip() for cell in row)]
    except (OSError, csv.Error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error
    names = ["_".join(name.lower().replace("-", " ").split()) for name in rows[0][1]] if rows else []
    if not {"id", "file"} <= set(names) <= {*COLUMNS, ""}:
        raise InputError(f"{path} must have the columns id and file, and may have {', '.join(COLUMNS[2:])}")
    day_first = bool(shows_day_first(cell for _, row in rows for cell in row))
    for line, row in rows[1:]:
        try:
            if any(cell.strip() for cell in row[len(names) :]):
                raise InputError("it has more cells than there are columns")
            cells = dict.fromkeys(COLUMNS, "") | dict(zip(names, map(str.strip, row), strict=False))
            payer = PayerFiles(**{name: _files(cells[name], path.parent) for name in PAYER_COLUMNS})
            yield Listed(line, _job(cells, path.parent, day_first), payer)
        except InputError as error:
            yield Listed(line, error)


def _job(cells: Mapping[str, str], folder: Path, day_first: bool) -> Job:
    if not (cells["id"] and cells["file"]):
        raise InputError("it needs an id and a file")
    return Job(
        plan_id=cells["id"],
        files=(str(folder / cells["file"]), *_files(cells["riders"], folder)),
        pages=cells["pages"] or None,
        option=cells["option"] or None,
        overrides=str(folder / cells["overrides"]) if cells["overrides"] else None,
        effective_from=_day(cells["effective_from"], day_first),
        effective_to=_day(cells["effective_to"], day_first),
    )


def _files(cell: str, folder: Path) -> tuple[str, ...]:
    return tuple(str(folder / name) for name in map(str.strip, cell.split("|")) if name)


def _day(text: str, day_first: bool) -> date | None:
    try:
        return service_date(text, day_first) if text else None
    except InputError as error:
        raise InputError(f"{text!r:.40} {error}") from None
