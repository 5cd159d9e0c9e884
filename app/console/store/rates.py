"""How often reviewers agree with each plan's answers, and how often its requests are escalated."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date

from sqlalchemy import Connection, func, literal_column, select

from covertrace.console import clock
from covertrace.console.clock import DAY
from covertrace.console.store.tables import decisions, tallies

POINTS = 30


@dataclass
class Counts:
    indications: Counter[str] = field(default_factory=Counter)
    decided: int = 0
    agreed: int = 0

    @property
    def answered(self) -> int:
        return self.indications.total()

    @property
    def agreement(self) -> float | None:
        return self.agreed / self.decided if self.decided else None

    @property
    def escalation(self) -> float | None:
        return self.indications["escalated"] / self.answered if self.answered else None


@dataclass
class PlanRates:
    """A plan's totals, and the same for each stretch of days, by the stretch's first day."""

    plan_id: str
    total: Counts
    series: dict[date, Counts]


def active_plans(connection: Connection, days: int) -> list[str]:
    """The plans that had answers or reviews in the last so many days, the busiest first."""
    first = _first_day(days)
    answered = select(tallies.c.plan_id, func.sum(tallies.c.total)).where(tallies.c.day >= first, tallies.c.total > 0)
    reviewed = select(decisions.c.plan_id).where(decisions.c.decided_at >= first * DAY).distinct()
    totals = dict.fromkeys(connection.scalars(reviewed), 0)
    totals.update(connection.execute(answered.group_by(tallies.c.plan_id)).all())
    return sorted(totals, key=lambda plan_id: (-totals[plan_id], plan_id))


def _first_day(days: int) -> int:
    return clock.now() // DAY - days + 1


def rates(connection: Connection, days: int, plan_ids: list[str]) -> list[PlanRates]:
    """The last so many days, in UTC, for each of some plans."""
    first, step = _first_day(days), -(-days // POINTS)
    starts = [clock.moment(day * DAY).date() for day in range(first, first + days, step)]
    totals: defaultdict[str, Counts] = defaultdict(Counts)
    series: defaultdict[str, list[Counts]] = defaultdict(lambda: [Counts() for _ in starts])

    def both(plan_id: str, day: int) -> tuple[Counts, Counts]:
        return totals[plan_id], series[plan_id][min((day - first) // step, len(starts) - 1)]

    for row in connection.execute(select(tallies).where(tallies.c.plan_id.in_(plan_ids), tallies.c.day >= first)):
        for counts in both(row.plan_id, row.day):
            counts.indications[row.indication] += row.total
    groups = decisions.c.plan_id, decisions.c.decided_at.op("/")(literal_column(str(DAY))), decisions.c.agreed
    query = select(*groups, func.count()).where(
        decisions.c.plan_id.in_(plan_ids), decisions.c.decided_at >= first * DAY
    )
    for plan_id, day, agreed, number in connection.execute(query.group_by(*groups)):
        for counts in both(plan_id, day):
            counts.decided += number
            counts.agreed += number if agreed else 0
    return [PlanRates(plan, totals[plan], dict(zip(starts, series[plan], strict=True))) for plan in plan_ids]
