"""What every way of running the encoder shares: pairs of token ids in, logits out."""

from collections.abc import Iterable
from typing import Protocol

from covertrace.models.encoders.cpu import Ids
from covertrace.models.encoders.weights import Floats

Pair = tuple[Ids, Ids]


class Scorer(Protocol):
    """`queries_at_once` is how many queries' pairs it takes to keep it busy."""

    queries_at_once: int

    def score(self, pairs: Iterable[Pair]) -> Floats:
        """Each pair's raw logit. Work on the first pairs may start while later ones are still being made."""
