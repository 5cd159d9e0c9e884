"""A cheap score for every window of a plan, to choose those worth encoding.

It is a weighted sum of features. Each pairs a part of the query, such as the code's own attributes, with a field of
the window, such as an exclusion's heading, and is the BM25 score of the one in the other.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.retrieval.postings import NO_HITS, Hits, Places, postings
from covertrace.models.retrieval.query import TIERS, Query
from covertrace.models.retrieval.tokens import Floats, Window
from covertrace.schemas.plans import Provision

KINDS = ("benefit", "exclusion")
WORD_PARTS = ("code", "description", "labels")
WORD_FIELDS = ("title", "body")
MENTION_FIELDS = ("path", "title", "opening", "body", "narrower_title", "narrower")
TRAIT_PARTS = ("usual", "unusual")
CUES = {
    "refers": re.compile(r"\b(see|refer to) "),
    "costs": re.compile(r"\$|%|copay|coinsurance|deductible"),
    "lists": re.compile(r"such as|includ"),
    "authorises": re.compile(r"preauth|precert|prior (auth|approv)"),
    "notes": re.compile(r"^\W*note"),
    "excepts": re.compile(r"\b(except|unless|not apply)"),
    "grants": re.compile(r"we cover|covered services|benefits are provided|eligible|will cover|provides? benefits"),
    "limits": re.compile(r"\b(only|limited to)\b"),
    "supposes": re.compile(r"\b(if|when)\b"),
}
TRAITS = (
    *(
        "any",
        "scoped",
        "within",
        "length",
        "later",
        "mentions",
        "titled",
        "specific",
        "late",
        "bullets",
        "title_length",
    ),
    *CUES,
)
FEATURES = tuple(
    f"{part}.{kind}.{field}"
    for parts, fields in ((WORD_PARTS, WORD_FIELDS), (TIERS, MENTION_FIELDS), (TRAIT_PARTS, TRAITS))
    for part in parts
    for kind in KINDS
    for field in fields
)
_FIRST = {name.partition(".")[0]: at for at, name in reversed(list(enumerate(FEATURES)))}
OPENING = 60  # The characters at the start of a provision in which it tends to name its subject.
Value = TypeVar("Value")


class Fields(NamedTuple):
    """What one window holds, in the order of WORD_FIELDS, MENTION_FIELDS and TRAITS."""

    words: list[list[str]]
    mentions: list[list[str]]
    traits: list[float]


class Index:
    def __init__(self, cut: Sequence[tuple[Provision, Sequence[Window]]], vocabulary: Vocabulary) -> None:
        rows = [
            Fields(_by_kind(provision, words, []), _by_kind(provision, mentions, []), _by_kind(provision, traits, 0))
            for number, (provision, windows) in enumerate(cut)
            for words, mentions, traits in _fields(provision, windows, number / len(cut), vocabulary)
        ]
        self._size = len(rows)
        self._words, self._mentions = postings([row.words for row in rows]), postings([row.mentions for row in rows])
        self._traits = np.array([row.traits for row in rows], np.float64).reshape(-1, len(KINDS) * len(TRAITS))

    def features(self, query: Query) -> Floats:
        """A row for each window, and a column for each of FEATURES."""
        windows, features, strengths = self._hits(query)
        cells = np.bincount(windows * len(FEATURES) + features, strengths, self._size * len(FEATURES))
        table = cells.reshape(self._size, -1).astype(np.float32)
        table[:, self._trait_columns(query)] = self._traits
        return table

    def scores(self, query: Query, weights: Floats) -> Floats:
        """The features times their weights. No BLAS call is made, since its sums may depend on its threads."""
        windows, features, strengths = self._hits(query)
        scores = np.einsum("wt,t->w", self._traits, weights[self._trait_columns(query)].astype(np.float64))
        return np.array(np.bincount(windows, strengths * weights[features], self._size) + scores, np.float32)

    def _trait_columns(self, query: Query) -> slice:
        first = _FIRST[TRAIT_PARTS[query.unusual]]
        return slice(first, first + self._traits.shape[1])

    def _hits(self, query: Query) -> Hits:
        """Every hit of the query's terms, with its feature in place of its field."""
        texts = zip(WORD_PARTS, (query.code, query.description, query.attributes), strict=True)
        found = [(part, self._words.get(word)) for part, text in texts for word in dict.fromkeys(stems(text))]
        found += [(tier, self._mentions.get(name)) for tier, names in query.tiers.items() for name in names]
        firsts, hits = zip((0, NO_HITS), *((_FIRST[part], hit) for part, hit in found if hit), strict=True)
        windows, fields, strengths = map(np.concatenate, zip(*hits, strict=True))
        return Hits(windows, fields + np.repeat(firsts, [len(hit.windows) for hit in hits]), strengths)


def _fields(provision: Provision, windows: Sequence[Window], place: float, vocabulary: Vocabulary) -> Iterator[Fields]:
    """`place` is how far through the plan the provision is. A "narrower" field holds the ancestors of what is named."""
    title = provision.heading[-1] if provision.heading else ""
    path = ". ".join((*provision.heading[:-1], provision.within, provision.scope.replace("_", " ")))
    in_path, in_title = ([mention.attribute for mention in vocabulary.mentions(text)] for text in (path, title))
    mentions = vocabulary.mentions(provision.text)
    starts = [mention.start for mention in mentions]
    for window in windows:
        inside = mentions[bisect_left(starts, window.start) : bisect_left(starts, window.end)]
        body = [mention.attribute for mention in inside]
        opening = [mention.attribute for mention in inside if mention.start < OPENING]
        above = (
            [above for name in names for above, steps in vocabulary.ancestors(name).items() if steps]
            for names in (in_title + opening, body)
        )
        text = provision.text[window.start : window.end].lower()
        traits = {name: float(bool(cue.search(text))) for name, cue in CUES.items()} | {
            "any": 1,
            "scoped": provision.scope != "plan",
            "within": bool(provision.within),
            "length": math.log1p(len(provision.text) / 100),
            "later": window is not windows[0],
            "mentions": math.log1p(len(body)),
            "titled": bool(in_title),
            "specific": any(vocabulary.attributes[name].kind == "service" for name in in_title + opening),
            "late": place,
            "bullets": math.log1p(text.count("•")),
            "title_length": min(len(title.split()), 24) / 6,
        }
        words = [stems(title), stems(text)]
        yield Fields(words, [in_path, in_title, opening, body, *above], [traits[name] for name in TRAITS])


def _by_kind(provision: Provision, values: Sequence[Value], empty: Value) -> list[Value]:
    """Benefits and exclusions have fields of their own, so that each kind gets its own weights."""
    return [value if provision.kind == kind else empty for kind in KINDS for value in values]


def stems(text: str) -> list[str]:
    return [word.removesuffix("s")[:6] for word in re.findall(r"[^\W_]{3,}", text.lower())]


def weight_vector(weights: Mapping[str, float]) -> Floats:
    return np.array([weights.get(name, 0) for name in FEATURES], np.float32)


def best_windows(owners: Places, scores: NDArray[np.floating], limit: int | None = None) -> Places:
    """The place of each provision's best score, best first. Of equals, the earlier wins."""
    best: dict[int, int] = {}
    for at in np.argsort(-scores, kind="stable"):
        if len(best) == limit:
            break
        best.setdefault(owners[at], at)
    return np.fromiter(best.values(), np.intp)
