"""A BERT cross-encoder on the CPU."""

from collections.abc import Iterable

import numpy as np

from covertrace.models.encoders.cpu import CpuBert
from covertrace.models.encoders.encoder import Encoder
from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.encoder.pairs import Pair


class CpuScorer:
    queries_at_once = 32

    def __init__(self, encoder: Encoder, threads: int | None = None) -> None:
        self._bert = CpuBert(encoder, threads)

    def score(self, pairs: Iterable[Pair]) -> Floats:
        return np.fromiter(self._bert.threads.map(lambda pair: self._bert(*pair).item(), pairs), np.float32)
