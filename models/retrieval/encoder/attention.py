"""Attention within each of many pairs that are laid end to end.

Tensors have the shape (tokens, heads, head size). There is a query for every token, or only for each pair's first.
"""

from typing import NamedTuple, cast

import torch
from torch import Tensor
from torch.backends.cuda import SDPAParams, can_use_flash_attention
from torch.nn.attention.varlen import varlen_attn
from torch.nn.functional import scaled_dot_product_attention


class Layout(NamedTuple):
    """`bounds` is where each pair starts, then where the last ends. `runs` is (pairs, length) for each stretch of pairs
    of one length.
    """

    bounds: Tensor
    runs: list[tuple[int, int]]


def attend(query: Tensor, key: Tensor, value: Tensor, layout: Layout) -> Tensor:
    """One call for all the pairs where there is FlashAttention. Otherwise one for each run, so sort them by length."""
    return (_at_once if _has_flash(query) else _run_by_run)(query, key, value, layout)


def _has_flash(query: Tensor) -> bool:
    if not query.is_cuda or query.requires_grad or query.shape[2] % 8:
        return False
    one = query[None].transpose(1, 2)
    return can_use_flash_attention(SDPAParams(one, one, one, None, 0.0, False, False))


def _at_once(query: Tensor, key: Tensor, value: Tensor, layout: Layout) -> Tensor:
    bounds, longest = layout.bounds, max(length for _, length in layout.runs)
    if len(query) == len(key):
        query_bounds, most_queries = bounds, longest
    else:
        query_bounds, most_queries = torch.arange(len(bounds), dtype=bounds.dtype, device=bounds.device), 1
    return cast(Tensor, varlen_attn(query, key, value, query_bounds, bounds, most_queries, longest))


def _run_by_run(query: Tensor, key: Tensor, value: Tensor, layout: Layout) -> Tensor:
    counts, sizes = [count for count, _ in layout.runs], [count * length for count, length in layout.runs]
    queries = torch.split(query, sizes if len(query) == len(key) else counts)
    attended = []
    for count, *parts in zip(counts, queries, torch.split(key, sizes), torch.split(value, sizes), strict=True):
        by_pair = (torch.unflatten(part, 0, (count, -1)).transpose(1, 2) for part in parts)
        attended.append(_equal_lengths(*by_pair).transpose(1, 2).flatten(0, 1))
    return torch.cat(attended) if len(attended) > 1 else attended[0]


def _equal_lengths(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    if not query.is_cpu:
        return scaled_dot_product_attention(query, key, value)
    with torch.autocast("cpu", enabled=False):  # On a CPU its gradient is several times slower in bf16.
        return scaled_dot_product_attention(query.float(), key.float(), value.float()).to(query.dtype)
