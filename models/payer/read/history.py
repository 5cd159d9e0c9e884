"""The codes that a revision history has taken out of a list's ranges."""

import re
from collections.abc import Sequence

from covertrace.models.payer.read.codes import ranges_in
from covertrace.models.payer.read.outline import InContext
from covertrace.schemas.rules import CodeRange

_REMOVED = re.compile(r"\b(?:remov|delet|retir)\w+|\btaken off\b", re.I)
_ADDED = re.compile(r"\b(?:add|added|adding|reinstated|replace\w*)\b", re.I)


def removed_codes(parts: Sequence[InContext]) -> list[CodeRange]:
    """Those that the history names only as removed. One that it also names otherwise may have come back."""
    is_removed: dict[CodeRange, bool] = {}
    history = (part.value for context, part in parts if context.is_history)
    for change in (change for words in history for change in re.split(r"[.;] ", words)):
        removes = bool(_REMOVED.search(change) and not _ADDED.search(change))
        for span in ranges_in(change):
            is_removed[span] = is_removed.get(span, True) and removes
    return [span for span, removed in is_removed.items() if removed]
