"""Runs of neighbouring pieces, tokenised behind their headings, so that the model reads each clause in its context."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covertrace.models.attributes.vocabulary import Mention, Vocabulary
from covertrace.models.clauses.splitting import Piece
from covertrace.models.encoders.cpu import Ids
from covertrace.models.encoders.encoder import Encoder
from covertrace.models.encoders.weights import Floats

PLACES = ("text", "title", "path", "lead_in", "before", "after", "above_text", "above_title")
"""Where the vocabulary finds an attribute, as seen from a clause. "Above" is the parent of one that it finds."""

USUAL_TOKENS = 128
_MOST_IN_PIECE, _MOST_IN_TITLE, _MOST_IN_LEAD_IN, _MOST_IN_HEADER, _MOST_TITLES = 160, 14, 28, 10, 4
_GRACE = 48  # A cell or a further sentence stays with what it follows, though the window is this much over.
_MARKS = {"heading": "#", "sentence": "¶", "item": "•", "row": "|", "cell": "~"}
_CONTINUES, _NESTED = "+", "-"


class Window(NamedTuple):
    """One input of the model. `context` and `body` are its two segments, and `pieces` the numbers of those in it.

    `pooling` averages token vectors into one for each piece, and `naming` into one for each mention in their text.
    `hits` has a column (piece, attribute, place) for each attribute that the vocabulary finds; the first are those of
    `naming`.
    """

    pieces: range
    context: Ids
    body: Ids
    pooling: Floats
    naming: Floats
    hits: NDArray[np.intp]


class _Tokens(NamedTuple):
    ids: list[int]
    mentions: list[tuple[int, int, int]]  # An attribute's number, with its first and last token.


class Windows:
    """Cuts one document's pieces into windows."""

    def __init__(self, pieces: Sequence[Piece], tokens: "Tokens") -> None:
        self._pieces, self._tokens = pieces, tokens
        self._read = [tokens.of_piece(piece) for piece in pieces]

    def runs(self, size: int = USUAL_TOKENS) -> Iterator[range]:
        """Runs of about so many tokens, which end at a heading where they can."""
        start = held = 0
        for number, (piece, read) in enumerate(zip(self._pieces, self._read, strict=True)):
            follows = piece.form == "cell" or not piece.opens
            room = size + _GRACE if follows else size * 2 // 3 if piece.form == "heading" else size
            if held and held + len(read.ids) > room:
                yield range(start, number)
                start, held = number, 0
            held += len(read.ids)
        if held:
            yield range(start, len(self._pieces))

    def bag(self, run: range) -> list[int]:
        """The distinct tokens of a run, and those of its headings and lead-in, which are numbered after them."""
        first = self._pieces[run.start]
        around = {token + self._tokens.size for token in self._tokens.context(first.heading, first.lead_in)}
        return sorted({*around, *self._ids(run)})

    def _ids(self, run: range) -> list[int]:
        return [token for at in run for token in self._read[at].ids]

    def window(self, run: range, titles: int = _MOST_TITLES) -> Window:
        """`titles` is how many of the headings above it the model is shown."""
        first = self._pieces[run.start]
        path = first.heading if len(first.heading) <= titles else (first.heading[0], *first.heading[1 - titles :])
        context = self._tokens.context(path if titles > 1 else first.heading[-1:][:titles], first.lead_in)
        body = [*self._ids(run), self._tokens.end]
        pooling = np.zeros((len(run), len(context) + len(body)), np.float32)
        spans, in_text, around, at = [], [], [], len(context)
        for row, number in enumerate(run):
            read = self._read[number]
            pooling[row, at : at + len(read.ids)] = 1 / len(read.ids)
            spans += [(at + start, at + end) for _, start, end in read.mentions]
            in_text += [(row, attribute, 0) for attribute, _, _ in read.mentions]
            around += [(row, attribute, place) for place, found in self._around(number) for attribute in found]
            at += len(read.ids)
        naming = np.zeros((len(spans), pooling.shape[1]), np.float32)
        for row, (start, end) in enumerate(spans):
            naming[row, start:end] = 1 / (end - start)
        hits = np.array(in_text + around, np.intp).reshape(-1, 3).T
        return Window(run, np.array(context, np.int32), np.array(body, np.int32), pooling, naming, hits)

    def _around(self, number: int) -> Iterator[tuple[int, Iterable[int]]]:
        piece, named, above = self._pieces[number], self._tokens.named, self._tokens.above
        title = named(piece.heading[-1]) if piece.heading else frozenset()
        found = (
            title,
            {attribute for heading in piece.heading[:-1] for attribute in named(heading)},
            named(piece.lead_in),
            self._within(number - 2, number),
            self._within(number + 1, number + 2),
            above(self._within(number, number + 1)),
            above(title),
        )
        return enumerate(map(sorted, found), 1)

    def _within(self, start: int, end: int) -> set[int]:
        return {attribute for read in self._read[max(start, 0) : end] for attribute, _, _ in read.mentions}


