"""Comparing two versions of a plan."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated

import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption
from covertrace.cli.output import Columns, Format, FormatOption, Row, print_records, say
from covertrace.cli.plan_options import OptionOption, PagesOption
from covertrace.cli.plan_source import PublishedOption, from_file, published
from covertrace.cli.rule_options import Builder, BuilderOption

if TYPE_CHECKING:
    from covertrace.models.rules.inspect.diff import PlanDiff
    from covertrace.schemas.answers import Finding
    from covertrace.schemas.plans import Provision

app = typer.Typer()

_TABLE: Columns = {
    "Change": lambda row: row["change"],
    "What": lambda row: row["what"],
    "Page": lambda row: str(row["page"] or ""),
    "Old": lambda row: shorten(row["old"], 400, placeholder=" …"),
    "New": lambda row: shorten(row["new"], 400, placeholder=" …"),
}


@app.command()
def diff(
    old: Annotated[str, typer.Argument(help="The older file; with --id, the older version or its start.")],
    new: Annotated[str, typer.Argument(help="The newer one.")],
    plan_id: PublishedOption = None,
    pages: PagesOption = None,
    option: OptionOption = None,
    builder: BuilderOption = Builder.local,
    form: FormatOption = Format.table,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Show which provisions changed between two versions, and which codes change their answer."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.rules.inspect.diff import compare

    (before, old_rules), (after, new_rules) = (
        published(plan_id, name, servers, prefix)
        if plan_id
        else from_file(Path(name), builder, pages, option, None, None)
        for name in (old, new)
    )
    found = compare(before, after, load_vocabulary(), old_rules, new_rules)
    print_records(_rows(found), form, _TABLE)
    say(
        f"Provisions: {len(found.added)} added, {len(found.removed)} removed, {len(found.changed)} changed. "
        f"Kinds of code with a new answer: {len(found.codes)}."
    )


def _rows(found: "PlanDiff") -> Iterator[Row]:
    yield from (_row("added", new, "", _words(new)) for new in found.added)
    yield from (_row("removed", old, _words(old), "") for old in found.removed)
    yield from (_row("changed", new, _words(old), _words(new)) for old, new in found.changed)
    for moved in found.codes:
        page = moved.new.citations[0].page if moved.new.citations else None
        what = f"{moved.code} {moved.label}"
        yield {"change": "answer", "what": what, "page": page, "old": _answer(moved.old), "new": _answer(moved.new)}


def _row(change: str, provision: "Provision", old: str, new: str) -> Row:
    what = ": ".join([provision.kind, *provision.heading[-1:]])
    return {"change": change, "what": what, "page": provision.page, "old": old, "new": new}


def _words(provision: "Provision") -> str:
    return " | ".join([provision.text, *(note.text for note in provision.notes)])


def _answer(finding: "Finding") -> str:
    return finding.indication + (", with prior authorization" if finding.prior_auth else "")
