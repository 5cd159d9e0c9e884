"""Printing a plan's benefit grid."""

from collections import Counter
from functools import partial
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated

import typer

from covertrace.cli.output import Columns, Format, Row, print_records, progress, say
from covertrace.cli.plan_source import plan_command
from covertrace.models.payer.apply.lookup import PayerDocuments
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.models.rules.inspect.grid import Grid
    from covertrace.schemas.plans import Plan
    from covertrace.schemas.rules import RuleSet

app = typer.Typer()

WorkbookOption = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write an XLSX workbook in place of printing.")
]


def _service(row: Row) -> str:
    others = sorted({each["indication"] for each in row["narrower"]} - {row["indication"]})
    return str(row["service"]) + (f"\n(some kinds {', '.join(others)})" if others else "")


def _terms(row: Row) -> str:
    terms = [f"out of network: {row['out_of_network']}"] if row["out_of_network"] else []
    terms += [f"authorization {row['authorization']}"] if row["authorization"] else []
    terms += [f"{part}: p. {row[part][0]['page']}" for part in ("limits", "criteria", "cost") if row[part]]
    return "\n".join((*terms, *row["documents"]))


def _quotation(row: Row) -> str:
    if row["indication"] == "escalated":
        return str(row["summary"])
    first = row["citations"][0]
    return f"“{shorten(first['text'], 160, placeholder=' …')}” p. {first['page']}"


_TABLE: Columns = {
    "Service": _service,
    "Indication": lambda row: row["indication"] + ("\nsigned off" if row["signed_off"] else ""),
    "Sure": lambda row: "" if row["confidence"] is None else f"{row['confidence']:.0%}",
    "Terms": _terms,
    "The plan says": _quotation,
}


@partial(plan_command, app)
def grid(
    plan: "Plan", rule_set: "RuleSet", form: Format, payer_documents: PayerDocuments, output: WorkbookOption = None
) -> None:
    """Print one row for each service that a benefits analyst would list."""
    from covertrace.models.rules.review.corrections import reviewed_in
    from covertrace.plans import sheets

    made = grid_of(plan, rule_set)
    rows = made.rows(reviewed_in(rule_set))
    if output:
        write_workbook(output, sheets.grid_workbook(rows, made.survey.vocabulary, payer_documents))
    else:
        records = (sheets.grid_record(row, made.survey.vocabulary, payer_documents) for row in rows)
        print_records(sheets.with_narrower(records) if form is Format.csv else records, form, _TABLE, sheets.GRID)
    counts = Counter(row.finding.indication for row in rows)
    say(f"{len(rows)} services: {', '.join(f'{count} {name}' for name, count in counts.most_common())}.")
    states = Counter(row.state for row in rows)
    say(f"Signed off: {states['signed']}. To look at again: {states['again']}.")


def grid_of(plan: "Plan", rule_set: "RuleSet") -> "Grid":
    """Make a plan's grid behind a progress bar."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.retrieval.retriever import Retriever
    from covertrace.models.rules.inspect.grid import Grid
    from covertrace.models.rules.inspect.survey import Survey

    vocabulary = load_vocabulary()
    with progress() as bars:
        bar = bars.add_task("Answering each kind of service", total=None)
        survey = Survey(plan, rule_set, vocabulary, Retriever(vocabulary))
        return Grid(survey, lambda done, total: bars.update(bar, completed=done, total=total))


def write_workbook(path: Path, content: bytes) -> None:
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path} must end in .xlsx; for CSV, use --format csv")
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
