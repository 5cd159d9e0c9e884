"""Dates as files write them, and the order of day and month in one file."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

from covertrace.intake.values import tidy
from covertrace.schemas.base import InputError

_TIME = r"(?:[T ].*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d)){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d){_TIME}")
_DAY_MONTH = re.compile(rf"(?P<day>\d\d?)[ .-]*(?P<month>[A-Za-z]{{3,9}})[ .,-]*(?P<year>\d{{4}}|\d\d){_TIME}")
_MONTH_DAY = re.compile(rf"(?P<month>[A-Za-z]{{3,9}})[ .]+(?P<day>\d\d?),? (?P<year>\d{{4}}){_TIME}")
_SERIAL = re.compile(r"\d{5}(?:\.\d+)?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


@lru_cache(maxsize=4096)
def _day_and_month(text: str) -> tuple[int, int] | None:
    found = _YEAR_LAST.fullmatch(text.strip())
    return (int(found[1]), int(found[2])) if found else None


def shows_day_first(texts: Iterable[str]) -> bool | None:
    """Whether some dates put the day first, as 25/03/2026 does; None if none shows the order.

    If they show both orders, the month is taken to be first.
    """
    pairs = list(filter(None, map(_day_and_month, set(texts))))
    if any(second > 12 >= first for first, second in pairs):
        return False
    return True if any(first > 12 >= second for first, second in pairs) else None


def is_ambiguous(text: str) -> bool:
    """Whether swapping the day and the month gives another date."""
    pair = _day_and_month(text)
    return pair is not None and pair[0] != pair[1] and max(pair) <= 12


def service_date(text: str, day_first: bool) -> date:
    year, month, day = _parts(text, day_first)
    return _date(2000 + int(year) if len(year) == 2 else int(year), month, day)


def birth_date(text: str, day_first: bool) -> date:
    year, month, day = _parts(text, day_first)
    if len(year) == 2:
        raise InputError("needs all four digits of its year")
    return _date(int(year), month, day)


def years_between(born: date, day: date) -> int:
    """A person's age on some day."""
    return day.year - born.year - ((day.month, day.day) < (born.month, born.day))


def _parts(text: str, day_first: bool) -> tuple[str, int, int]:
    text = tidy(text)
    if found := _YEAR_FIRST.fullmatch(text):
        return found[1], int(found[2] or found[4]), int(found[3] or found[5])
    if found := _YEAR_LAST.fullmatch(text):
        return (found[3], int(found[2]), int(found[1])) if day_first else (found[3], int(found[1]), int(found[2]))
    found = _DAY_MONTH.fullmatch(text) or _MONTH_DAY.fullmatch(text)
    if found and (month := found["month"][:3].lower()) in _MONTHS:
        return found["year"], _MONTHS.index(month) + 1, int(found["day"])
    if _SERIAL.fullmatch(text):
        raise InputError("is a spreadsheet's serial number: format the column as dates")
    raise InputError("is not a date: write it as YYYY-MM-DD")


def _date(year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except ValueError:
        raise InputError("is not on the calendar, or has its day and month swapped: write it as YYYY-MM-DD") from None
