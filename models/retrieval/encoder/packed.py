"""BERT over pairs laid end to end, with no padding. The same code runs on a GPU, and in training."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from covertrace.models.encoders.cpu import Ids
from covertrace.models.retrieval.encoder.attention import Layout, attend
from covertrace.models.retrieval.encoder.pairs import Pair


class Packed(NamedTuple):
    """For each token: its id, 0 in a query and 1 in a passage, and its place in its pair."""

    ids: Tensor
    sides: Tensor
    places: Tensor
    layout: Layout


def pack(pairs: Sequence[Pair], device: torch.device) -> Packed:
    """Nothing here waits for the device, so the host can prepare one batch while a GPU works on another."""
    parts = [part for pair in pairs for part in pair]
    sizes = np.fromiter(map(len, parts), np.int32, len(parts))
    lengths = sizes[::2] + sizes[1::2]
    edges = np.flatnonzero(np.diff(lengths, prepend=0))
    runs = list(zip(np.diff(edges, append=len(lengths)).tolist(), lengths[edges].tolist(), strict=True))
    ids, queries = _send(np.concatenate(parts), device), _send(sizes[::2].copy(), device)
    bounds = _send(np.cumsum(np.append(0, lengths), dtype=np.int32), device)
    owners = torch.repeat_interleave(bounds.diff(), output_size=len(ids))
    places = torch.arange(len(ids), device=device) - bounds[owners]
    return Packed(ids, (places >= queries[owners]).int(), places, Layout(bounds, runs))


def _send(array: Ids, device: torch.device) -> Tensor:
    """A copy from memory that is not pinned may wait for the GPU's earlier work."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


class PackedBert:
    """Runs the modules of a BertForSequenceClassification. `wrap` may compile the steps that treat tokens alike."""

    def __init__(self, network: Any, wrap: Callable[[Any], Any]) -> None:
        self._network = network
        self._embed, self._finish = wrap(_embed), wrap(_finish)

    def __call__(self, pairs: Sequence[Pair]) -> Tensor:
        bert, batch = self._network.bert, pack(pairs, self._network.device)
        hidden = self._embed(bert.embeddings, batch.ids, batch.sides, batch.places)
        for layer in bert.encoder.layer:
            last = layer is bert.encoder.layer[-1]  # Only each pair's first token is read from it.
            rows = hidden[batch.layout.bounds[:-1]] if last else hidden
            hidden = self._finish(layer, _self_attention(layer.attention.self, rows, hidden, batch.layout), rows)
        logits: Tensor = self._network.classifier(bert.pooler(hidden[:, None]))
        return logits[:, 0].float()


def _embed(table: Any, ids: Tensor, sides: Tensor, places: Tensor) -> Any:
    summed = table.word_embeddings(ids) + table.token_type_embeddings(sides) + table.position_embeddings(places)
    return table.dropout(table.LayerNorm(summed))


def _self_attention(module: Any, rows: Tensor, hidden: Tensor, layout: Layout) -> Tensor:
    projected = module.query(rows), module.key(hidden), module.value(hidden)
    query, key, value = (part.unflatten(1, (module.num_attention_heads, -1)) for part in projected)
    return attend(query, key, value, layout).flatten(1)


def _finish(layer: Any, attended: Tensor, rows: Tensor) -> Any:
    rows = layer.attention.output(attended, rows)
    return layer.output(layer.intermediate(rows), rows)
