"""The codes that make up each kind of service. An unlisted code names no service, and is of no kind."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import groupby, pairwise

from covertrace.models.attributes.codes import shape
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.review.services import kind_of

_Span = tuple[str, str]


def kind_codes(vocabulary: Vocabulary) -> list[str]:
    """One code of each kind. It is the first of the kind's narrowest range, and so is likely to be in use."""
    return sorted(min(spans, key=_width)[0] for spans in _spans(vocabulary).values())


def ranges_of(kinds: Iterable[str], vocabulary: Vocabulary, first: Sequence[str] = ()) -> list[str]:
    """The codes of some kinds, written as `97810` or `97810-97814`. Not every code in a range is in use.

    The ranges that hold one of the `first` codes lead, and those of codes that end in a letter come last.
    """
    spans = [span for kind in set(kinds) for span in _spans(vocabulary).get(kind, ())]

    def order(span: _Span) -> tuple[bool, bool, _Span]:
        return not any(span[0] <= code <= span[1] for code in first), not span[0][-1].isdigit(), span

    return [low if low == high else f"{low}-{high}" for low, high in sorted(spans, key=order)]


@lru_cache(1)
def _spans(vocabulary: Vocabulary) -> Mapping[str, list[_Span]]:
    spans = defaultdict(list)
    for _, edges in groupby(sorted(set(vocabulary.table.edges()), key=lambda code: (shape(code), code)), shape):
        runs = [(next(codes), kind) for kind, codes in groupby(edges, partial(_kind, vocabulary))]
        for (first, kind), (following, _) in pairwise([*runs, ("", "")]):
            if kind:
                spans[kind].append((first, _last_before(following, first)))
    return spans


def _kind(vocabulary: Vocabulary, code: str) -> str:
    profile = vocabulary.profile(code)
    return "" if profile.unlisted else kind_of(profile)


def _number(code: str) -> int:
    return int("".join(filter(str.isdigit, code)))


def _width(span: _Span) -> tuple[bool, int]:
    return not span[0][-1].isdigit(), _number(span[1]) - _number(span[0])


def _last_before(following: str, first: str) -> str:
    """The code before `following`; with none, the highest that has the shape of `first`."""
    before, after = shape(first)
    digits = len(first) - len(before + after)
    return f"{before}{(_number(following) if following else 10**digits) - 1:0{digits}}{after}"
