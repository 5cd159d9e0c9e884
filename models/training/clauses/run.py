"""Training a run's clause models, less those that a stopped run has finished."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.boosters import save_boosters
from covertrace.models.clauses.folder import CONTEXT, SUBFOLDER, open_folder
from covertrace.models.clauses.model import ClauseModel
from covertrace.models.clauses.windows import Tokens
from covertrace.models.documents.layout import read_layout
from covertrace.models.encoders.encoder import Encoder
from covertrace.models.training.clauses.context import fit_context
from covertrace.models.training.clauses.examples import LabelledDocument, labelled_document
from covertrace.models.training.clauses.fitting import fit_clauses, fit_screen
from covertrace.models.training.clauses.network import ClauseNetwork
from covertrace.models.training.clauses.threads import side_by_side
from covertrace.models.training.encoder.loop import OnStep
from covertrace.models.training.labels.files import LabelledPlan
from covertrace.models.training.labels.format import Key
from covertrace.models.training.recipe import Recipe
from covertrace.schemas.base import InputError, digest

OnProgress = Callable[[str, int, int, float], None]
"""Gets the name of a stage, its step, their number and the loss."""

STAMP = "clauses.checkpoint"
"""Holds a digest of what a finished clause model was trained on, so that only the same run takes it up again."""


def fit_clause_models(
    plans: Sequence[LabelledPlan],
    held_out: Mapping[Path, set[str]],
    vocabulary: Vocabulary,
    recipe: Recipe,
    on_progress: OnProgress,
) -> None:
    """Write a clause model into each model folder, trained on all the plans but those named for it."""
    keyed = [(plan.key, plan.file) for plan in plans if plan.key]
    if not all(any(key.clauses and key.plan not in names for key, _ in keyed) for names in held_out.values()):
        raise InputError("training afresh needs keys that label the clauses of plans from two issuers or more")
    base = Encoder.pinned(recipe.clause_base, recipe.clause_revision)
    if base.config.get("architectures") != ["BertModel"]:
        raise InputError(f"clause_base must be a BertModel with no head, and {recipe.clause_base} is not")
    settings = base.base, base.revision, recipe.clause_epochs, recipe.bf16, recipe.seed, vocabulary.version
    run = digest(settings, [key for key, _ in keyed], [sorted(names) for names in held_out.values()])
    unfinished = [folder for folder in held_out if not (folder / STAMP).exists() or (folder / STAMP).read_text() != run]
    if not unfinished and all((folder / SUBFOLDER / CONTEXT).exists() for folder in held_out):
        return
    documents, tokens = [_document(key, file, vocabulary) for key, file in keyed], Tokens(base, vocabulary)
    always = [each for each in documents if not any(each.key.plan in names for names in held_out.values())]

    start = ClauseNetwork(base, vocabulary)
    if unfinished:  # Every model starts from one pass over the plans that are in no fold.
        whole = [each._replace(key=replace(each.key, weight=1)) for each in always]
        fit_clauses(start, whole, tokens, 1, recipe, partial(on_progress, "Clause models' common start"))

    def fit_one(folder: Path, on_step: OnStep) -> None:
        (folder / STAMP).unlink(missing_ok=True)
        (folder / SUBFOLDER / CONTEXT).unlink(missing_ok=True)
        network, taught = deepcopy(start), [each for each in documents if each.key.plan not in held_out[folder]]
        fit_clauses(network, taught, tokens, recipe.clause_epochs, recipe, on_step)
        network.save(folder / SUBFOLDER, fit_screen(taught, tokens))
        (folder / STAMP).write_text(run)

    unfinished.sort(key=lambda folder: len(held_out[folder]))  # The longest to train goes first.
    side_by_side([partial(fit_one, folder) for folder in unfinished], partial(on_progress, "Clause models"))
    _fit_second_readings(documents, held_out, vocabulary)


def _fit_second_readings(
    documents: Sequence[LabelledDocument], held_out: Mapping[Path, set[str]], vocabulary: Vocabulary
) -> None:
    read = []
    for folder, names in held_out.items():
        model = ClauseModel(open_folder(folder), vocabulary)
        unseen = (each for each in documents if each.key.plan in names)
        read += [(each, model.tables(each.pieces, model.first_readings(each.pieces))) for each in unseen]
    for folder, names in held_out.items():
        taught = [pair for pair in read if pair[0].key.plan not in names]
        save_boosters(fit_context(taught, vocabulary), folder / SUBFOLDER / CONTEXT)


def _document(key: Key, file: Path, vocabulary: Vocabulary) -> LabelledDocument:
    if file.suffix == ".json":
        raise InputError(f"{file} is a plan that was read already; clause labels need its document")
    try:
        layout = read_layout(file.name, file.read_bytes(), key.pages)
    except (OSError, InputError) as error:
        raise InputError(f"{file}: {error}") from None
    return labelled_document(key, layout, vocabulary)
