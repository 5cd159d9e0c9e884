"""The training loop. Each step's rows, negatives and dropout follow from the seed, so a resumed run is the same run."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator  # type: ignore[import-untyped]
from torch import Tensor, nn

from covertrace.models.retrieval.encoder.network import forward_of
from covertrace.models.training.encoder.checkpoint import Checkpoint
from covertrace.models.training.encoder.examples import Choices, draw
from covertrace.models.training.encoder.objective import choice_loss
from covertrace.models.training.recipe import Recipe

OnStep = Callable[[int, int, float], None]
WARM_UP = 0.06


class Student(nn.Module):
    """The encoder and its loss as one module, for accelerate to spread over processes."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        self._logits = forward_of(network)

    def forward(self, batch: Sequence[Choices]) -> Any:
        return choice_loss(self._logits([pair for row in batch for pair in row.pairs]), batch).sum()


def fit(
    student: Student,
    rows: Sequence[Choices],
    recipe: Recipe,
    accelerator: Accelerator,
    checkpoint: Checkpoint,
    on_step: OnStep,
) -> None:
    """Every process takes `recipe.batch` rows at each step. `on_step` gets the step, their number and the loss."""
    spread = accelerator.prepare(student.train())
    optimiser = _optimiser(student, recipe)
    rates = [group["lr"] for group in optimiser.param_groups]
    size = recipe.batch * accelerator.num_processes
    steps = math.ceil(recipe.epochs * len(rows) / size)
    generator = np.random.default_rng(recipe.seed)
    order = np.concatenate([generator.permutation(len(rows)) for _ in range(1 + steps * size // len(rows))])
    for step in range(checkpoint.resume(optimiser), steps):
        generator = np.random.default_rng([recipe.seed, step, accelerator.process_index])
        torch.manual_seed(int(generator.integers(2**32)))
        mine = order[step * size : (step + 1) * size][accelerator.process_index :: accelerator.num_processes]
        loss = _backward(
            spread, [draw(rows[at], recipe.negatives, generator) for at in mine], recipe.micro_batch, accelerator
        )
        nn.utils.clip_grad_norm_(student.network.parameters(), 1.0)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / math.ceil(WARM_UP * steps), 1 - step / steps)
        optimiser.step()
        optimiser.zero_grad()
        if accelerator.is_main_process:
            if (step + 1) % recipe.checkpoint_every == 0:
                checkpoint.save(optimiser, step + 1)
            on_step(step + 1, steps, loss)


def _optimiser(student: Student, recipe: Recipe) -> torch.optim.Optimizer:
    trained = [parameter for parameter in student.network.parameters() if parameter.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": [parameter for parameter in trained if parameter.dim() > 1], "weight_decay": recipe.weight_decay},
        {"params": [parameter for parameter in trained if parameter.dim() <= 1]},
    ]
    return torch.optim.AdamW(groups, lr=recipe.learning_rate, weight_decay=0, fused=True)


def _backward(spread: nn.Module, batch: Sequence[Choices], at_once: int, accelerator: Accelerator) -> float:
    total = 0.0
    for start in range(0, len(batch), at_once):
        with nullcontext() if start + at_once >= len(batch) else accelerator.no_sync(spread):
            loss: Tensor = spread(batch[start : start + at_once]) / len(batch)
            accelerator.backward(loss)
        total += loss.item()
    return total
