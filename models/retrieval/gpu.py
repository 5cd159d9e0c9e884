"""Scoring with torch: on a GPU, or on the CPU for an encoder that is not BERT."""

import logging
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch

from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.network import Forward, forward_of, load_network, merge_adapter
from covertrace.models.retrieval.settings import Settings
from covertrace.models.retrieval.tokens import Floats, Pair

log = logging.getLogger(__name__)


class TorchScorer:
    """Sorts the pairs of many requests by length and cuts them into batches of at most `batch_tokens` tokens."""

    def __init__(self, forward: Forward, batch_tokens: int, queries_at_once: int) -> None:
        self._forward = forward
        self.batch_tokens, self.queries_at_once = batch_tokens, queries_at_once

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
    def score(self, pairs: Sequence[Pair]) -> Floats:
        lengths = np.array([len(query) + len(passage) for query, passage in pairs], np.int64)
        order = np.argsort(-lengths, kind="stable")
        waiting = [pairs[at] for at in order.tolist()]
        done, outputs = 0, [torch.empty(0)]
        while done < len(waiting):
            longest = int(lengths[order[done]])
            batch = waiting[done : done + max(1, self.batch_tokens // longest)]
            try:
                outputs.append(self._forward(batch))
                done += len(batch)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                self.batch_tokens = len(batch) * longest // 2
                log.warning("out of memory: batches now hold at most %d tokens", self.batch_tokens)
        logits = np.empty(len(pairs), np.float32)
        logits[order] = torch.cat([output.cpu() for output in outputs]).numpy()  # The first wait for the device.
        return logits
