"""The dates that a document, or one of its rows, takes effect."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

_DATE = r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/(?:\d{4}|\d\d)\b|[A-Z][a-z]{2,8}\.? \d\d?, ?\d{4}"
_FORMS = ("%Y-%m-%d", "%m/%d/%Y", "%m/%d/%y", "%B %d %Y", "%b %d %Y")
_EFFECTIVE = re.compile(rf"\b(?i:effective|eff\.?)(?i: date| from| on)?:? ({_DATE})")
_STATED = re.compile(rf"(?i:policy |current )?{_EFFECTIVE.pattern}\W*")


def date_in(value: str) -> date | None:
    """The first date in some words. Payers write the month first."""
    found = re.search(_DATE, value)
    for form in _FORMS if found else ():
        with suppress(ValueError):
            return datetime.strptime(" ".join(re.split(r"[ ,.]+", found[0] if found else "")), form).date()
    return None


def effective_in(value: str) -> date | None:
    """The date that follows "effective"."""
    found = _EFFECTIVE.search(value)
    return date_in(found[1]) if found else None


def stated_date(lines: Iterable[str]) -> date | None:
    """The effective date that has a line to itself, as a document's own has."""
    return next((date_in(line) for line in lines if _STATED.fullmatch(line)), None)
