"""BM25 over several fields of the same windows."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.intp]
K1, B = 1.2, 0.6


class Hits(NamedTuple):
    """Where one term is: for each hit a window, a field and a strength, which is about 1 for a rare term."""

    windows: Places
    fields: Places
    strengths: NDArray[np.float64]


NO_HITS = Hits(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))


def postings(windows: Sequence[Sequence[Iterable[str]]]) -> dict[str, Hits]:
    """`windows[w][f]` holds the terms in field `f` of window `w`."""
    found: defaultdict[str, list[tuple[int, int, float]]] = defaultdict(list)
    for field, bags in enumerate(zip(*windows, strict=True)):
        counts = [(window, count) for window, bag in enumerate(bags) if (count := Counter(bag))]
        average = sum(count.total() for _, count in counts) / max(1, len(counts))
        holders = Counter(term for _, count in counts for term in count)
        for window, count in counts:
            damping = K1 * (1 - B + B * count.total() / average)
            for term, times in count.items():
                rarity = math.log(1 + len(windows) / holders[term]) / math.log(1 + len(windows))
                found[term].append((window, field, rarity * times * (K1 + 1) / (times + damping)))
    return {term: Hits(*map(np.array, zip(*hits, strict=True))) for term, hits in found.items()}
