"""Reading a file of service lines, whatever its format."""

import csv
from collections.abc import Iterator
from pathlib import Path

from covertrace.intake.lines import BadRow
from covertrace.models.attributes.codes import parse_code
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.requests import Request

__all__ = ["BadRow", "read_requests"]


def read_requests(path: Path, plan_id: str) -> Iterator[Request | BadRow]:
    """One request or bad row for each service line, in order. A file that cannot be read raises InputError."""
    try:
        text = path.open(encoding="utf-8-sig", errors="replace", newline="")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    with text:
        rows = csv.DictReader(text)
        if "code" not in (rows.fieldnames or ()):
            raise InputError(f"{path}: no column is headed 'code'")
        for number, row in enumerate(rows):
            try:
                code, modifiers = parse_code(row["code"])
            except InputError as error:
                yield BadRow(f"line {rows.line_num}", str(error))
                continue
            yield Request(
                request_id=digest(plan_id, number, code, modifiers),
                plan_id=plan_id,
                code=code,
                modifiers=tuple(modifiers),
                description=row.get("description") or None,
            )
