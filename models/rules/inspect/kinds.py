"""The codes that make up each kind of service."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import groupby, pairwise

from covertrace.models.attributes.codes import shape
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.review.services import kind_of


def ranges_of(kinds: Iterable[str], vocabulary: Vocabulary) -> list[str]:
    """The codes of some kinds in order, written as `97810` or `97810-97814`. Not every code in a range is in use."""
    spans = sorted(span for kind in set(kinds) for span in _spans(vocabulary).get(kind, ()))
    return [first if first == last else f"{first}-{last}" for first, last in spans]


@lru_cache(1)
def _spans(vocabulary: Vocabulary) -> Mapping[str, list[tuple[str, str]]]:
    spans = defaultdict(list)
    for _, edges in groupby(sorted(set(vocabulary.table.edges()), key=lambda code: (shape(code), code)), shape):
        runs = [(next(codes), kind) for kind, codes in groupby(edges, lambda code: kind_of(vocabulary.profile(code)))]
        for (first, kind), (following, _) in pairwise([*runs, ("", "")]):
            spans[kind].append((first, _last_before(following, first)))
    return spans


def _last_before(following: str, first: str) -> str:
    """The code before `following`; with none, the highest that has the shape of `first`."""
    before, after = shape(first)
    digits = len(first) - len(before + after)
    number = int(following[len(before) :][:digits]) if following else 10**digits
    return f"{before}{number - 1:0{digits}}{after}"
