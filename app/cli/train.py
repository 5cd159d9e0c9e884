"""Training and evaluating the models."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covertrace.cli.output import Format, FormatOption, Row, names, print_records, progress, say
from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from covertrace.models.training.labels.files import LabelledPlan

app = typer.Typer()


class RecipeName(StrEnum):
    light = "light"
    full = "full"
    paper = "paper"


LabelsArgument = Annotated[list[Path], typer.Argument(help="Labels files (.jsonl), keys (.json) or folders of them.")]
PlansOption = Annotated[
    list[Path],
    typer.Option("--plans", metavar="FOLDER", help="Holds each plan's document, named after its id. Repeatable."),
]
CodesOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Codes with the descriptions that labels lack.")]


@app.command()
def train(
    labels: LabelsArgument,
    plans: PlansOption,
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="The model folder to write. A stopped run resumes from it.")
    ],
    codes: CodesOption = None,
    recipe: Annotated[
        RecipeName, typer.Option(help="Go on from our model, train all afresh, or the paper's Longformer.")
    ] = RecipeName.light,
    base: Annotated[str | None, typer.Option(help="A hub name or folder to start from. [default: our model]")] = None,
    changes: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a field of the recipe. Repeatable.")
    ] = None,
) -> None:
    """Train the models on labelled codes and clauses."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.training.recipe import RECIPES

    given = dict(change.partition("=")[::2] for change in changes or ())
    chosen = RECIPES[recipe].with_changes(({"base": base} if base else {}) | given)
    labelled = _labelled(labels, plans, codes)
    with _train_extra():
        from covertrace.models.training import run
    with progress() as bars:
        task = bars.add_task("Training", total=None)

        def on_step(stage: str, step: int, steps: int, loss: float) -> None:
            said = f", loss {loss:.2f}" if loss else ""
            bars.update(task, completed=step, total=steps, description=f"{stage}{said}")
            if bars.disable and step % max(1, steps // 20) == 0:
                say(f"{stage}: step {step} of {steps}{said}")

        outcome = run.train(labelled, load_vocabulary(), chosen, out, on_step)
    if outcome is None:
        return
    for plan in labelled:
        _report_unmatched(plan.name, outcome.lost[plan.name], len(plan.labels))
    if outcome.validation_loss is None:
        say("No plan was kept aside, so the calibration has not been checked on unseen rows.")
    else:
        say(f"Calibrated on {names(outcome.validation_plans)}, with a loss of {outcome.validation_loss:.3f}.")
    say(f"Trained on {outcome.rows} rows. To use the model, set COVERTRACE_RETRIEVER_MODEL={out}")


@app.command()
def evaluate(
    labels: LabelsArgument,
    plans: PlansOption,
    codes: CodesOption = None,
    model: Annotated[str | None, typer.Option(help="A folder that `train` wrote. [default: the model in use]")] = None,
    threshold: Annotated[float | None, typer.Option(help="τ: a lower chance escalates. [default: 0.25]")] = None,
    untrained: Annotated[bool, typer.Option(help="Also score the shipped trees with the bare cross-encoder.")] = True,
    plot: Annotated[Path | None, typer.Option(help="Draw errors against escalations to this .png or .svg.")] = None,
    form: FormatOption = Format.table,
) -> None:
    """Score the retriever, untrained and trained, against your own labels."""
    from covertrace.models.attributes.vocabulary import load_vocabulary
    from covertrace.models.clauses.folder import open_folder
    from covertrace.models.retrieval.retriever import Retriever
    from covertrace.models.retrieval.settings import Settings
    from covertrace.models.training.evaluation import systems

    settings = Settings(model=model, threshold=threshold)
    vocabulary, reader = load_vocabulary(), open_folder(settings.model)
    retrievers = {
        name: Retriever(vocabulary, settings.changed(untrained=name == systems.UNTRAINED))
        for name in ([systems.UNTRAINED] if untrained else []) + [systems.TRAINED]
    }
    labelled = [systems.tie(plan, vocabulary, reader) for plan in _labelled(labels, plans, codes) if plan.labels]
    if not labelled:
        raise InputError("the keys label only clauses, and evaluating needs labelled codes")
    for name, _, tied in labelled:
        _report_unmatched(name, sum(not row.deciding and not row.silent for row in tied), len(tied))
    with progress() as bars:
        task = bars.add_task("Scoring", total=len(retrievers) * sum(len(plan.rows) for plan in labelled))
        results = systems.evaluate(labelled, vocabulary, retrievers, partial(bars.advance, task))
    rows = list(systems.table(results, settings.threshold))
    print_records(rows, form, {name.replace("_", " ").capitalize(): partial(_cell, name) for name in rows[0]})
    if plot:
        with _train_extra():
            from covertrace.models.training.evaluation.plot import plot as draw
        draw(systems.pooled(results), settings.threshold, plot)


def _labelled(labels: Sequence[Path], folders: Sequence[Path], codes: Path | None) -> list["LabelledPlan"]:
    from covertrace.cli.service_lines import ServiceLines
    from covertrace.models.training.labels.files import read_labels

    descriptions = {line.code: line.description for line in ServiceLines(codes, "labels")} if codes else {}
    return read_labels(labels, folders, descriptions)


def _report_unmatched(plan: str, lost: int, labels: int) -> None:
    if lost:
        say(f"{plan}: {lost} of {labels} labels cite nothing that was found in the plan")


def _cell(name: str, row: Row) -> str:
    value = row[name]
    return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)


@contextmanager
def _train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"this needs {error.name}: install the package's train extra") from None
