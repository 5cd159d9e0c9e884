"""Explaining and importing codes."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covertrace.cli.output import Columns, Format, FormatOption, Row, names, print_records, say
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.models.attributes.vocabulary import Attribute, Vocabulary

app = typer.Typer()


def _fields(row: Row, value: bool | None, field: str) -> list[str]:
    return [found[field] for found in row["attributes"] if found["value"] is value]


def _service(row: Row) -> str:
    return "\n".join(filter(None, (row["label"], row["description"], row["contradiction"])))


def _indented_by_steps(row: Row) -> str:
    return "\n".join("  " * found["steps"] + found["name"] for found in row["attributes"] if found["value"])


_TABLE: Columns = {
    "Code": lambda row: "-".join((row["code"], *row["modifiers"])),
    "Service": _service,
    "True": _indented_by_steps,
    "Unknown": lambda row: "\n".join(_fields(row, None, "question")),
    "Entries": lambda row: "\n".join(row["entries"]),
}
_SHEET: Columns = {
    **_TABLE,
    "True": lambda row: names(_fields(row, True, "name")),
    "Unknown": lambda row: names(_fields(row, None, "name")),
}


@app.command()
def show(
    codes: Annotated[list[str], typer.Argument(help="CPT, HCPCS or dental codes.")],
    description: Annotated[str | None, typer.Option(help="Read the codes with this description.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Explain the attributes of codes, nearest first, and name the entries that give them."""
    from covertrace.models.attributes.vocabulary import load_vocabulary

    vocabulary = load_vocabulary()
    print_records([_explain(vocabulary, text, description) for text in codes], form, _TABLE, _SHEET)


def _explain(vocabulary: "Vocabulary", text: str, description: str | None) -> Row:
    from covertrace.models.attributes.codes import parse_code

    code, modifiers = parse_code(text)
    profile = vocabulary.profile(code, description)
    attributes = [
        _attribute_row(vocabulary.attributes[name], value, steps)
        for value, found in ((True, profile.true), (None, profile.unknown))
        for name, steps in found.items()
    ]
    return {
        "code": code,
        "modifiers": modifiers,
        "label": profile.label,
        "description": description or vocabulary.catalogue.descriptions.get(code),
        "contradiction": profile.contradiction,
        "unlisted": profile.unlisted,
        "attributes": attributes,
        "entries": [Path(entry.where).name for entry in vocabulary.table.holding(code)],
        "vocabulary_version": vocabulary.version,
    }


def _attribute_row(attribute: "Attribute", value: bool | None, steps: int) -> Row:
    return {
        "name": attribute.name,
        "value": value,
        "steps": steps,
        "kind": attribute.kind,
        "question": attribute.question,
    }


@app.command("import")
def import_codes(
    file: Annotated[Path, typer.Argument(help="The CMS HCPCS file, or any table of codes and descriptions.")],
    name: Annotated[str | None, typer.Option(help="Replace the import of this name. [default: the file's]")] = None,
) -> None:
    """Keep a code set's descriptions, to stand in where a request gives none."""
    from covertrace.models.attributes.extensions import store_descriptions
    from covertrace.models.attributes.published import read_published

    descriptions = read_published(file) or _read_table(file)
    path = store_descriptions(name or re.sub(r"\W+", "_", file.stem)[:100], descriptions)
    say(f"Imported {len(descriptions):,} codes into {path}")


def _read_table(file: Path) -> dict[str, str]:
    from covertrace.intake.files import BadRow, Notice, read_requests
    from covertrace.schemas.requests import Request

    rows = list(read_requests(file, "catalogue"))
    descriptions = {row.code: row.description for row in rows if isinstance(row, Request) and row.description}
    if not descriptions:
        raise InputError(f"{file}: no row has both a code and a description")
    if bad := [row for row in rows if isinstance(row, BadRow)]:
        say(f"Passed over {len(bad):,} rows that are not procedure codes, first {bad[0].where}: {bad[0].message}")
    for notice in (row for row in rows if isinstance(row, Notice)):
        say(f"{notice.where}: {notice.message}")
    return descriptions
