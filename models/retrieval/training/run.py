"""A whole training run, from labelled plans to a model folder."""

import os
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs  # type: ignore[import-untyped]
from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.retrieval.gpu import TorchScorer
from covertrace.models.retrieval.labelled.plans import LabelledPlan
from covertrace.models.retrieval.model import (
    ADAPTER,
    CONFIG,
    MANIFEST,
    TOKENIZER,
    WEIGHTS,
    Calibration,
    Manifest,
    Model,
)
from covertrace.models.retrieval.network import forward_of, load_network, merge_adapter
from covertrace.models.retrieval.shortlist import weight_vector
from covertrace.models.retrieval.tokens import Tokens
from covertrace.models.retrieval.training.adapter import add_adapter, save_adapter
from covertrace.models.retrieval.training.checkpoint import Checkpoint
from covertrace.models.retrieval.training.examples import Choices, choices, questions, split_by_plan
from covertrace.models.retrieval.training.features import fit_features
from covertrace.models.retrieval.training.loop import OnStep, Student, fit
from covertrace.models.retrieval.training.objective import averaged, calibrate, unblended
from covertrace.models.retrieval.training.recipe import Recipe
from covertrace.schemas.base import InputError, digest

CALIBRATION_NEGATIVES = 12
CALIBRATION_ROWS = 2000


class Outcome(NamedTuple):
    rows: int
    validation_plans: list[str]
    validation_loss: float | None
    calibration: Calibration


def train(
    plans: Sequence[LabelledPlan], vocabulary: Vocabulary, recipe: Recipe, out: Path, on_step: OnStep = lambda *_: None
) -> Outcome | None:
    """Write a model to `out`, resuming from a checkpoint there. Only the first process gives an outcome."""
    start = _starting_model(recipe)
    _claim(out)
    accelerator = Accelerator(
        mixed_precision="bf16" if recipe.bf16 else "no",
        cpu=not torch.cuda.is_available(),
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    torch.manual_seed(recipe.seed)
    student = Student(_network(start, recipe), unblended(start.manifest.calibration) if recipe.blend else Calibration())
    parts = split_by_plan(plans, recipe)
    features, rows, checks = _prepare(parts, start, vocabulary, recipe)
    data = [(plan.version, [row.label for row in labelled]) for _, plan, labelled in plans]
    checkpoint = Checkpoint(out, digest(recipe, start.version, vocabulary.version, accelerator.num_processes, data))
    fit(student, rows, recipe, accelerator, checkpoint, on_step)
    accelerator.end_training()
    if not accelerator.is_main_process:
        return None
    calibration, loss = averaged(student.blend.calibration()), None
    if checks:
        with accelerator.autocast():
            outputs = _outputs(student, checks)
        calibration, loss = calibrate(calibration, outputs, checks)
    _save(student.network, start, recipe, out)
    replace(start.manifest, calibration=calibration, features=features).save(out)
    for weights in out.glob("*.safetensors"):  # safetensors lets only the owner read what it writes.
        shutil.copymode(out / MANIFEST, weights)
    checkpoint.path.unlink(missing_ok=True)
    return Outcome(len(rows), sorted({plan.name for plan in parts[1]}), loss, calibration)


def _prepare(
    parts: Sequence[Sequence[LabelledPlan]], start: Model, vocabulary: Vocabulary, recipe: Recipe
) -> tuple[dict[str, float], list[Choices], list[Choices]]:
    """Tokenise the training and validation plans, fit the shortlist, and mine each row's hard negatives with it."""
    taught, aside = (questions(part, Tokens(start), vocabulary, recipe) for part in parts)
    if not any(question.right.any() for question in taught):
        raise InputError("no label of the training plans cites a benefit or an exclusion that its plan holds")
    features = fit_features(taught, start.manifest.features)
    mine = partial(choices, weights=weight_vector(features), right=recipe.positives)
    rows = [mine(question, wrong=recipe.candidates) for question in taught]
    checks = [mine(question, wrong=CALIBRATION_NEGATIVES) for question in aside[:: 1 + len(aside) // CALIBRATION_ROWS]]
    return features, rows, checks


def _starting_model(recipe: Recipe) -> Model:
    if recipe.base is None or Path(recipe.base, MANIFEST).exists():
        return Model.open(recipe.base)
    local = Path(recipe.base).is_dir()
    manifest = Manifest(
        base=str(Path(recipe.base).resolve()) if local else recipe.base,
        revision=recipe.revision,
        query_tokens=recipe.query_tokens,
        window_tokens=recipe.window_tokens,
        features={},
    )
    if local:
        return Model(None, manifest)
    commit = Model(None, manifest).file(CONFIG).parent.name  # The hub's cache names each snapshot after its commit.
    return Model(None, replace(manifest, revision=commit))


def _claim(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {out}: {error.strerror}") from None
    if any((out / name).exists() for name in (MANIFEST, ADAPTER, WEIGHTS)):
        raise InputError(f"{out} already holds a model; choose another folder")
    if not os.access(out, os.W_OK):
        raise InputError(f"cannot write to {out}")


def _network(start: Model, recipe: Recipe) -> Any:
    network, fresh = load_network(start)
    if recipe.rank:
        add_adapter(network, recipe.rank, fresh, start.own(ADAPTER))
    else:
        merge_adapter(network, start)
    if recipe.gradient_checkpointing:
        network.gradient_checkpointing_enable({"use_reentrant": False})
    for module in network.modules():
        if isinstance(module, torch.nn.Dropout) and not recipe.dropout:
            module.p = 0
    return network


def _outputs(student: Student, rows: Sequence[Choices]) -> torch.Tensor:
    scorer = TorchScorer(forward_of(student.network.eval()), batch_tokens=4096, queries_at_once=1)
    return torch.from_numpy(scorer.score([pair for row in rows for pair in row.pairs]))


def _save(network: Any, start: Model, recipe: Recipe, out: Path) -> None:
    if recipe.rank:
        save_adapter(network, out / ADAPTER)
        for path in filter(None, map(start.own, (CONFIG, WEIGHTS, TOKENIZER))):
            shutil.copy(path, out)
    else:
        network.save_pretrained(out)
        shutil.copy(start.file(TOKENIZER), out)
