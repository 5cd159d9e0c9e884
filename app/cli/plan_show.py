"""Showing what a plan file holds."""

from collections import Counter
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated, get_args

import msgspec
import typer

from covertrace.cli.documents import records_of
from covertrace.cli.output import Columns, Format, FormatOption, Row, names, print_records, say
from covertrace.cli.payer_options import load_documents, with_payer_files
from covertrace.cli.plan_options import (
    OptionOption,
    OverridesOption,
    PagesOption,
    RiderOption,
    load_plan,
    say_diagnostics,
)
from covertrace.plans.payer_files import PayerFiles
from covertrace.schemas.plans import Kind, Plan

app = typer.Typer()
KindChoice = StrEnum("KindChoice", get_args(Kind))  # type: ignore[misc]
_AS_A_PROVISION = {"id": "", "scope": "plan", "within": "", "options": (), "notes": ()}


def _pages(row: Row) -> str:
    pages = str(row["page"]) if row["page"] == row["last_page"] else f"{row['page']}-{row['last_page']}"
    return f"{row['source']['document_id']} {pages}" if "source" in row else pages


def _kind(row: Row) -> str:
    return "\n".join((row["kind"], *([row["scope"]] if row["scope"] != "plan" else []), *row["options"]))


def _notes(row: Row) -> list[str]:
    return [f"[{note['role']}] {note['text']}" for note in row["notes"]]


TABLE: Columns = {
    "Page": _pages,
    "Kind": _kind,
    "Heading": lambda row: " > ".join(row["heading"][-2:]),
    "Text": lambda row: "\n".join((row["text"], *_notes(row))),
}
SHEET: Columns = {
    "id": lambda row: row["id"],
    "kind": lambda row: row["kind"],
    "page": lambda row: row["page"],
    "last_page": lambda row: row["last_page"],
    "heading": lambda row: " > ".join(row["heading"]),
    "lead_in": lambda row: row["lead_in"],
    "scope": lambda row: row["scope"],
    "within": lambda row: row["within"],
    "options": lambda row: names(row["options"]),
    "text": lambda row: row["text"],
    "notes": lambda row: " ".join(_notes(row)),
}


@app.command()
@with_payer_files
def show(
    file: Annotated[Path, typer.Argument(help="A plan: PDF, DOCX, HTML, Markdown, text or JSON.")],
    pages: PagesOption = None,
    option: OptionOption = None,
    riders: RiderOption = None,
    overrides: OverridesOption = None,
    kinds: Annotated[
        list[KindChoice] | None,
        typer.Option("--kind", help="Print only this kind. Repeat it. A table leaves out `other` unless asked."),
    ] = None,
    form: FormatOption = Format.table,
    *,
    payer: PayerFiles,
) -> None:
    """Say what a plan file holds, and print its provisions."""
    plan = load_plan(file, pages=pages, option=option, riders=riders, overrides=overrides, warn=False)
    _say_summary(plan)
    say_diagnostics(plan)
    wanted = set(kinds or (kind for kind in get_args(Kind) if kind != "other" or form is not Format.table))
    listed = ({**_AS_A_PROVISION, **row} for row in records_of(load_documents(payer)))
    rows = chain(map(msgspec.to_builtins, plan.provisions), listed)
    print_records((row for row in rows if row["kind"] in wanted), form, TABLE, SHEET)


def _say_summary(plan: Plan) -> None:
    say(f"{plan.title} ({names([f'{each.name}, {each.pages} pages' for each in plan.documents])})")
    counts = Counter(provision.kind for provision in plan.provisions)
    for kind in get_args(Kind):
        pages = sorted({each.page for each in plan.provisions if each.kind == kind and not each.document})
        say(f"  {kind:<11}{counts[kind]:>5}{f'  pages {_spans(pages)}' if pages and kind != 'other' else ''}")
    if plan.options:
        say(f"  options: {names(plan.options)}; read for {plan.option or 'all of them (choose one with --option)'}")


def _spans(pages: list[int]) -> str:
    """Page numbers as ranges, ignoring gaps of a page or two."""
    spans: list[list[int]] = []
    for page in pages:
        if spans and page - spans[-1][1] <= 3:
            spans[-1][1] = page
        else:
            spans.append([page, page])
    return names([str(first) if first == last else f"{first}-{last}" for first, last in spans])
