"""A cheap score for every window of a plan, to choose those worth encoding.

It is a weighted sum of features. Each pairs a part of the query, such as the code's own attributes, with a field of
the window, such as an exclusion's heading, and is the BM25 score of the one in the other.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.retrieval.postings import Hits, Places, postings
from covertrace.models.retrieval.query import TIERS, Query
from covertrace.models.retrieval.tokens import Floats, Window
from covertrace.schemas.plans import Provision

KINDS = ("benefit", "exclusion")
WORD_PARTS = ("code", "description", "labels")
WORD_FIELDS = ("title", "body")
MENTION_FIELDS = ("path", "title", "opening", "body", "narrower_title", "narrower")
TRAIT_PARTS = ("usual", "unusual")
TRAITS = ("any", "scoped", "within", "length", "later", "mentions", "titled", "specific", "late")
FEATURES = tuple(
    f"{part}.{kind}.{field}"
    for parts, fields in ((WORD_PARTS, WORD_FIELDS), (TIERS, MENTION_FIELDS), (TRAIT_PARTS, TRAITS))
    for part in parts
    for kind in KINDS
    for field in fields
)
_FIRST = {name.partition(".")[0]: at for at, name in reversed(list(enumerate(FEATURES)))}
OPENING = 60


class Index:
    def __init__(self, cut: Sequence[tuple[Provision, Sequence[Window]]], vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        mentions = cache(vocabulary.mentions)
        words, named, traits = [], [], []
        for number, (provision, windows) in enumerate(cut):
            title = provision.heading[-1] if provision.heading else ""
            path = ". ".join((*provision.heading[:-1], provision.within, provision.scope.replace("_", " ")))
            in_path, in_title = ([mention.attribute for mention in mentions(text)] for text in (path, title))
            for window in windows:
                inside = [m for m in mentions(provision.text) if window.start <= m.start < window.end]
                opening, body = [m.attribute for m in inside if m.start < OPENING], [m.attribute for m in inside]
                fields = [in_path, in_title, opening, body, self._above(in_title + opening), self._above(body)]
                words.append(_by_kind(provision, [stems(title), stems(provision.text[window.start : window.end])], []))
                named.append(_by_kind(provision, fields, []))
                specific = any(vocabulary.attributes[name].kind == "service" for name in in_title + opening)
                values = [
                    1,
                    provision.scope != "plan",
                    bool(provision.within),
                    math.log1p(len(provision.text) / 100),
                    window is not windows[0],
                    math.log1p(len(body)),
                    bool(in_title),
                    specific,
                    number / len(cut),
                ]
                traits.append(_by_kind(provision, values, 0))
        self._size = len(words)
        self._words, self._mentions = postings(words), postings(named)
        table = np.array(traits, np.float64).reshape(self._size, len(KINDS) * len(TRAITS))
        self._traits = Hits(*table.nonzero(), table[table.nonzero()])

    def _above(self, names):
        return [above for name in names for above, steps in self._vocabulary.ancestors(name).items() if steps]

    def features(self, query: Query) -> Floats:
        """A row for each window, and a column for each of FEATURES."""
        windows, features, strengths = self._hits(query)
        cells = np.bincount(windows * len(FEATURES) + features, strengths, self._size * len(FEATURES))
        return cells.reshape(self._size, -1).astype(np.float32)

    def scores(self, query: Query, weights: Floats) -> Floats:
        windows, features, strengths = self._hits(query)
        return np.bincount(windows, strengths * weights[features], self._size).astype(np.float32)

    def _hits(self, query: Query) -> Hits:
        parts, found = zip(*self._found(query), strict=True)
        windows, fields, strengths = map(np.concatenate, zip(*found, strict=True))
        return Hits(windows, fields + np.repeat(parts, [len(hits.windows) for hits in found]), strengths)

    def _found(self, query: Query) -> Iterator[tuple[int, Hits]]:
        yield _FIRST[TRAIT_PARTS[query.unusual]], self._traits
        for part, text in zip(WORD_PARTS, (query.code, query.description, query.attributes), strict=True):
            yield from ((_FIRST[part], self._words[word]) for word in dict.fromkeys(stems(text)) if word in self._words)
        for tier, names in query.tiers.items():
            yield from ((_FIRST[tier], self._mentions[name]) for name in names if name in self._mentions)


def _by_kind(provision, values, empty):
    return [value if provision.kind == kind else empty for kind in KINDS for value in values]


def stems(text: str) -> list[str]:
    return [word.removesuffix("s")[:6] for word in re.findall(r"[^\W_]{3,}", text.lower())]


def weight_vector(weights: Mapping[str, float]) -> Floats:
    return np.array([weights.get(name, 0) for name in FEATURES], np.float32)


def best_windows(owners: Places, scores: NDArray[np.floating], limit: int | None = None) -> Places:
    """The place of each provision's best score, best first. Of equals, the earlier wins."""
    order = np.argsort(-scores, kind="stable")
    return order[np.sort(np.unique(owners[order], return_index=True)[1])][:limit]
