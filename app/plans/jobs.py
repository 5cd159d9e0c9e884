"""All that is needed to read one version of a plan, whether from a user's files or from those that were published."""

import shutil
from datetime import date
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

import msgspec

from covertrace.models.documents.pages import OnPage
from covertrace.models.text_files import decode_text
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import PlanVersion, Reading
from covertrace.schemas.plans import Kind, Plan

if TYPE_CHECKING:
    from covertrace.streams.catalog.catalog import Catalog

MOST_RIDERS = 20


class Job(msgspec.Struct, frozen=True, kw_only=True):
    """The first of `files` is the plan, and the rest are riders."""

    plan_id: str
    files: tuple[str, ...]
    pages: str | None = None
    option: str | None = None
    overrides: str | None = None
    effective_from: date | None = None
    effective_to: date | None = None

    def __post_init__(self) -> None:
        if len(self.files) > MOST_RIDERS + 1:
            raise InputError(f"a plan can have {MOST_RIDERS} riders")

    def read(self, on_page: OnPage | None = None) -> Plan:
        from covertrace.models.clauses.reader import read_plan

        first, *riders = map(Path, self.files)
        return read_plan(
            first,
            plan_id=self.plan_id,
            pages=self.pages,
            option=self.option,
            riders=riders,
            overrides=Path(self.overrides) if self.overrides else None,
            effective_from=self.effective_from,
            effective_to=self.effective_to,
            on_page=on_page,
        )

    @property
    def reading(self) -> Reading:
        """What a manifest keeps, beside the files, so that the plan can be read in the same way again."""
        overrides = decode_text(Path(self.overrides).read_bytes()) if self.overrides else ""
        return Reading(pages=self.pages, overrides=overrides)


def job_of(catalog: "Catalog", entry: PlanVersion, folder: Path, more_overrides: str = "") -> Job:
    """The job that made a published version, with its files copied into a folder."""
    files = []
    for number, document in enumerate(entry.documents):
        if (source := catalog.source(entry.plan_id, entry.version, number)) is None:
            raise InputError(f"{document.name} was not published with the plan; add the plan again with all its files")
        (folder / str(number)).mkdir()
        files.append(str(shutil.copyfile(source, folder / str(number) / PurePath(document.name).name)))
    if not files:
        raise InputError("this version was published without its files; add the plan again with them")
    reading, overrides = entry.reading or Reading(), folder / "overrides.toml"
    text = f"{reading.overrides}\n{more_overrides}" if more_overrides else reading.overrides
    overrides.write_text(text, encoding="utf-8")
    return Job(
        plan_id=entry.plan_id,
        files=tuple(files),
        pages=reading.pages,
        option=entry.option,
        overrides=str(overrides) if text else None,
        effective_from=entry.effective_from,
        effective_to=entry.effective_to,
    )


def override(kind: Kind, heading: str = "", pages: str = "") -> str:
    """One entry of an overrides file. A JSON string is a TOML string too."""
    where, value = ("heading", heading) if heading else ("pages", pages)
    return f'[[section]]\n{where} = {msgspec.json.encode(value).decode()}\nkind = "{kind}"\n'
