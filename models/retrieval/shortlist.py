"""A cheap score for every window of a plan, from attribute mentions and BM25, to choose those worth encoding."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.retrieval.query import TIERS, Query
from covertrace.models.retrieval.tokens import Floats, Window
from covertrace.schemas.plans import Provision

Places = NDArray[np.intp]
PLACES = ("heading", "body")
FEATURES = ("words.description", "words.attributes", *(f"{tier}.{place}" for tier in TIERS for place in PLACES))
K1, B = 1.2, 0.5


def stems(text: str) -> list[str]:
    return [word.removesuffix("s")[:6] for word in re.findall(r"[^\W_]{2,}", text.lower())]


class Postings:
    """BM25 over bags of terms."""

    def __init__(self, bags: Sequence[Iterable[str]]) -> None:
        counts = [Counter(bag) for bag in bags]
        self.size = len(counts)
        average = sum(count.total() for count in counts) / max(1, self.size) or 1
        found: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for at, count in enumerate(counts):
            damping = K1 * (1 - B + B * count.total() / average)
            for term, times in count.items():
                found[term][at] = times * (K1 + 1) / (times + damping)
        self._terms = {
            term: (np.array(list(hits)), np.array(list(hits.values()), "f4") * math.log(1 + self.size / len(hits)) / 5)
            for term, hits in found.items()
        }

    def score(self, terms: Iterable[str]) -> Floats:
        total = np.zeros(self.size, np.float32)
        for term in dict.fromkeys(terms):
            if hits := self._terms.get(term):
                total[hits[0]] += hits[1]
        return total


class Index:
    def __init__(self, cut: Sequence[tuple[Provision, Sequence[Window]]], vocabulary: Vocabulary) -> None:
        headings = [". ".join((*p.heading[-1:], p.within)) for p, ws in cut for _ in ws]
        bodies = [p.text[w.start : w.end] for p, ws in cut for w in ws]
        self._words = Postings([stems(f"{a} {b}") for a, b in zip(headings, bodies, strict=True)])
        self._mentions = [
            Postings([[mention.attribute for mention in vocabulary.mentions(text)] for text in texts])
            for texts in (headings, bodies)
        ]

    def features(self, query: Query) -> Floats:
        rows = [
            self._words.score(stems(f"{query.code} {query.description}")),
            self._words.score(stems(query.attributes)),
        ]
        return np.array(rows + [postings.score(tier) for tier in query.tiers for postings in self._mentions])

    def scores(self, query: Query, weights: Floats) -> Floats:
        return np.einsum("f,fw->w", weights, self.features(query))


def weight_vector(weights: Mapping[str, float]) -> Floats:
    return np.array([weights.get(name, 0) for name in FEATURES], np.float32)


def best_windows(owners: Places, scores: NDArray[np.floating], limit: int | None = None) -> Places:
    """The place of each provision's best score, best first. Of equals, the earlier wins."""
    order = np.argsort(-scores, kind="stable")
    return order[np.sort(np.unique(owners[order], return_index=True)[1])][:limit]
