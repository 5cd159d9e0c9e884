"""The total quantity of an HSD segment, and the facts and units used in an NTE or MSG note."""

import re
from math import ceil, isfinite

_DAYS_IN_UNIT = {"DA": 1, "WK": 7, "MO": 30}  # By HSD03.
_DAYS_IN_PERIOD = {"7": 1, "35": 7, "34": 30, "21": 365}  # By HSD05.
_OUR_NOTE = re.compile(r"FACTS\b:?(.*)", re.IGNORECASE)
_USED = re.compile(r"\bunits.used ?= ?(\S+)", re.IGNORECASE)


def delivered(elements: list[str]) -> float | None:
    """The whole quantity in HSD01 to HSD06. VS*1*DA*3*7*21 is one visit every 3 days for 21 days, and so 7."""
    _, quantity, unit, every, period, periods = elements
    try:
        total, interval, length = float(quantity), float(every or 1), float(periods or 0)
    except ValueError:
        return None
    if unit in _DAYS_IN_UNIT and period in _DAYS_IN_PERIOD and interval > 0 and length > 0:
        rounds = length * _DAYS_IN_PERIOD[period] / (interval * _DAYS_IN_UNIT[unit])
        return total * ceil(rounds) if isfinite(rounds) else None
    return None if unit else total  # A rate with no length has no total.


def stated_in(note: str) -> tuple[list[str], str]:
    """The facts and the units used in a note such as "FACTS cosmetic=no units_used=18". Other notes are never read."""
    if not (ours := _OUR_NOTE.match(note)):
        return [], ""
    used = _USED.search(ours[1])
    return _USED.sub("", ours[1]).split(), used[1] if used else ""
