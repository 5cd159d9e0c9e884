"""A whole training run, from labelled plans to a model folder."""

import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs  # type: ignore[import-untyped]

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses import folder as clause_folder
from covertrace.models.clauses.retyping import current
from covertrace.models.retrieval.model import TREES, Calibration, Model
from covertrace.models.retrieval.trees import Trees
from covertrace.models.training.clauses.run import STAMP, OnProgress, fit_clause_models
from covertrace.models.training.encoder.examples import validation_plans
from covertrace.models.training.encoder.folders import check_writable, starting_model
from covertrace.models.training.encoder.run import fit_encoder
from covertrace.models.training.folds import folds_of
from covertrace.models.training.labels.files import LabelledPlan
from covertrace.models.training.recipe import Recipe
from covertrace.models.training.trees.cases import Case, cases_of
from covertrace.models.training.trees.fitting import Fitter
from covertrace.schemas.base import InputError

FOLDS = "folds"


class Report(NamedTuple):
    """`lost` counts, by plan, the labels that cite nothing which was found in it."""

    rows: int
    lost: dict[str, int]
    validation_plans: list[str]
    validation_loss: float | None


def train(
    plans: Sequence[LabelledPlan], vocabulary: Vocabulary, recipe: Recipe, out: Path, on_progress: OnProgress
) -> Report | None:
    """Write a model to `out`, going on from what a stopped run left there. Only the first process gives an outcome.

    Trees must learn from clauses as an unseen plan's are read. So a run afresh also trains a clause model without each
    fold, and leaves in FOLDS a whole model that never saw that fold's plans.
    """
    if not any(plan.labels for plan in plans):
        raise InputError("the keys label only clauses, and training needs labelled codes too")
    start = starting_model(recipe)
    folds = folds_of([plan for plan in plans if plan.labels or not plan.is_composed], recipe.folds)
    start_trees = None if recipe.afresh else Trees.load(start.trees)
    aside = validation_plans(sorted({plan.name for plan in plans if plan.labels}), recipe)
    check_writable(out)
    accelerator = Accelerator(
        mixed_precision="bf16" if recipe.bf16 else "no",
        cpu=not torch.cuda.is_available(),
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    readers = {fold: out / FOLDS / str(fold) if recipe.afresh else start.folder for fold in folds.values()}
    with accelerator.main_process_first():
        if recipe.afresh:
            held = {out / FOLDS / str(n): {name for name in folds if folds[name] == n} for n in sorted(readers)}
            fit_clause_models(plans, held | {out: set()}, vocabulary, recipe, on_progress)
        elif start.folder and (own := start.folder / clause_folder.SUBFOLDER).is_dir():
            shutil.copytree(own, out / own.name, dirs_exist_ok=True)
    cases = list(_cases(plans, folds, readers, vocabulary, on_progress))
    if not any(case.grades["governing"].any() for case in cases if case.label.plan not in aside):
        raise InputError("no label of the training plans cites a benefit or an exclusion that its plan holds")
    fitter = Fitter(cases, start_trees, recipe.seed)
    trees, held_out = fitter.fit()
    if accelerator.is_main_process:
        trees.save(out / TREES)
        if recipe.afresh:
            _save_folds(fitter.without_fold, folds, start, out)
    scored = [(case, held.chances["governing"]) for case, held in zip(cases, held_out, strict=True)]
    loss = fit_encoder(scored, aside, start, vocabulary, recipe, accelerator, out, partial(on_progress, "Encoder"))
    if not accelerator.is_main_process:
        return None
    for stamp in out.rglob(STAMP):
        stamp.unlink()
    lost = {plan.name: sum(case.is_lost for case in cases if case.label.plan == plan.name) for plan in plans}
    return Report(len(cases), lost, sorted(aside), loss)


def _cases(
    plans: Sequence[LabelledPlan],
    folds: dict[str, int],
    readers: dict[int, Path | None],
    vocabulary: Vocabulary,
    on_progress: OnProgress,
) -> Iterator[Case]:
    labelled = sorted((plan for plan in plans if plan.labels), key=lambda plan: folds[plan.name])
    for number, plan in enumerate(labelled, 1):
        reader = clause_folder.open_folder(readers[folds[plan.name]] or clause_folder.DEFAULT)
        yield from cases_of(current(plan.read(reader), vocabulary, reader), plan, folds[plan.name], vocabulary)
        on_progress("Reading plans", number, len(labelled), 0)


def _save_folds(without_fold: dict[int, Trees], folds: dict[str, int], start: Model, out: Path) -> None:
    """The cross-encoder is trained once, on all the folds, so a fold's model does without it."""
    for fold, trees in without_fold.items():
        trees.save(out / FOLDS / str(fold) / TREES)
        msgspec.structs.replace(start.manifest, calibration=Calibration(encoder=0)).save(out / FOLDS / str(fold))
    (out / FOLDS / "plans.json").write_bytes(msgspec.json.format(msgspec.json.encode(folds)))
