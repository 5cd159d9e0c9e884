"""Which version of a plan answers on which days."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from itertools import groupby, pairwise
from typing import NamedTuple

from covertrace.schemas.catalog import PlanVersion

_DAY = timedelta(days=1)


class Period(NamedTuple):
    """Days of service that one version answers for, both ends included. An end that is None is open."""

    first: date | None
    last: date | None
    entry: PlanVersion


def periods(versions: Sequence[PlanVersion], choose: Callable[[date], PlanVersion | None]) -> list[Period]:
    """The longest runs of days with one choice, which can change only where a version starts or ends."""
    starts = {each.effective_from or date.min for each in versions}
    starts |= {each.effective_to + _DAY for each in versions if each.effective_to and each.effective_to < date.max}
    runs = [(next(days), entry) for entry, days in groupby(sorted(starts), choose)]
    return [
        Period(None if first == date.min else first, following and following - _DAY, entry)
        for (first, entry), (following, _) in pairwise([*runs, (None, None)])
        if entry
    ]
