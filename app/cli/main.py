"""The `covertrace` command."""

import gc
import sys

import typer

from covertrace.cli import (
    assess,
    codes,
    dead_letters,
    demo,
    documents,
    llm,
    plan_diff,
    plan_grid,
    plan_life,
    plan_rebuild,
    plan_show,
    plans,
    replay,
    reviews,
    rules,
    services,
    submit,
    topics,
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
for commands in (assess, demo, submit, services, replay, train):
    app.add_typer(commands.app)
for commands in (plan_show, plan_grid, plan_diff, plan_life, plan_rebuild):
    plans.app.add_typer(commands.app)
for name, commands, purpose in (
    ("plan", plans, "Publish, list, read and compare plans."),
    ("document", documents, "Publish and read a payer's lists and policies."),
    ("rules", rules, "Show, check, export and activate rules."),
    ("codes", codes, "Explain and import procedure codes."),
    ("llm", llm, "Build rules and attributes with an LLM."),
    ("reviews", reviews, "List and export reviews, and refill their database."),
    ("topics", topics, "Create the topics."),
    ("dead-letters", dead_letters, "List and replay unusable records."),
):
    app.add_typer(commands.app, name=name, help=purpose, no_args_is_help=True)


def main() -> None:
    """Run a command. Bad input ends in one line and exit status 1."""
    gc.set_threshold(20_000)  # Plans and answers are many small objects, with next to no cycles to collect.
    try:
        app()
    except InputError as error:
        say(f"covertrace: {error}")
        sys.exit(1)
