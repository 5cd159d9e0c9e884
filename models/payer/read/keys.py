"""A list's key to its own abbreviations, such as "B = No authorization required"."""

import re
from collections.abc import Sequence
from itertools import pairwise

from covertrace.models.documents.blocks import Row
from covertrace.models.documents.text import Text
from covertrace.models.payer.read.codes import has_code
from covertrace.models.payer.read.outline import InContext
from covertrace.models.payer.read.wording import YES_OR_NO, ruling_of

_ABBREVIATION = re.compile(r"[A-Z]{1,3}|\d")
_DEFINED = re.compile(rf"\b({_ABBREVIATION.pattern}) ?= ?")


def key_of(parts: Sequence[InContext]) -> dict[str, Text]:
    """Each abbreviation for a status, with its meaning, from a paragraph or a row with no code."""
    key: dict[str, Text] = {}
    for _, part in parts:
        if not isinstance(part, Row):
            for defined, following in pairwise([*_DEFINED.finditer(part.value), None]):
                if defined:
                    key[defined[1]] = part.text.cut(defined.end(), following.start() if following else None)
        elif not has_code(part.value):
            shorts = [cell.value for cell in part.cells if _ABBREVIATION.fullmatch(cell.value)]
            meanings = [cell.text for cell in part.cells if cell.value not in shorts and ruling_of(cell.value)]
            if len(shorts) == len(meanings) == 1:
                key.setdefault(shorts[0], meanings[0])
    return {
        short: meaning for short, meaning in key.items() if ruling_of(meaning.value) and not YES_OR_NO.fullmatch(short)
    }
