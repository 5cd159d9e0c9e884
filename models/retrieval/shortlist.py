"""A cheap score for every window of a plan, from attribute mentions and BM25, to choose those worth encoding."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.retrieval.pool import Pool
from covertrace.models.retrieval.query import TIERS, Query
from covertrace.models.retrieval.tokens import Floats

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


class Shortlist:
    def __init__(self, pool: Pool, vocabulary: Vocabulary) -> None:
        self._owners = pool.owners
        provisions = [pool.provisions[owner] for owner in pool.owners]
        headings = [". ".join((*p.heading[-1:], p.within)) for p in provisions]
        bodies = [p.text[w.start : w.end] for p, w in zip(provisions, pool.windows, strict=True)]
        self._words = Postings([stems(f"{a} {b}") for a, b in zip(headings, bodies, strict=True)])
        self._mentions = [
            Postings([[mention.attribute for mention in vocabulary.mentions(text)] for text in texts])
            for texts in (headings, bodies)
        ]

    def features(self, query: Query) -> Iterator[Floats]:
        yield self._words.score(stems(f"{query.code} {query.description}"))
        yield self._words.score(stems(query.attributes))
        for tier in query.tiers:
            for postings in self._mentions:
                yield postings.score(tier)

    def scores(self, query: Query, weights: Mapping[str, float]) -> Floats:
        total = np.zeros(len(self._owners), np.float32)
        for name, values in zip(FEATURES, self.features(query), strict=True):
            total += weights.get(name, 0) * values
        return total

    def choose(self, scores: Floats, size: int) -> Places:
        """The best window of each of the `size` best provisions; with a size of 0, every window."""
        if not size:
            return np.arange(len(scores))
        return best_windows(self._owners, scores)[:size]


def best_windows(owners: Places, scores: Floats) -> Places:
    """The place of each provision's best score, best first. Of equals, the earlier wins."""
    order = np.argsort(-scores, kind="stable")
    return order[np.sort(np.unique(owners[order], return_index=True)[1])]
