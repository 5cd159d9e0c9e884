"""Answering codes with no broker."""

from pathlib import Path
from typing import Annotated

import typer

from covertrace.cli.answers import print_answers
from covertrace.cli.output import Format, FormatOption, progress
from covertrace.cli.plan_options import OptionOption, OverridesOption, PagesOption, RiderOption, load_plan
from covertrace.cli.rule_options import Builder, BuilderOption, Engine, EngineOption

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
    form: FormatOption = Format.table,
) -> None:
    """Answer every code against a plan, in input order, with no broker."""
    from covertrace import assessment
    from covertrace.cli.intake import Lines

    lines = Lines(codes, plan.stem)
    read = load_plan(plan, plan_id=plan.stem, pages=pages, option=option, riders=rider, overrides=overrides)
    with progress() as bars:
        answers = assessment.assess(read, lines, builder=builder, engine=engine)
        answers = iter(list(bars.track(answers, description="Assessing"))) if form is Format.table else answers
    print_answers(answers, form)
    lines.finish()
