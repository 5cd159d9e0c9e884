"""The loss, and the few numbers that turn an encoder's outputs into calibrated logits."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from covertrace.models.retrieval.model import Calibration
from covertrace.models.retrieval.training.examples import Choices

NEVER = -1e9
PULL = torch.tensor([20.0, 20.0, 1.0])


def choice_loss(logits: Tensor, right: Tensor, silence: bool = False) -> Tensor:
    """Each row's cross-entropy on its right choices taken together. `silence` adds a choice of logit 0 for none."""
    if silence:
        logits, right = pad(logits, (0, 1)), torch.cat([right, ~right.any(1, keepdim=True)], 1)
    return logits.logsumexp(1) - logits.masked_fill(~right, NEVER).logsumexp(1)


class Blend(nn.Module):
    """A Calibration that can be trained. With no `silence` it is the paper's plain softmax, with a temperature."""

    def __init__(self, start: Calibration) -> None:
        super().__init__()
        self.plain = start.silence is None
        self.numbers = nn.Parameter(torch.tensor([start.encoder, start.shortlist, start.silence or 0.0]))

    def forward(self, outputs: Tensor, batch: Sequence[Choices], encoder_only: bool = False) -> Tensor:
        """The loss of each row of the batch, from the encoder's outputs for all their pairs in order."""
        encoder, shortlist, silence = self.numbers
        logits = encoder * outputs
        if not self.plain:
            scores = torch.cat([torch.from_numpy(row.scores) for row in batch]).to(outputs.device)
            logits = logits - silence + (0 if encoder_only else shortlist * scores)
        table = pad_sequence(list(torch.split(logits, [len(row.pairs) for row in batch])), True, NEVER)
        right = pad_sequence([torch.from_numpy(row.right) for row in batch], True).to(outputs.device)
        return choice_loss(table, right, silence=not self.plain)

    def calibration(self) -> Calibration:
        encoder, shortlist, silence = (round(number, 4) for number in self.numbers.tolist())
        return Calibration(encoder=encoder, shortlist=shortlist, silence=None if self.plain else silence)


def averaged(alone: Calibration) -> Calibration:
    """The mean of the encoder's logits and the shortlist's. Trained apart, the two make different mistakes."""
    if alone.silence is None:
        return alone
    return Calibration(encoder=alone.encoder / 2, shortlist=0.5, silence=alone.silence / 2)


def unblended(known: Calibration) -> Calibration:
    """The encoder's share of a blend, to train on from. A new encoder starts cool, as its scale is unknown."""
    if known.silence is None:
        return Calibration(encoder=0.3, silence=0.0)
    return Calibration(encoder=2 * known.encoder, silence=2 * known.silence)


def calibrate(start: Calibration, outputs: Tensor, rows: Sequence[Choices]) -> tuple[Calibration, float]:
    """The calibration that best fits rows which training did not see, and their mean loss. Few rows move it little."""
    blend = Blend(start)
    origin = blend.numbers.detach().clone()
    minimise(blend.numbers, lambda: blend(outputs, rows).sum() + (PULL * (blend.numbers - origin).square()).sum())
    return blend.calibration(), blend(outputs, rows).mean().item()


def minimise(numbers: Tensor, loss: Callable[[], Tensor]) -> None:
    optimiser = torch.optim.LBFGS([numbers], max_iter=100, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        value = loss()
        torch.autograd.backward(value)
        return value

    optimiser.step(evaluate)  # type: ignore[no-untyped-call]
