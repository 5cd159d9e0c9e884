"""What the cases say about plans: which codes are asked for most, and which answers are out of date."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from sqlalchemy import Connection, Select, func, select

from covertrace.console.arbitration import Status
from covertrace.console.store.batches import LINES_WITH_CASES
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
    return _outdated(connection, catalog, _UNSETTLED.where(cases.c.plan_id == key(plan_id)))


def has_outdated(connection: Connection, catalog: Catalog, plan_id: str) -> bool:
    """Whether there are such cases at the head of a plan's queue."""
    head = _UNSETTLED.where(cases.c.plan_id == key(plan_id)).order_by(cases.c.status, cases.c.position)
    return bool(list(_outdated(connection, catalog, head.limit(LOOKED_AT))))


def outdated_in_batch(connection: Connection, catalog: Catalog, batch_id: str) -> Iterator[Request]:
    """Such requests among a batch's lines, whichever plans they name."""
    return _outdated(connection, catalog, _UNSETTLED.where(cases.c.case_id.in_(_unsettled_ids(batch_id))))


def batch_has_outdated(connection: Connection, catalog: Catalog, batch_id: str) -> bool:
    """Whether there are any among a batch's first unsettled lines, or in one line of each of its plans."""
    unsettled = _unsettled_ids(batch_id)
    first = unsettled.order_by(batch_lines.c.number).limit(LOOKED_AT)
    one_of_each_plan = unsettled.with_only_columns(func.min(cases.c.case_id)).group_by(cases.c.plan_id)
    ids = {*connection.scalars(first), *connection.scalars(one_of_each_plan)}
    return bool(list(_outdated(connection, catalog, with_answers(cases).where(cases.c.case_id.in_(ids)))))


def _unsettled_ids(batch_id: str) -> Select[Any]:
    ours = select(cases.c.case_id).select_from(LINES_WITH_CASES).where(batch_lines.c.batch_id == batch_id)
    return ours.where(cases.c.status != Status.settled.value).correlate(None)


def _outdated(connection: Connection, catalog: Catalog, query: Select[Any]) -> Iterator[Request]:
    documents_of = cache(catalog.payer.version_serving)
    for answer in map(answer_in, connection.execute(query.execution_options(yield_per=500))):
        request = answer.request
        entry = catalog.choose(request.plan_id, request.service_date)
        rules = catalog.active(request.plan_id, entry.version) if entry else None
        now = (rules.version, documents_of(request.plan_id)) if rules else ("", "")
        if now != (answer.versions.rule_set, answer.versions.documents):
            yield request
