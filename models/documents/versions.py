"""Which version of a plan is in force on a date."""

from collections.abc import Iterable
from datetime import date
from typing import Protocol, TypeVar

from covertrace.schemas.base import InputError


class Dated(Protocol):
    @property
    def effective_from(self) -> date | None: ...

    @property
    def effective_to(self) -> date | None: ...


V = TypeVar("V", bound=Dated)


def version_on(plans: Iterable[V], service_date: date | None) -> V | None:
    """The version in force on the date, both ends included; of several, the last to start and then the last given.

    With no date it is the version in force today: one that has ended, or not begun, never answers unasked.
    """
    day = service_date or date.today()
    ordered = sorted(plans, key=lambda plan: plan.effective_from or date.min)
    in_force = [plan for plan in ordered if (plan.effective_from or date.min) <= day <= (plan.effective_to or date.max)]
    return in_force[-1] if in_force else None


def check_dates(first: date | None, last: date | None) -> None:
    """Refuse dates between which no day lies."""
    if first and last and last < first:
        raise InputError(f"the plan would end on {last}, before it starts on {first}")
