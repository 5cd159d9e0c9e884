"""Training a run's clause models, less those that a stopped run has finished."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.folder import SUBFOLDER
from covertrace.models.documents.layout import Layout, read_layout
from covertrace.models.encoders.encoder import Encoder
from covertrace.models.training.clauses.examples import labelled_document
from covertrace.models.training.clauses.fitting import fit_clauses
from covertrace.models.training.labels.files import LabelledPlan
from covertrace.models.training.labels.format import Key
from covertrace.models.training.recipe import Recipe
from covertrace.schemas.base import InputError, digest

OnProgress = Callable[[str, int, int, float], None]
"""Gets the name of a stage, its step, their number and the loss."""

STAMP = "clauses.checkpoint"
"""Holds a digest of what a finished clause model was trained on, so that only the same run takes it up again."""


def fit_clause_models(
    taught: Mapping[Path, Sequence[LabelledPlan]], vocabulary: Vocabulary, recipe: Recipe, on_progress: OnProgress
) -> None:
    """Write a clause model into each model folder, trained on the plans given for it."""
    if not all(any(key.clauses for key, _ in _keyed(plans)) for plans in taught.values()):
        raise InputError("training afresh needs keys that label the clauses of plans from two issuers or more")
    base, layout = Encoder.pinned(recipe.clause_base, recipe.clause_revision), cache(_layout)
    if base.config.get("architectures") != ["BertModel"]:
        raise InputError(f"clause_base must be a BertModel with no head, and {recipe.clause_base} is not")
    settings = base.base, base.revision, recipe.clause_epochs, recipe.bf16, recipe.seed, vocabulary.version
    for number, (folder, plans) in enumerate(taught.items(), 1):
        stamp, run = folder / STAMP, digest(settings, [key for key, _ in _keyed(plans)])
        if stamp.exists() and stamp.read_text() == run:
            continue
        stamp.unlink(missing_ok=True)
        documents = [labelled_document(key, layout(file, key.pages), vocabulary) for key, file in _keyed(plans)]
        on_step = partial(on_progress, f"Clause model {number} of {len(taught)}")
        fit_clauses(documents, base, vocabulary, folder / SUBFOLDER, recipe, on_step)
        stamp.write_text(run)


def _keyed(plans: Sequence[LabelledPlan]) -> Iterator[tuple[Key, Path]]:
    return ((plan.key, plan.file) for plan in plans if plan.key)


def _layout(file: Path, pages: str | None) -> Layout:
    if file.suffix == ".json":
        raise InputError(f"{file} is a plan that was read already; clause labels need its document")
    try:
        return read_layout(file.name, file.read_bytes(), pages)
    except (OSError, InputError) as error:
        raise InputError(f"{file}: {error}") from None
