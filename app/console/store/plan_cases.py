"""What the cases say about plans: which codes are asked for most, and which answers are out of date."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Select, func, select

from covertrace.console.arbitration import Status
from covertrace.console.store.history import answer_in, with_answers
from covertrace.console.store.tables import batch_lines, cases, key
from covertrace.schemas.answers import Answer
from covertrace.schemas.requests import Request
from covertrace.streams.catalog.catalog import Catalog
from covertrace.streams.catalog.index import Index

RECENT = 50_000
LOOKED_AT = 500
_UNSETTLED = with_answers(cases).where(
    cases.c.status.in_([each.value for each in Status if each is not Status.settled])
)


def codes_used(connection: Connection) -> dict[str, int]:
    """How often each code stands in the latest cases, of any plan."""
    recent = select(cases.c.code).order_by(cases.c.answered_at.desc()).limit(RECENT).subquery()
    return dict(connection.execute(select(recent.c.code, func.count()).group_by(recent.c.code)).all())


def is_from_a_former_version(index: Index, answer: Answer) -> bool:
    """Whether the plan version that gave an answer no longer answers for its day of service."""
    request = answer.request
    now = index.choose(request.plan_id, request.service_date or answer.answered_at.astimezone().date())
    return bool(index.entry(request.plan_id, answer.versions.plan)) and (now and now.version) != answer.versions.plan


def outdated_requests(connection: Connection, catalog: Catalog, plan_id: str) -> Iterator[Request]:
    """The requests of a plan's unsettled cases that another version, rule set, list or policy would answer now."""
    return _outdated(connection, catalog, plan_id, _UNSETTLED.where(cases.c.plan_id == key(plan_id)))


def has_outdated(connection: Connection, catalog: Catalog, plan_id: str, batch_id: str = "") -> bool:
    """Whether there are such cases at the head of a plan's queue, or among a batch's first lines."""
    query = _UNSETTLED.where(cases.c.plan_id == key(plan_id))
    if batch_id:
        in_batch = (
            select(batch_lines.c.case_id).where(batch_lines.c.batch_id == batch_id).order_by(batch_lines.c.number)
        )
        query = query.where(cases.c.case_id.in_(in_batch.limit(LOOKED_AT)))
    head = query.order_by(cases.c.status, cases.c.position).limit(LOOKED_AT)
    return bool(list(_outdated(connection, catalog, plan_id, head)))


def _outdated(connection: Connection, catalog: Catalog, plan_id: str, query: Select[Any]) -> Iterator[Request]:
    documents = catalog.payer.version_serving(plan_id)
    for answer in map(answer_in, connection.execute(query.execution_options(yield_per=500))):
        request = answer.request
        entry = catalog.choose(plan_id, request.service_date)
        rules = catalog.active(plan_id, entry.version) if entry else None
        if ((rules.version, documents) if rules else ("", "")) != (answer.versions.rule_set, answer.versions.documents):
            yield request
