"""The demo: a plan and its codes through a throwaway broker."""

from pathlib import Path
from typing import Annotated

import typer

from covertrace.cli.documents import publish as publish_documents
from covertrace.cli.output import Format, FormatOption, say
from covertrace.cli.payer_options import load_documents, with_payer_files
from covertrace.cli.plan_options import OptionOption, OverridesOption, PagesOption, RiderOption, load_plan
from covertrace.cli.plans import await_build
from covertrace.cli.rule_options import Builder, BuilderOption
from covertrace.plans.payer_files import PayerFiles

SAMPLE = Path(__file__).parents[1] / "sample"
SAMPLE_DOCUMENTS = PayerFiles(
    [SAMPLE / "authorization-list.csv"], [SAMPLE / "investigational-list.csv"], [SAMPLE / "bariatric-policy.md"]
)

app = typer.Typer()


@app.command()
@with_payer_files
def demo(
    plan: Annotated[Path | None, typer.Option(help="A plan document.  [default: the sample plan]")] = None,
    codes: Annotated[Path | None, typer.Option(help="A file of codes or claims.  [default: the sample codes]")] = None,
    pages: PagesOption = None,
    option: OptionOption = None,
    riders: RiderOption = None,
    overrides: OverridesOption = None,
    builder: BuilderOption = Builder.local,
    form: FormatOption = Format.table,
    *,
    payer: PayerFiles,
) -> None:
    """Answer codes through a throwaway local broker and the three agents, each a process."""
    from covertrace.cli.service_lines import ServiceLines
    from covertrace.local.pipeline import throwaway
    from covertrace.streams.settings import Settings

    settings, path = Settings(builder=builder.value), plan or SAMPLE / "plan.pdf"
    read = load_plan(path, pages=pages, option=option, riders=riders, overrides=overrides)
    documents = load_documents(payer if payer or plan else SAMPLE_DOCUMENTS)
    lines = ServiceLines(codes or SAMPLE / "codes.csv", read.plan_id)
    requests = list(lines)
    say("Starting a local broker, the scorer, the rule builder and the inference agent.")
    with throwaway(settings) as pipeline:
        publish_documents(pipeline.client, documents, [read.plan_id])
        await_build(pipeline.client, pipeline.client.add_plan(read), float("inf"), pipeline.check)
        answers = list(lines.as_whole_claims(pipeline.client.ask(requests, float("inf"), pipeline.check)))
    lines.report(answers, form)
    lines.finish()
