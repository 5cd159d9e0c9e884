"""A document's elements, split into the pieces that the clause model reads one by one."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from covertrace.models.documents.layout import Element
from covertrace.models.documents.text import Text, sentence_spans
from covertrace.schemas.plans import ClauseForm

LONGEST = 420
"""The most characters in a piece, so that none is longer than the model's window."""

_BULLET = re.compile(r" (?=• )")
_MARK = re.compile(r"(?:• )?([✓✗☒☐]) ?\w")


class Piece(Struct, kw_only=True):
    """A clause before it is typed.

    It is part of element number `element`, or of that element's note number `note`: its cells, then its footnotes.
    `opens` marks the first piece of either. `lead_in` is the sentence that opens its list or paragraph, or a cell's
    column header. `depth` counts the lists that it stands in.
    """

    text: Text
    form: ClauseForm
    heading: tuple[str, ...]
    element: int
    note: int | None = None
    start: int = 0
    opens: bool = True
    lead_in: str = ""
    depth: int = 0

    @property
    def mark(self) -> str:
        """The tick, cross or box that stands before its words, if any."""
        found = _MARK.match(self.text.value)
        return found[1] if found else ""


def split(elements: Sequence[Element]) -> list[Piece]:
    """Every word of the elements, in order. A row's cells follow its first words; a footnote is read once."""
    pieces: list[Piece] = []
    depths: list[int] = []
    lead_ins = {at: last_sentence(elements[at].text.value) for at in {e.parent for e in elements} if at is not None}
    for number, element in enumerate(elements):
        depths.append(0 if element.parent is None else depths[element.parent] + 1)
        lead_in = "" if element.parent is None else lead_ins[element.parent]
        form: ClauseForm = "sentence" if element.form == "paragraph" else element.form
        like = Piece(text=Text(), form=form, heading=element.heading, element=number, lead_in=lead_in, depth=depths[-1])
        pieces += pieces_of(element.text, like)
        path = (*element.heading, element.text.value) if element.form in ("heading", "row") else element.heading
        notes = [(cell.text, cell.header.value) for cell in element.cells]
        notes += [(footnote, "footnote") for footnote in element.footnotes]
        for note, (text, header) in enumerate(notes):
            like = Piece(text=text, form="cell", heading=path, element=number, note=note, lead_in=header)
            pieces += pieces_of(text, like)
    return pieces


def pieces_of(text: Text, like: Piece) -> Iterator[Piece]:
    """The sentences of some text, each with the place of `like`. A heading or a row's name stays whole if it can."""
    is_name = like.form in ("heading", "row") and len(text.value) <= LONGEST
    spans = [(0, len(text.value))] if is_name else [part for span in _sentences(text.value) for part in span]
    first = ""
    for start, end in spans:
        if not (words := text.value[start:end]).strip():
            continue
        yield Piece(
            text=text.cut(start, end),
            form="sentence" if first and like.form != "cell" else like.form,
            heading=like.heading,
            element=like.element,
            note=like.note,
            start=like.start + start + len(words) - len(words.lstrip()),
            opens=not first,
            lead_in=like.lead_in or first,
            depth=like.depth,
        )
        first = first or words.strip()


def last_sentence(text: str) -> str:
    return text[max(sentence_spans(text))[0] :]


def _sentences(text: str) -> Iterator[Iterator[tuple[int, int]]]:
    for start, end in sentence_spans(text):
        cuts = [start, *(found.end() for found in _BULLET.finditer(text, start + 2, end)), end]
        yield from (_short(text, *span) for span in pairwise(cuts))


def _short(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A long sentence, cut at semicolons, failing that at commas, failing that at spaces."""
    while end - start > LONGEST:
        found = (text.rfind(mark, start + LONGEST // 4, start + LONGEST) for mark in ("; ", ", ", " "))
        cut = next((at + 1 for at in found if at >= 0), start + LONGEST)
        yield start, cut
        start = cut
    yield start, end
