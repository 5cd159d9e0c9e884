"""Publishing a version of a plan. One that would change many answers starts as a draft."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple
from uuid import uuid4

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.builders import build_rules
from covertrace.models.rules.inspect.diff import changed_rows
from covertrace.models.rules.inspect.grid import Grid
from covertrace.models.rules.inspect.survey import Ranks, Survey
from covertrace.models.rules.review.carrying import carried
from covertrace.models.rules.review.corrections import reviewed_in, service_reached
from covertrace.plans.jobs import Job
from covertrace.schemas.catalog import PlanVersion, RuleSetVersion
from covertrace.schemas.plans import Plan
from covertrace.schemas.reviews import Reviewed, SignOff
from covertrace.streams.catalog.catalog import Catalog
from covertrace.streams.catalog.index import Index
from covertrace.streams.catalog.timeline import Period
from covertrace.streams.client import Client

MANY_ROWS = 20

Start = Literal["draft", "checked", "active"]
"""As a draft; active unless it would change much; or active whatever it changes."""


class Published(NamedTuple):
    """`held` says why a version was made a draft unasked, and `rival` is the one that it would replace."""

    entry: PlanVersion
    is_repeat: bool = False
    held: str = ""
    rival: PlanVersion | None = None


class Publisher:
    def __init__(self, client: Client, vocabulary: Vocabulary, retriever: Callable[[], Ranks]) -> None:
        self._client, self._vocabulary, self._retriever = client, vocabulary, retriever

    def publish(self, job: Job, plan: Plan, start: Start = "checked") -> Published:
        """Publish what a job has read."""
        catalog = self._client.catalog
        catalog.catch_up()
        if catalog.is_settled(plan.plan_id, plan.version):
            return Published(self._client.add_plan(plan), is_repeat=True)
        rival = rival_of(catalog, plan)
        held = self._reason_to_hold(rival, plan) if rival and start == "checked" else ""
        files = [Path(file) for file in job.files]
        entry = self._client.add_plan(plan, files, draft=start == "draft" or bool(held), reading=job.reading)
        return Published(entry, held=held, rival=rival)

    def _reason_to_hold(self, rival: PlanVersion, plan: Plan) -> str:
        if rival.option != plan.option:
            return f"it is for {_option(plan.option)}, and would replace one for {_option(rival.option)}"
        old, new = map(self._brief_grid, (self._client.catalog.plan(rival.plan_id, rival.version), plan))
        count = len(changed_rows(old, Reviewed(), new, Reviewed()))
        return f"it would change {count} rows of the grid" if count > MANY_ROWS else ""

    def _brief_grid(self, plan: Plan) -> Grid:
        return Grid(Survey(plan, build_rules(plan, self._vocabulary), self._vocabulary, self._retriever()), brief=True)


def rival_of(index: Index, new: Plan | PlanVersion) -> PlanVersion | None:
    """The version that `new` would replace: of those whose days overlap, the current or next, else the last past."""
    first, last = new.effective_from or date.min, new.effective_to or date.max
    shared = [
        each
        for each in index.timeline(new.plan_id)
        if each.entry.version != new.version and (each.first or date.min) <= last and first <= (each.last or date.max)
    ]
    coming = [each for each in shared if (each.last or date.max) >= date.today()]
    return next((each.entry for each in (*coming, *reversed(shared))), None)


def taken_over(
    catalog: Catalog, donor: RuleSetVersion, rules: RuleSetVersion, work: Reviewed, vocabulary: Vocabulary
) -> SignOff | None:
    """The donor's corrections and sign-offs, carried over to `rules`, except for rows already signed in `work`."""
    old, new = (catalog.plan(each.plan_id, each.plan_version) for each in (donor, rules))
    old_rules, new_rules = (catalog.rule_set(each.plan_id, each.version) for each in (donor, rules))
    offered = carried(old, old_rules, new, new_rules, vocabulary)
    signed, reached = {row.service for row in work.rows}, {rule.reach for rule in work.rules}
    rows = tuple(row for row in offered.rows if row.service not in signed)
    added = tuple(
        rule
        for rule in offered.rules
        if rule.reach not in reached and service_reached(rule.reach, vocabulary) not in signed
    )
    if not (rows or added):
        return None
    taken = Reviewed(rules=added, rows=rows)
    return SignOff(plan_id=rules.plan_id, plan_version=rules.plan_version, review_id=uuid4().hex, work=taken)


def work_in(catalog: Catalog, rules: RuleSetVersion) -> Reviewed:
    return reviewed_in(catalog.rule_set(rules.plan_id, rules.version))


def days_of(period: Period) -> str:
    """A period's days in words."""
    if period.first and period.last:
        return f"from {period.first} to {period.last}"
    return f"from {period.first}" if period.first else f"until {period.last}" if period.last else "on any date"


def _option(name: str | None) -> str:
    return f"the option {name}" if name else "all options"
