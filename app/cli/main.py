"""The `covertrace` command."""

import sys

import typer

from covertrace.cli import (
    assess,
    codes,
    console,
    documents,
    llm,
    plan_diff,
    plan_grid,
    plan_life,
    plan_show,
    plans,
    rebuild,
    rules,
    stream,
    train,
)
from covertrace.cli.output import say
from covertrace.schemas.base import InputError

app = typer.Typer(
    help="Shows a reviewer the plan language that governs a procedure code. It never decides a claim.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (assess, stream, train, console):
    app.add_typer(commands.app)

for commands in (plan_show, plan_grid, plan_diff, plan_life, rebuild):
    plans.app.add_typer(commands.app)
app.add_typer(plans.app, name="plan", help="Publish, list, read and compare plans.", no_args_is_help=True)
app.add_typer(
    documents.app, name="document", help="Publish and read a payer's lists and policies.", no_args_is_help=True
)
app.add_typer(rules.app, name="rules", help="Show, check, export and activate rules.", no_args_is_help=True)
app.add_typer(codes.app, name="codes", help="Explain and import procedure codes.", no_args_is_help=True)
app.add_typer(llm.app, name="llm", help="Build rules and attributes with an LLM.", no_args_is_help=True)


def main() -> None:
    """Run a command. Bad input ends in one line and exit status 1."""
    try:
        app()
    except InputError as error:
        say(f"covertrace: {error}")
        sys.exit(1)
