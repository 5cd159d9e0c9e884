"""Putting headings and lead-ins back among pieces that come without them, as subsections and stored provisions do.

The model sees the headings of a window's first piece. It learns of any others only by meeting them, as in a document.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from covertrace.models.clauses.splitting import LONGEST, Piece
from covertrace.models.documents.text import Text


def in_context(pieces: Sequence[Piece]) -> tuple[list[Piece], list[int]]:
    """The pieces among their headings and lead-ins, and the place of each there."""
    shown: list[Piece] = []
    places, last = [], None
    for piece in pieces:
        if piece.note is None:
            shown += _openers(piece, last) if last else ()
            last = piece
        places.append(len(shown))
        shown.append(piece)
    return shown, places


def _openers(piece: Piece, last: Piece) -> Iterator[Piece]:
    path, above = piece.heading, (*last.heading, last.text.value) if last.form == "heading" else last.heading
    if path and path != above and piece.form != "heading":
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(path[:-1], above, strict=False))))
        for depth in range(shared, len(path)):
            yield Piece(text=Text(path[depth][:LONGEST]), form="heading", heading=path[:depth], element=piece.element)
    is_led_in = path == above and piece.lead_in in (last.lead_in, last.text.value)
    if piece.form == "item" and piece.lead_in and not is_led_in:
        yield Piece(text=Text(piece.lead_in[-LONGEST:]), form="sentence", heading=path, element=piece.element)
