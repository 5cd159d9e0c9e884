"""Training the cross-encoder on the choices that the trees find hard."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator  # type: ignore[import-untyped]
from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.encoders.encoder import ADAPTER
from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.encoder.network import forward_of, load_network, merge_adapter
from covertrace.models.retrieval.encoder.tokens import Tokens
from covertrace.models.retrieval.encoder.torch_scorer import TorchScorer
from covertrace.models.retrieval.model import Model
from covertrace.models.training.encoder.adapter import add_adapter
from covertrace.models.training.encoder.checkpoint import Checkpoint
from covertrace.models.training.encoder.examples import Choices, choices
from covertrace.models.training.encoder.folders import save_model
from covertrace.models.training.encoder.loop import OnStep, Student, fit
from covertrace.models.training.encoder.objective import calibrate
from covertrace.models.training.recipe import Recipe
from covertrace.models.training.trees.cases import Case
from covertrace.schemas.base import InputError, digest

CALIBRATION_CHOICES, CALIBRATION_ROWS = 3, 1500


def fit_encoder(
    scored: Sequence[tuple[Case, Floats]],
    aside: set[str],
    start: Model,
    vocabulary: Vocabulary,
    recipe: Recipe,
    accelerator: Accelerator,
    out: Path,
    on_step: OnStep,
) -> float | None:
    """Write the encoder and the manifest to `out`, resuming from a checkpoint there. Give the validation loss."""
    torch.manual_seed(recipe.seed)
    student, tokens = Student(_network(start, recipe)), Tokens(start, vocabulary)

    def mine(is_aside: bool, right: int, wrong: int) -> list[Choices]:
        chosen = (pair for pair in scored if (pair[0].label.plan in aside) == is_aside)
        return list(filter(None, (choices(*pair, tokens, right, wrong) for pair in chosen)))

    rows, checks = (
        mine(False, recipe.positives, recipe.candidates),
        mine(True, CALIBRATION_CHOICES, CALIBRATION_CHOICES),
    )
    labels = [case.label for case, _ in scored]
    checkpoint = Checkpoint(out, digest(recipe, start.version, vocabulary.version, accelerator.num_processes, labels))
    try:
        if rows:
            fit(student, rows, recipe, accelerator, checkpoint, on_step)
    except torch.OutOfMemoryError:
        raise InputError("the GPU ran out of memory: use --set to lower micro_batch or negatives") from None
    accelerator.end_training()
    if not accelerator.is_main_process:
        return None
    calibration, loss = start.manifest.calibration, None
    if checks := checks[:: 1 + len(checks) // CALIBRATION_ROWS]:
        with accelerator.autocast():
            calibration, loss = calibrate(calibration, _outputs(student, checks), checks)
    save_model(student.network, replace(start.manifest, format=2, calibration=calibration), start, recipe, out)
    checkpoint.path.unlink(missing_ok=True)
    return loss


def _network(start: Model, recipe: Recipe) -> Any:
    network, fresh = load_network(start)
    if recipe.rank:
        add_adapter(network, recipe.rank, fresh, start.encoder.own(ADAPTER))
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
