"""Comparing two versions of a plan."""

from pathlib import Path
from textwrap import shorten
from typing import Annotated

import typer

from covertrace.cli.broker_options import PrefixOption, ServersOption
from covertrace.cli.output import Columns, Format, FormatOption, print_records, say
from covertrace.cli.plan_grid import WorkbookOption, grid_of, write_workbook
from covertrace.cli.plan_options import OptionOption, PagesOption
from covertrace.cli.plan_source import PublishedOption, from_file, published
from covertrace.cli.rule_options import Builder, BuilderOption

app = typer.Typer()

_TABLE: Columns = {
    "Change": lambda row: row["change"],
    "What": lambda row: ": ".join(filter(None, (row.get("service"), row["what"]))),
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
    output: WorkbookOption = None,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Show which provisions changed between two versions, and which rows of the grid."""
    from covertrace.models.rules.inspect.diff import changed_provisions, changed_rows
    from covertrace.models.rules.review.corrections import reviewed_in
    from covertrace.plans import sheets

    (before, old_rules), (after, new_rules) = (
        published(plan_id, name, servers, prefix)
        if plan_id
        else from_file(Path(name), builder, pages, option, None, None)
        for name in (old, new)
    )
    found, was, now = changed_provisions(before, after), grid_of(before, old_rules), grid_of(after, new_rules)
    rows = changed_rows(was, reviewed_in(old_rules), now, reviewed_in(new_rules))
    if output:
        write_workbook(output, sheets.changes_workbook(rows, found, now.survey.vocabulary))
    else:
        records = [*sheets.provision_records(found), *sheets.change_records(rows, now.survey.vocabulary)]
        print_records(records, form, _TABLE, sheets.CHANGES)
    say(
        f"Provisions: {len(found.added)} added, {len(found.removed)} removed, {len(found.changed)} changed. "
        f"Rows of the grid that change: {len(rows)}."
    )