class Tokens:
    """Text as the model takes it: token ids, and attributes by their place in the vocabulary."""

    def __init__(self, encoder: Encoder, vocabulary: Vocabulary) -> None:
        self._tokenizer, self._vocabulary = encoder.tokenizer(), vocabulary
        self.numbers = {name: number for number, name in enumerate(vocabulary.attributes)}
        self._parents = [[self.numbers[name] for name in each.parents] for each in vocabulary.attributes.values()]
        self.size = self._tokenizer.get_vocab_size()
        self.start, self.end = self._tokenizer.encode("").ids
        self._ids = lru_cache(4096)(self._encode)
        self.named = lru_cache(4096)(self._name)
        self._mentions = lru_cache(1 << 14)(vocabulary.mentions)

    def of_piece(self, piece: Piece) -> _Tokens:
        """Its words behind a mark of its form. A cell's first piece has its column's header too."""
        mark = _MARKS[piece.form] if piece.opens else _CONTINUES
        mark += _NESTED * min(max(piece.depth - 1, 0), 2) * piece.opens
        lead = self._ids(f"{mark} {len(piece.heading)}" if piece.form == "heading" else mark)
        if piece.form == "cell" and piece.opens and piece.lead_in:
            lead = lead + self._ids(piece.lead_in)[:_MOST_IN_HEADER] + self._ids(":")
        # An item is read as its list would have it, and rows.py then applies its tick or cross.
        unmarked = piece.text.value.replace(piece.mark, " ", 1) if piece.mark else piece.text.value
        words = self._tokenizer.encode(unmarked, add_special_tokens=False)
        ids = lead + words.ids[:_MOST_IN_PIECE]
        found: dict[int, tuple[int, int, int]] = {}
        for mention in self._mentions(piece.text.value):
            first, last = _token_span(words.offsets, mention)
            start, number = min(len(lead) + first, len(ids) - 1), self.numbers[mention.attribute]
            found.setdefault(number, (number, start, max(start + 1, min(len(lead) + last, len(ids)))))
        return _Tokens(ids, list(found.values()))

    def context(self, path: Sequence[str], lead_in: str) -> list[int]:
        titles = [token for title in path for token in (*self._ids(title)[:_MOST_IN_TITLE], *self._ids(">"))]
        lead, half = self._ids(lead_in), _MOST_IN_LEAD_IN // 2
        return [self.start, *titles, *(lead if len(lead) <= 2 * half else lead[:half] + lead[-half:]), self.end]

    def above(self, attributes: Iterable[int]) -> set[int]:
        return {parent for attribute in attributes for parent in self._parents[attribute]}

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def names(self, text: str) -> frozenset[str]:
        return frozenset(mention.attribute for mention in self._mentions(text))

    def _name(self, text: str) -> frozenset[int]:
        return frozenset(self.numbers[mention.attribute] for mention in self._mentions(text))


def _token_span(offsets: Sequence[tuple[int, int]], mention: Mention) -> tuple[int, int]:
    inside = [at for at, (start, end) in enumerate(offsets) if start < mention.end and end > mention.start]
    return (inside[0], inside[-1] + 1) if inside else (0, 1)
