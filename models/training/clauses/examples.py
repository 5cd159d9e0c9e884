"""A document's pieces, each with its label."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import reduce
from typing import NamedTuple

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.splitting import Piece, split
from covertrace.models.clauses.traits import GOVERNS
from covertrace.models.documents.layout import Layout
from covertrace.models.training.labels.areas import AreaIndex, areas_of
from covertrace.models.training.labels.format import Governing, Key
from covertrace.models.training.labels.notation import ClauseLabel, parse_label

_WORD = re.compile(r"[^\W_]+|[✓✔✗✘☒☐]")
_MOST = 0.6


class LabelledDocument(NamedTuple):
    key: Key
    pieces: list[Piece]
    labels: list[ClauseLabel]


def labelled_document(key: Key, layout: Layout, vocabulary: Vocabulary) -> LabelledDocument:
    """Labels point to words, not to pieces, so they outlive a change in how a document is laid out and split."""
    pieces = split(layout.elements)
    pointers = [key.provisions[name] for name in key.clauses]
    labels = list(_labels(key, vocabulary))
    found = _by_area(pieces, pointers) if any(pointer.areas for pointer in pointers) else _by_text(pieces, pointers)
    merged = [reduce(ClauseLabel.plus, (labels[at] for at in numbers), ClauseLabel()) for numbers in found]
    return LabelledDocument(key, pieces, merged)


def _labels(key: Key, vocabulary: Vocabulary) -> Iterator[ClauseLabel]:
    """A clause governs if some code's label cites it."""
    cited = {name for row in key.labels.values() for name in row.provisions}
    asked = {name for code, row in key.labels.items() for name in vocabulary.profile(code, row.description).true}
    for name, text in key.clauses.items():
        label = parse_label(text, vocabulary)
        if name in cited and label.traits:
            yield ClauseLabel(label.traits | {GOVERNS}, label.topics, is_contested=True)
        else:
            yield label._replace(is_contested=any(attribute in asked for attribute, _ in label.topics))


def _by_area(pieces: Sequence[Piece], pointers: Sequence[Governing]) -> Iterator[list[int]]:
    """The smallest pointer that holds most of each piece; failing that, all that lie mostly inside it."""
    index = AreaIndex([pointer.areas for pointer in pointers])
    for piece in pieces:
        near = list(index.overlapping(areas_of(piece.text.boxes)))
        holding = [(of_pointer, at) for at, of_piece, of_pointer in near if of_piece >= 0.8]
        yield [max(holding)[1]] if holding else [at for at, *shares in near if max(shares) >= _MOST]


def _by_text(pieces: Sequence[Piece], pointers: Sequence[Governing]) -> list[list[int]]:
    """Pointers and pieces are both in the document's order, so their words are aligned as in a diff."""
    ours, theirs = _words(piece.text.value for piece in pieces), _words(pointer.text for pointer in pointers)
    matcher = SequenceMatcher(None, [word for word, _ in ours], [word for word, _ in theirs], autojunk=False)
    shared = Counter(
        (ours[first + step][1], theirs[second + step][1])
        for first, second, size in matcher.get_matching_blocks()
        for step in range(size)
    )
    in_piece, in_pointer = Counter(owner for _, owner in ours), Counter(owner for _, owner in theirs)
    found: list[list[int]] = [[] for _ in pieces]
    for (piece, pointer), count in shared.items():
        if count >= _MOST * min(in_piece[piece], in_pointer[pointer]):
            found[piece].append(pointer)
    return found


def _words(texts: Iterable[str]) -> list[tuple[str, int]]:
    """Each word, with the number of its text."""
    return [(word, number) for number, text in enumerate(texts) for word in _WORD.findall(text.casefold())]
