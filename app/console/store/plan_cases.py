"""What the cases say about plans: which codes are asked for most, and which answers are out of date."""

from collections.abc import Iterator

from sqlalchemy import Connection, func, select

from covertrace.console.arbitration import Status
from covertrace.console.store.history import answer_in, with_answers
from covertrace.console.store.tables import cases, key
from covertrace.schemas.answers import Answer
from covertrace.schemas.requests import Request
from covertrace.streams.catalog.index import Index

RECENT = 50_000


def codes_used(connection: Connection) -> dict[str, int]:
    """How often each code stands in the latest cases, of any plan."""
    recent = select(cases.c.code).order_by(cases.c.answered_at.desc()).limit(RECENT).subquery()
    return dict(connection.execute(select(recent.c.code, func.count()).group_by(recent.c.code)).all())


def is_from_a_former_version(index: Index, answer: Answer) -> bool:
    """Whether the plan version that gave an answer no longer answers for its day of service."""
    request = answer.request
    now = index.choose(request.plan_id, request.service_date or answer.answered_at.astimezone().date())
    return bool(index.entry(request.plan_id, answer.versions.plan)) and (now and now.version) != answer.versions.plan


def outdated_requests(
    connection: Connection, index: Index, plan_id: str, among: int | None = None
) -> Iterator[Request]:
    """The requests of a plan's unsettled cases that another version, or other rules, would answer now.

    With `among`, only so many cases from the head of the queue are looked at.
    """
    unsettled = cases.c.status.in_([status.value for status in Status if status is not Status.settled])
    query = with_answers(cases).where(cases.c.plan_id == key(plan_id), unsettled)
    if among:
        query = query.order_by(cases.c.status, cases.c.position).limit(among)
    for answer in map(answer_in, connection.execute(query.execution_options(yield_per=500))):
        entry = index.choose(plan_id, answer.request.service_date)
        rules = index.active(plan_id, entry.version) if entry else None
        if (rules.version if rules else "") != answer.versions.rule_set:
            yield answer.request
