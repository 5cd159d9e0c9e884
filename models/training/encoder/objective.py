"""The encoder's loss, and the weight with which its outputs join the trees'."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from covertrace.models.retrieval.model import Calibration
from covertrace.models.training.encoder.examples import Choices

NEVER = -1e9
_WEIGHTS, _PULL = np.linspace(0, 1.5, 31).round(2).tolist(), 20


def choice_loss(logits: Tensor, batch: Sequence[Choices]) -> Tensor:
    """Each row's cross-entropy on its right choices taken together, from the logits of all their pairs in order."""
    table = pad_sequence(list(torch.split(logits, [len(row.pairs) for row in batch])), True, NEVER)
    right = pad_sequence([torch.from_numpy(row.right) for row in batch], True).to(logits.device)
    return table.logsumexp(1) - table.masked_fill(~right, NEVER).logsumexp(1)


def calibrate(start: Calibration, outputs: Tensor, rows: Sequence[Choices]) -> tuple[Calibration, float]:
    """The weight that best fits rows which training did not see, and their mean loss. Few rows move it little."""
    scores = torch.cat([torch.from_numpy(row.scores) for row in rows])
    losses = {weight: choice_loss(scores + weight * outputs, rows).sum().item() for weight in _WEIGHTS}
    best = min(losses, key=lambda weight: losses[weight] + _PULL * (weight - start.encoder) ** 2)
    return Calibration(encoder=best), losses[best] / len(rows)
