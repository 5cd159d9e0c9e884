"""Showing, checking and exporting a plan's rules."""

import sys
from collections import Counter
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


def _load(context: typer.Context) -> tuple["Plan", "RuleSet"]:
    given = context.params
    if bool(given["file"]) == bool(given["plan_id"]):
        raise InputError("name either a plan file or, with --id, a published plan")
    if given["plan_id"]:
        return published(given["plan_id"], given["version"], given["servers"], given["prefix"])
    riders, overrides = [Path(rider) for rider in given["rider"] or ()], given["overrides"] and Path(given["overrides"])
    return from_file(Path(given["file"]), given["builder"], given["pages"], given["option"], riders, overrides)


@app.command("export", help="Write the rules as a Python module that needs only experta, to standard output.")
@app.command("check", help="Name conflicts, dead rules and provisions with no rule. Fails if the rule set is broken.")
@app.command("show", help="Print each rule in plain words, beside the plan's.")
def inspect(
    context: typer.Context,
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
    """The three commands choose their rules with the same options."""
    {"show": _show, "check": _check, "export": _export}[str(context.info_name)](*_load(context), form)


def _show(plan: "Plan", rule_set: "RuleSet", form: Format) -> None:
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.rules.describe import readings

    pairs = zip(rule_set.rules, readings(plan, rule_set, load_vocabulary()), strict=True)
    print_records((msgspec.to_builtins(rule) | reading for rule, reading in pairs), form, _RULES)
    say(f"{len(rule_set.rules)} rules in rule set {rule_set.version}, by the {rule_set.builder} builder.")


def _check(plan: "Plan", rule_set: "RuleSet", form: Format) -> None:
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.rules.check import FAULTS, check

    found = check(plan, rule_set, load_vocabulary())
    print_records(map(msgspec.to_builtins, found), form, _DIAGNOSTICS)
    counts = Counter(diagnostic.code for diagnostic in found)
    say(", ".join(f"{count} {code}" for code, count in counts.items()) or "Nothing to report.")
    if FAULTS & counts.keys():
        raise InputError(f"rule set {rule_set.version} does not fit this plan and vocabulary")


def _export(plan: "Plan", rule_set: "RuleSet", form: Format) -> None:
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.rules.export import export

    if form is not Format.table:
        raise InputError("`rules export` writes Python; `rules show` prints JSON lines and CSV")
    sys.stdout.buffer.write(export(plan, rule_set, load_vocabulary()).encode())
