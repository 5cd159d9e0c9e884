"""Running and feeding the stream."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from covertrace.cli import dead_letters, replay, services, topics
from covertrace.cli.broker_options import PrefixOption, ServersOption, connect
from covertrace.cli.documents import publish as publish_documents
from covertrace.cli.output import ColumnOption, Format, FormatOption, OutputOption, progress, say
from covertrace.cli.payer_options import load_documents, with_payer_files
from covertrace.cli.plan_options import OptionOption, OverridesOption, PagesOption, RiderOption, load_plan
from covertrace.cli.plans import await_build
from covertrace.cli.rule_options import Builder, BuilderOption
from covertrace.plans.payer_files import PayerFiles

if TYPE_CHECKING:
    from covertrace.schemas.answers import Answer

SAMPLE = Path(__file__).parents[1] / "sample"
SAMPLE_DOCUMENTS = PayerFiles(
    [SAMPLE / "authorization-list.csv"], [SAMPLE / "investigational-list.csv"], [SAMPLE / "bariatric-policy.md"]
)

app = typer.Typer()
app.add_typer(services.app)
app.add_typer(replay.app)
app.add_typer(dead_letters.app, name="dead-letters", help="List and replay unusable records.", no_args_is_help=True)
app.add_typer(topics.app, name="topics", help="Create the topics.", no_args_is_help=True)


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
    from covertrace.cli.intake import Lines
    from covertrace.local.pipeline import throwaway
    from covertrace.streams.settings import Settings

    settings, path = Settings(builder=builder.value), plan or SAMPLE / "plan.pdf"
    read = load_plan(path, pages=pages, option=option, riders=riders, overrides=overrides)
    documents = load_documents(payer if payer or plan else SAMPLE_DOCUMENTS)
    lines = Lines(codes or SAMPLE / "codes.csv", read.plan_id)
    requests = list(lines)
    say("Starting a local broker, the scorer, the rule builder and the inference agent.")
    with throwaway(settings) as pipeline:
        publish_documents(pipeline.client, documents, [read.plan_id])
        await_build(pipeline.client, pipeline.client.add_plan(read), float("inf"), pipeline.check)
        answers = list(
            _whole_claims(pipeline.client.ask(requests, float("inf"), pipeline.check), lambda: len(requests))
        )
    lines.report(answers, form)
    lines.finish()


@app.command()
def submit(
    file: Annotated[Path, typer.Argument(help="A file of codes or claims.")],
    plan: Annotated[str, typer.Option(metavar="ID", help="The plan's id, for each line that names none.")],
    wait: Annotated[bool, typer.Option("--wait", help="Print one answer for each request, in order.")] = False,
    timeout: Annotated[float, typer.Option(min=0, help="With --wait, give up after so many silent seconds.")] = 300,
    sender: Annotated[str | None, typer.Option(metavar="NAME", help="Keeps your ids apart from others'.")] = None,
    column: ColumnOption = None,
    output: OutputOption = None,
    form: FormatOption = Format.table,
    servers: ServersOption = None,
    prefix: PrefixOption = None,
) -> None:
    """Send a file's service lines as requests."""
    from covertrace.cli.intake import Lines
    from covertrace.streams.validation import check_id

    check_id("--plan", plan)
    with connect(servers, prefix) as client:
        plans = {entry.plan_id for entry in client.catalog.plans()}
        lines = Lines(file, plan, plans=plans, columns=column, output=output)
        requests = (replace(request, sender=sender) for request in lines) if sender else lines
        if not client.catalog.plans(plan):
            hint = client.catalog.hint_at(plan)
            say(f"There is no plan {plan!r} yet. Its requests wait for it, then escalate.{hint}")
        if wait or output:
            lines.report(_whole_claims(client.ask(requests, timeout), lambda: lines.good), form)
        else:
            say(f"Requests sent: {client.submit(requests):,}.")
    lines.finish()


def _whole_claims(answers: Iterator["Answer"], total: Callable[[], int]) -> Iterator["Answer"]:
    """The stream's answers, each to a line alone, with the lines of a claim then read together."""
    from covertrace.models.claims.whole_claims import read_together

    with progress() as bars:
        task = bars.add_task("Answering", total=total() or None)
        for answer in read_together(answers):
            bars.update(task, advance=1, total=total())
            yield answer
