"""Answering codes with no broker."""

from pathlib import Path
from typing import Annotated

import typer

from covertrace.cli.answers import print_answers
from covertrace.cli.llm import print_dry_run, say_usage
from covertrace.cli.output import Format, FormatOption
from covertrace.cli.plan_options import OptionOption, OverridesOption, PagesOption, RiderOption, load_plan
from covertrace.cli.rule_options import Builder, BuilderOption, Engine, EngineOption
from covertrace.schemas.base import InputError

app = typer.Typer()


@app.command()
def assess(
    plan: Annotated[Path, typer.Option(metavar="FILE", help="The plan document.")],
    codes: Annotated[Path, typer.Option(metavar="FILE", help="The codes or claims, in any intake format.")],
    pages: PagesOption = None,
    option: OptionOption = None,
    rider: RiderOption = None,
    overrides: OverridesOption = None,
    builder: BuilderOption = Builder.local,
    engine: EngineOption = Engine.compiled,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print what --builder llm would cost, and stop.")] = False,
    form: FormatOption = Format.table,
) -> None:
    """Answer every code against a plan, in input order, with no broker."""
    from covertrace import assessment
    from covertrace.cli.intake import Lines

    if dry_run and builder is not Builder.llm:
        raise InputError("--dry-run goes with --builder llm; the local builder costs nothing")
    lines = Lines(codes, plan.stem)
    read = load_plan(plan, plan_id=plan.stem, pages=pages, option=option, riders=rider, overrides=overrides)
    if dry_run:
        print_dry_run(read, form)
        return
    print_answers(assessment.assess(read, lines, builder=builder, engine=engine), form)
    if builder is Builder.llm:
        say_usage()
    lines.finish()
