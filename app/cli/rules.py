"""Showing, checking and exporting a plan's rules."""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from covertrace.cli import activate
from covertrace.cli.broker_options import PrefixOption, ServersOption
from covertrace.cli.output import Columns, Format, FormatOption, print_records, say
from covertrace.cli.plan_options import OptionOption, OverridesOption, PagesOption, RiderOption
from covertrace.cli.plan_source import PublishedOption, from_file, published
from covertrace.cli.rule_options import Builder, BuilderOption
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.schemas.plans import Plan
    from covertrace.schemas.rules import RuleSet

app = typer.Typer()
app.add_typer(activate.app)

FileArgument = Annotated[Path | None, typer.Argument(metavar="[FILE]", help="The plan document.")]
VersionOption = Annotated[str | None, typer.Option(help="With --id: a rule set's version, or its start.")]

_RULES: Columns = {
    "Page": lambda row: str(row["page"] or ""),
    "Name": lambda row: row["name"],
    "Reads": lambda row: row["reads"],
    "Quotation": lambda row: shorten(row["quotation"], 300, placeholder=" …"),
}
_DIAGNOSTICS: Columns = {
    "Code": lambda row: row["code"],
    "Page": lambda row: str(row["page"] or ""),
    "Message": lambda row: row["message"],
}


def _command(report: Callable[["Plan", "RuleSet", Format], None]) -> None:
    """Make a report into a command of its name, with the options that choose a plan and its rules."""

    @app.command(report.__name__, help=report.__doc__)
    def command(
        file: FileArgument = None,
        plan_id: PublishedOption = None,
        version: VersionOption = None,
        pages: PagesOption = None,
        option: OptionOption = None,
        rider: RiderOption = None,
        overrides: OverridesOption = None,
        builder: BuilderOption = Builder.local,
        form: FormatOption = Format.table,
        servers: ServersOption = None,
        prefix: PrefixOption = None,
    ) -> None:
        if plan_id and not file:
            report(*published(plan_id, version, servers, prefix), form)
        elif file and not plan_id:
            report(*from_file(file, builder, pages, option, rider, overrides), form)
        else:
            raise InputError("name either a plan file or, with --id, a published plan")


@_command
def show(plan: "Plan", rule_set: "RuleSet", form: Format) -> None:
    """Print each rule in plain words, beside the plan's."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.rules.describe import readings

    pairs = zip(rule_set.rules, readings(plan, rule_set, load_vocabulary()), strict=True)
    print_records((msgspec.to_builtins(rule) | reading for rule, reading in pairs), form, _RULES)
    say(f"{len(rule_set.rules)} rules in rule set {rule_set.version}, by the {rule_set.builder} builder.")


@_command
def check(plan: "Plan", rule_set: "RuleSet", form: Format) -> None:
    """Name conflicts, dead rules and provisions with no rule. Fails if the rule set is broken."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.rules.inspect.check import FAULTS, check

    found = check(plan, rule_set, load_vocabulary())
    print_records(map(msgspec.to_builtins, found), form, _DIAGNOSTICS)
    counts = Counter(diagnostic.code for diagnostic in found)
    say(", ".join(f"{count} {code}" for code, count in counts.items()) or "Nothing to report.")
    if FAULTS & counts.keys():
        raise InputError(f"rule set {rule_set.version} does not fit this plan and vocabulary")


@_command
def export(plan: "Plan", rule_set: "RuleSet", form: Format) -> None:
    """Write the rules as a Python module that needs only experta, to standard output."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.rules.inspect.export import export

    if form is not Format.table:
        raise InputError("`rules export` writes Python; `rules show` prints JSON lines and CSV")
    sys.stdout.buffer.write(export(plan, rule_set, load_vocabulary()).encode())
