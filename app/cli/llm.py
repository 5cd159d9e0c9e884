"""The LLM builder's own commands."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covertrace.cli.output import Columns, Format, FormatOption, names, print_records, progress, say
from covertrace.cli.plan_options import OptionOption, OverridesOption, PagesOption, RiderOption, load_plan
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.models.llm.asking import OnProgress
    from covertrace.models.llm.estimate import Estimate
    from covertrace.models.llm.prompts.questions import Question
    from covertrace.models.llm.settings import Settings
    from covertrace.schemas.plans import Plan

app = typer.Typer()

PlanArgument = Annotated[Path, typer.Argument(metavar="FILE", help="The plan document.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Print the LLM's tokens and cost, and ask it nothing.")]

_FAULTS_SHOWN = 50
_ESTIMATES: Columns = {
    "Task": lambda row: row["task"],
    "Items": lambda row: str(row["items"]),
    "Prompts": lambda row: str(row["prompts"]),
    "Input tokens": lambda row: str(row["input_tokens"]),
    "Output tokens": lambda row: str(row["output_tokens"]),
    "Dollars": lambda row: f"{row['dollars']:.2f}",
}
_DESCRIBED: Columns = {
    "Code": lambda row: row["code"],
    "True": lambda row: names(row["true"]),
    "Unknown": lambda row: names(row["maybe"]),
    "Proposed": lambda row: names([f"{new['name']} ({new['label']})" for new in row["new"]]),
}


def print_dry_run(plan: "Plan", form: Format) -> None:
    """What building this plan's rules would cost, beyond the answers already kept."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.llm.estimate import estimate_build
    from covertrace.models.llm.settings import Settings

    settings = Settings()
    _print_estimate(estimate_build(plan, load_vocabulary(), settings), settings, form)


def say_usage() -> None:
    """What this command has spent."""
    from covertrace.models.llm.usage import totals

    used = totals()
    say(f"The LLM read {used.input_tokens:,} tokens and wrote {used.output_tokens:,}, for ${used.dollars:.2f}.")


@contextmanager
def _asking() -> Iterator["OnProgress"]:
    """A bar while the LLM is asked, and then what it cost, however that ends."""
    try:
        with progress() as bars:
            bar = bars.add_task("Asking the LLM", total=None)
            yield lambda task, done, total: bars.update(bar, description=f"Asking: {task}", completed=done, total=total)
    finally:
        say_usage()


def _print_estimate(estimate: "Estimate", settings: "Settings", form: Format) -> None:
    print_records([estimate._asdict()], form, _ESTIMATES)
    prices = f"${settings.input_price:g} in and ${settings.output_price:g} out for a million tokens"
    say(f"About ${estimate.dollars:.2f} before any reasoning, at {prices}. The cap is ${settings.max_dollars:.2f}.")
    say(f"Nothing was sent to {settings.model}.")


def _export(questions: Sequence["Question"], output: Path, settings: "Settings") -> None:
    from covertrace.models.llm.batch import export

    export(questions, output, settings)
    if questions:
        say(f"Wrote {len(questions):,} {questions[0].task} requests to {output}. Import the results, then repeat this.")
    else:
        say(f"Nothing is left to ask, so {output} is empty.")


@app.command()
def build(
    file: PlanArgument,
    dry_run: DryRunOption = False,
    pages: PagesOption = None,
    option: OptionOption = None,
    rider: RiderOption = None,
    overrides: OverridesOption = None,
    form: FormatOption = Format.table,
) -> None:
    """Ask the LLM all that a plan needs, so that `--builder llm` finds its answers ready."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.llm.builder import build_rules

    plan = load_plan(file, pages=pages, option=option, riders=rider, overrides=overrides)
    if dry_run:
        print_dry_run(plan, form)
        return
    with _asking() as on_progress:
        rule_set = build_rules(plan, load_vocabulary(), on_progress)
    say(f"{len(rule_set.rules):,} rules in rule set {rule_set.version}.")


@app.command("export")
def export_requests(
    file: PlanArgument,
    output: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the requests, as JSON lines.")],
    pages: PagesOption = None,
    option: OptionOption = None,
    rider: RiderOption = None,
    overrides: OverridesOption = None,
) -> None:
    """Write a plan's unanswered prompts as a Batch API file."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.llm.builder import judge_of
    from covertrace.models.llm.settings import Settings

    plan = load_plan(file, pages=pages, option=option, riders=rider, overrides=overrides)
    settings = Settings()
    _export(judge_of(plan, load_vocabulary(), settings).questions(settings.prompt_tokens), output, settings)


@app.command("import")
def import_results(file: Annotated[Path, typer.Argument(metavar="FILE", help="A Batch API results file.")]) -> None:
    """Check and keep the results of an exported batch. Fails if any line was not wholly usable."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.llm import batch

    results = list(batch.import_results(file, load_vocabulary()))
    if not results:
        raise InputError(f"{file} holds no results")
    faulty = [result for result in results if result.fault]
    for result in faulty[:_FAULTS_SHOWN]:
        say(f"{file}, line {result.line}: {result.fault}")
    read, written = sum(result.input_tokens for result in results), sum(result.output_tokens for result in results)
    say(f"Kept {len(results) - len(faulty):,} whole results; the LLM read {read:,} tokens and wrote {written:,}.")
    if faulty:
        raise InputError(f"{len(faulty):,} results were not wholly usable; export again to ask for what is missing")


@app.command()
def attributes(
    codes: Annotated[
        list[str] | None, typer.Argument(help="Codes in an imported catalogue. [default: those known only by class]")
    ] = None,
    accept: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Add this proposed attribute.")] = None,
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Ask through a Batch API file.")] = None,
    dry_run: DryRunOption = False,
    form: FormatOption = Format.table,
) -> None:
    """Give codes their attributes from a catalogue's descriptions, once, for every plan."""
    import msgspec

    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.llm.asking import Asker
    from covertrace.models.llm.describing import Describer
    from covertrace.models.llm.estimate import estimate
    from covertrace.models.llm.settings import Settings

    vocabulary, settings = load_vocabulary(), Settings()
    describer = Describer(codes or (), vocabulary, settings)
    questions = describer.questions(settings.prompt_tokens)
    if dry_run:
        _print_estimate(estimate("describe", questions, settings), settings, form)
        return
    if export:
        _export(questions, export, settings)
        if questions:
            return
    with _asking() as on_progress:
        Asker(vocabulary, settings).finish(describer, on_progress)
    describer.store(accept or ())
    print_records(map(msgspec.to_builtins, describer.answers()), form, _DESCRIBED)
