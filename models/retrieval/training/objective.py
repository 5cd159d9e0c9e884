"""The loss, and the few numbers that turn an encoder's outputs into calibrated logits."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from covertrace.models.retrieval.model import Calibration
from covertrace.models.retrieval.training.examples import Choices

NEVER = -1e9


def choice_loss(logits: Tensor, right: Tensor, silence: bool = False) -> Tensor:
    """Each row's cross-entropy on its right choices taken together. `silence` adds a choice of logit 0 for none."""
    if silence:
        logits, right = pad(logits, (0, 1)), torch.cat([right, ~right.any(1, keepdim=True)], 1)
    return logits.logsumexp(1) - logits.masked_fill(~right, NEVER).logsumexp(1)


class Blend(nn.Module):
    """A Calibration that can be trained. One with no `silence` is the paper's plain softmax, with a temperature."""

    def __init__(self, start: Calibration) -> None:
        super().__init__()
        self.plain = start.silence is None
        self.numbers = nn.Parameter(torch.tensor([start.encoder, start.shortlist, start.silence or 0.0]))

    def forward(self, outputs: Tensor, batch: Sequence[Choices]) -> Tensor:
        """The loss of each row of the batch, from the encoder's outputs for all their pairs in order."""
        encoder, shortlist, silence = self.numbers
        scores, right, boost = (
            pad_sequence([torch.from_numpy(getattr(row, name)) for row in batch], True, fill).to(outputs.device)
            for name, fill in (("scores", 0), ("right", 0), ("boost", NEVER))
        )
        logits = encoder * pad_sequence(list(torch.split(outputs, [len(row.pairs) for row in batch])), True) + boost
        if self.plain:
            return choice_loss(logits, right)
        return choice_loss(logits + shortlist * scores - silence, right, silence=True)

    def calibration(self) -> Calibration:
        encoder, shortlist, silence = (round(number, 4) for number in self.numbers.tolist())
        return Calibration(encoder=encoder, shortlist=shortlist, silence=None if self.plain else silence)


def calibrate(start: Calibration, outputs: Tensor, rows: Sequence[Choices]) -> tuple[Calibration, float]:
    """The calibration that best fits rows which training did not see, and their mean loss. Few rows move it little."""
    blend = Blend(start)
    origin = blend.numbers.detach().clone()
    minimise(blend.numbers, lambda: blend(outputs, rows).sum() + 2 * (blend.numbers - origin).square().sum())
    return blend.calibration(), blend(outputs, rows).mean().item()


def minimise(numbers: Tensor, loss: Callable[[], Tensor]) -> None:
    optimiser = torch.optim.LBFGS([numbers], max_iter=100, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        value = loss()
        torch.autograd.backward(value)
        return value

    optimiser.step(evaluate)  # type: ignore[no-untyped-call]
