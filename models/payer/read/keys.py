"""A list's key to its own abbreviations, such as "B = No authorization required"."""

import re
from collections.abc import Sequence
from itertools import pairwise

from covertrace.models.documents.blocks import Row
from covertrace.models.documents.text import Text, join
from covertrace.models.payer.read.codes import has_code
from covertrace.models.payer.read.outline import InContext
from covertrace.models.payer.read.wording import YES_OR_NO, ruling_of

_ABBREVIATION = re.compile(r"[A-Z]{1,3}|\d")
_DEFINED = re.compile(rf"\b({_ABBREVIATION.pattern}) ?= ?")


def key_of(parts: Sequence[InContext]) -> dict[str, Text]:
    """Each abbreviation for a status, with its meaning, from a paragraph or a row."""
    key: dict[str, Text] = {}
    for _, part in parts:
        if not isinstance(part, Row):
            for defined, following in pairwise([*_DEFINED.finditer(part.value), None]):
                if defined:
                    key[defined[1]] = part.text.cut(defined.end(), following.start() if following else None)
        elif _ABBREVIATION.fullmatch(part.cells[0].value) and not has_code(part.value):
            key[part.cells[0].value] = join(cell.text for cell in part.cells[1:])
    return {
        short: meaning for short, meaning in key.items() if ruling_of(meaning.value) and not YES_OR_NO.fullmatch(short)
    }
