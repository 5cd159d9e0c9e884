"""Scoring with torch: on a GPU, or on the CPU for an encoder that is not BERT."""

import logging
import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.encoder.network import Forward, forward_of, load_network, merge_adapter
from covertrace.models.retrieval.encoder.pairs import Pair
from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.settings import Settings

log = logging.getLogger(__name__)
SORTED_TOGETHER = 2048
BATCHES_BEFORE_GROWING = 256
# Only torch's own allocator raises OutOfMemoryError. The driver's and cuBLAS's failures are other RuntimeErrors.
_NO_MEMORY = re.compile("out of memory|ALLOC_FAILED")


class TorchScorer:
    """Sorts the pairs of many requests by length and cuts them into batches of at most `batch_tokens` tokens.

    That limit halves when memory runs out. It grows back, since another process may have caused the lack.
    """

    def __init__(self, forward: Forward, batch_tokens: int, queries_at_once: int) -> None:
        self._forward, self.queries_at_once = forward, queries_at_once
        self._batch_tokens = self._most_tokens = batch_tokens
        self._batches_that_fitted = 0

    @classmethod
    def load(cls, model: Model, settings: Settings, device: str) -> "TorchScorer":
        network, _ = load_network(model)
        merge_adapter(network, model)
        network.requires_grad_(False).eval()
        if device == "cpu":  # One pair at a time, so that no other pair can change its sums.
            return cls(forward_of(network), batch_tokens=1, queries_at_once=1)
        network.to(device, torch.float16)
        forward = forward_of(network, partial(torch.compile, dynamic=True)) if settings.compile else forward_of(network)
        return cls(forward, settings.batch_tokens, queries_at_once=1024)

    @torch.no_grad()
    def score(self, pairs: Iterable[Pair]) -> Floats:
        """A GPU works on the pairs that have come while the next are made. Only the last line waits for it."""
        coming, outputs = iter(pairs), []
        places: list[int] = []
        while group := list(islice(coming, SORTED_TOGETHER)):
            order = np.argsort([-len(query) - len(passage) for query, passage in group], kind="stable")
            outputs += self._start([group[at] for at in order.tolist()])
            places += (order + len(places)).tolist()
        logits = np.empty(len(places), np.float32)
        logits[places] = torch.cat(outputs).cpu().numpy() if outputs else 0
        return logits

    def _start(self, longest_first: Sequence[Pair]) -> list[Tensor]:
        done, outputs = 0, []
        while done < len(longest_first):
            longest = sum(map(len, longest_first[done]))
            batch = longest_first[done : done + max(1, self._batch_tokens // longest)]
            if (logits := self._if_it_fits(batch)) is None:
                self._shrink(len(batch) * longest)
            else:
                outputs.append(logits)
                done += len(batch)
                self._grow()
        return outputs

    def _if_it_fits(self, batch: Sequence[Pair]) -> Tensor | None:
        try:
            return self._forward(batch)
        except RuntimeError as error:
            if len(batch) == 1 or not _NO_MEMORY.search(str(error)):
                raise
            return None

    def _shrink(self, too_many: int) -> None:
        self._batch_tokens, self._batches_that_fitted = too_many // 2, 0
        torch.cuda.empty_cache()
        log.warning("out of memory: batches now hold at most %d tokens", self._batch_tokens)

    def _grow(self) -> None:
        self._batches_that_fitted += 1
        if self._batches_that_fitted % BATCHES_BEFORE_GROWING == 0:
            self._batch_tokens = min(2 * self._batch_tokens, self._most_tokens)
