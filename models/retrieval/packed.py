"""BERT over pairs laid end to end, with no padding. The same code runs on a GPU, and in training."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from covertrace.models.retrieval.tokens import Pair

Runs = list[tuple[int, int]]


class Packed(NamedTuple):
    """A value for each token; `firsts` is where each pair starts, and `runs` holds (pairs, length) for each stretch of
    pairs of one length. Attention takes one call for each run, so sort the pairs by length.
    """

    ids: Tensor
    sides: Tensor
    places: Tensor
    firsts: Tensor
    runs: Runs


def pack(pairs: Sequence[Pair], device: torch.device) -> Packed:
    parts = [part for pair in pairs for part in pair]
    sizes = np.fromiter(map(len, parts), np.int64, len(parts))
    lengths = sizes[::2] + sizes[1::2]
    edges = np.flatnonzero(np.diff(lengths, prepend=0))
    runs = list(zip(np.diff(edges, append=len(lengths)).tolist(), lengths[edges].tolist(), strict=True))
    ids, firsts, queries, counts = (
        torch.from_numpy(array).to(device, non_blocking=True)
        for array in (np.concatenate(parts), np.cumsum(lengths) - lengths, sizes[::2].copy(), lengths)
    )
    owners = torch.repeat_interleave(counts, output_size=len(ids))  # With the size given, the host need not wait.
    places = torch.arange(len(ids), device=device) - firsts[owners]
    return Packed(ids, (places >= queries[owners]).int(), places, firsts, runs)


class PackedBert:
    """Runs the modules of a BertForSequenceClassification. `wrap` may compile the steps that treat tokens alike."""

    def __init__(self, network: Any, wrap: Callable[[Any], Any] = lambda step: step) -> None:
        self._network = network
        self._embed, self._finish = wrap(_embed), wrap(_finish)

    def __call__(self, pairs: Sequence[Pair]) -> Tensor:
        bert, batch = self._network.bert, pack(pairs, self._network.device)
        hidden = self._embed(bert.embeddings, batch.ids, batch.sides, batch.places)
        for layer in bert.encoder.layer:
            last = layer is bert.encoder.layer[-1]
            rows = hidden[batch.firsts] if last else hidden  # Only the first token of the last layer is read.
            hidden = self._finish(layer, _attend(layer.attention.self, rows, hidden, batch.runs, last), rows)
        logits: Tensor = self._network.classifier(bert.pooler(hidden[:, None]))
        return logits[:, 0].float()


def _embed(table: Any, ids: Tensor, sides: Tensor, places: Tensor) -> Any:
    summed = table.word_embeddings(ids) + table.token_type_embeddings(sides) + table.position_embeddings(places)
    return table.dropout(table.LayerNorm(summed))


def _attend(attention: Any, rows: Tensor, hidden: Tensor, runs: Runs, firsts_only: bool) -> Tensor:
    sizes = [count * length for count, length in runs]
    queries = attention.query(rows).split([count for count, _ in runs] if firsts_only else sizes)
    keys, values = attention.key(hidden).split(sizes), attention.value(hidden).split(sizes)
    heads = attention.num_attention_heads, attention.attention_head_size
    attended = []
    for (count, _), *parts in zip(runs, queries, keys, values, strict=True):
        query, key, value = (part.view(count, -1, *heads).transpose(1, 2) for part in parts)
        attended.append(_attention(query, key, value).transpose(1, 2).reshape(-1, rows.shape[1]))
    return torch.cat(attended) if len(attended) > 1 else attended[0]


def _attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    if not query.is_cpu:
        return scaled_dot_product_attention(query, key, value)
    with torch.autocast("cpu", enabled=False):  # On a CPU its gradient is several times slower in bf16.
        return scaled_dot_product_attention(query.float(), key.float(), value.float())


def _finish(layer: Any, attended: Tensor, rows: Tensor) -> Any:
    rows = layer.attention.output(attended, rows)
    return layer.output(layer.intermediate(rows), rows)
