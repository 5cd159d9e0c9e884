"""Reordering the best few clauses by what the cross-encoder makes of each beside the service."""

from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache

from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.encoder.pairs import Pair, Scorer
from covertrace.models.retrieval.index import Places

_CERTAIN, _HOPELESS, _REMEMBERED = 0.9, 0.12, 200_000


def shortlist(chances: Floats, provisions: Places, size: int) -> Places:
    """The best clause of each of the best provisions. There is none where the first is certain or has no rival."""
    order = np.argsort(-chances, kind="stable")
    _, firsts = np.unique(provisions[order], return_index=True)
    best = order[np.sort(firsts)]
    if not size:
        return best
    best = best[chances[best] >= _HOPELESS][:size]
    return best if len(best) > 1 and chances[best[0]] < _CERTAIN else best[:0]


def logit(chances: Floats) -> Floats:
    bounded = np.clip(chances, 1e-5, 1 - 1e-5)
    return np.asarray(np.log(bounded / (1 - bounded)), np.float32)


def blended(chances: Floats, provisions: Places, shortlisted: Places, outputs: Floats, weight: float) -> Floats:
    """Each shortlisted provision's clauses move by how far its output is from the shortlist's mean."""
    if not len(shortlisted):
        return chances
    shifts = weight * (outputs - np.average(outputs, weights=chances[shortlisted] + 1e-6))
    moved = logit(chances) + (provisions[:, None] == provisions[shortlisted]) @ shifts
    return np.asarray(1 / (1 + np.exp(-moved)), np.float32)


class Outputs:
    """A scorer's outputs. A pair that it has scored before, as for another plan from one template, costs nothing."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.pairs_scored = scorer, 0
        self._known: LRUCache[int, float] = LRUCache(_REMEMBERED)

    def of(self, pairs: Sequence[Pair]) -> Floats:
        keys = [hash((query.tobytes(), passage.tobytes())) for query, passage in pairs]
        found = {key: self._known[key] for key in keys if key in self._known}
        missing = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in found}
        if missing:
            found |= zip(missing, self.scorer.score(missing.values()).tolist(), strict=True)
            self._known.update(found)
            self.pairs_scored += len(missing)
        return np.array([found[key] for key in keys], np.float32)
