"""The dates that a document, or one of its rows, takes effect."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from covertrace.models.documents.text import Text

_DATE = (
    r"\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)\b|[A-Z][A-Za-z]{2,8}\.? \d\d?,? ?\d{4}"
    r"|\d\d?[- ][A-Z][A-Za-z]{2,8}[- ](?:\d{4}|\d\d)\b|^(?:19|2\d|99)\d{6}$"
)
_FORMS = ("%Y %m %d", "%m %d %Y", "%m %d %y", "%B %d %Y", "%b %d %Y", "%d %b %Y", "%d %B %Y", "%d %b %y", "%Y%m%d")
_EFFECTIVE = re.compile(rf"\b(?i:effective|eff\.?)(?i: date| from| on)?:? ({_DATE})")
_STATED = re.compile(rf"(?i:policy |current )?{_EFFECTIVE.pattern}\W*")
_ADDED = re.compile(rf"(?i:(?:add|added|re-?added|new|code|effective|eff|as of|on)\W+)+(?:{_DATE})\W*")
_CHANGE = re.compile(rf"\b(?i:(?:re-?)?add|remov|delet|retir)\w*(?i: effective| on| as of)?:? ({_DATE})")


@lru_cache(1024)
def date_in(value: str) -> date | None:
    """The first date in some words. Payers write the month first."""
    found = re.search(_DATE, value)
    for form in _FORMS if found else ():
        with suppress(ValueError):
            return datetime.strptime(" ".join(re.split(r"[ ,./-]+", found[0] if found else "")), form).date()
    return None


def is_unread_date(cell: str) -> bool:
    """Whether a cell of a date column has figures that are no date, such as a spreadsheet's serial number."""
    return date_in(cell) is None and any(map(str.isdecimal, cell))


def effective_in(value: str) -> date | None:
    """The date that follows "effective"."""
    found = _EFFECTIVE.search(value)
    return date_in(found[1]) if found else None


def added_on(note: str) -> date | None:
    """The date of a note that says only when its row was added."""
    return date_in(note) if _ADDED.fullmatch(note) else None


def latest_change(note: Text) -> Text:
    """Of a note such as "Removed 1/1/2019; Added 3/1/2022", the last thing that happened. Any other note is kept."""
    changes = list(_CHANGE.finditer(note.value))
    if len(changes) < 2:
        return note
    return note.cut(*max(changes, key=lambda change: date_in(change[1]) or date.min).span())


def stated_date(lines: Iterable[str]) -> date | None:
    """The effective date that has a line to itself, as a document's own has."""
    return next((date_in(line) for line in lines if _STATED.fullmatch(line)), None)
