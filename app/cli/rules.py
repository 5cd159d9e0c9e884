"""Showing, checking and exporting a plan's rules."""

import sys
from collections import Counter
from functools import partial
from textwrap import shorten
from typing import TYPE_CHECKING

import msgspec
import typer

from covertrace.cli import rule_sets
from covertrace.cli.output import Columns, Format, print_records, say
from covertrace.cli.plan_source import plan_command
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.schemas.plans import Plan
    from covertrace.schemas.rules import RuleSet

app = typer.Typer()
app.add_typer(rule_sets.app)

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


_command = partial(plan_command, app)


@_command
def show(plan: "Plan", rule_set: "RuleSet", form: Format) -> None:
    """Print each rule in plain words, beside the plan's."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.rules.explain.describe import readings
    from covertrace.models.rules.review.corrections import listed_rules

    rule_set = listed_rules(rule_set, plan)
    pairs = zip(rule_set.rules, readings(plan, rule_set, load_vocabulary()), strict=True)
    print_records((msgspec.to_builtins(rule) | reading for rule, reading in pairs), form, _RULES)
    say(f"{len(rule_set.rules)} rules in rule set {rule_set.version}, by the {rule_set.builder} builder.")


@_command
def check(plan: "Plan", rule_set: "RuleSet", form: Format) -> None:
    """Name conflicts, dead rules and provisions with no rule. Fails if the rule set is broken."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.retrieval.retriever import Retriever
    from covertrace.models.rules.inspect.check import FAULTS, check

    vocabulary = load_vocabulary()
    found = check(plan, rule_set, vocabulary, Retriever(vocabulary))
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
