"""Answering codes with no broker."""

from pathlib import Path
from typing import Annotated

import typer

from covertrace.cli.llm import print_dry_run, say_usage
from covertrace.cli.output import ColumnOption, Format, FormatOption, OutputOption
from covertrace.cli.payer_options import load_documents, with_payer_files
from covertrace.cli.plan_options import OptionOption, OverridesOption, PagesOption, RiderOption, load_plan
from covertrace.cli.rule_options import Builder, BuilderOption, Engine, EngineOption
from covertrace.plans.payer_files import PayerFiles, documents_from
from covertrace.schemas.base import InputError

app = typer.Typer()


@app.command()
@with_payer_files
def assess(
    plan: Annotated[
        list[str],
        typer.Option(metavar="[ID=]FILE", help="The plan document. Repeat it if the lines name several plans."),
    ],
    codes: Annotated[Path, typer.Option(metavar="FILE", help="The codes or claims, in any intake format.")],
    pages: PagesOption = None,
    option: OptionOption = None,
    rider: RiderOption = None,
    overrides: OverridesOption = None,
    builder: BuilderOption = Builder.local,
    engine: EngineOption = Engine.compiled,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print what --builder llm would cost, and stop.")] = False,
    column: ColumnOption = None,
    output: OutputOption = None,
    form: FormatOption = Format.table,
    *,
    payer: PayerFiles,
) -> None:
    """Answer every code against a plan, in input order, with no broker."""
    from covertrace import assessment
    from covertrace.cli.service_lines import ServiceLines

    if dry_run and builder is not Builder.llm:
        raise InputError("--dry-run goes with --builder llm; the local builder costs nothing")
    if len(plan) > 1 and (pages or option or rider or overrides or dry_run):
        raise InputError("the options that describe a plan, and --dry-run, go with one --plan: run each plan alone")
    files = list(map(_id_and_file, plan))
    ids = [plan_id for plan_id, _ in files]
    lines = ServiceLines(codes, assessment.default_plan(ids), plans=ids, columns=column, output=output)
    payer_documents = documents_from(load_documents(payer))
    plans = [
        load_plan(file, plan_id=plan_id, pages=pages, option=option, riders=rider, overrides=overrides)
        for plan_id, file in files
    ]
    if dry_run:
        print_dry_run(plans[0], form)
        return
    opened = [
        assessment.OpenPlan(read, builder=builder, engine=engine, payer_documents=payer_documents) for read in plans
    ]
    lines.report(assessment.assess(opened, lines), form)
    if builder is Builder.llm:
        say_usage()
    lines.finish()


def _id_and_file(given: str) -> tuple[str, Path]:
    """A plan's id is its file's name, unless one is given before an equals sign."""
    plan_id, equals, file = given.partition("=")
    return (plan_id, Path(file)) if plan_id and equals and not Path(given).exists() else (Path(given).stem, Path(given))
