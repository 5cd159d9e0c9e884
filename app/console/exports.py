"""Cases and reviews as rows of CSV."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

from covertrace.console.arbitration import deciding
from covertrace.console.store import tables
from covertrace.console.store.queue import QueuedCase
from covertrace.schemas.reviews import Review
from covertrace.spreadsheet import cell

T = TypeVar("T")
BATCH = 500


def _cited(entry: QueuedCase, field: str) -> Any:
    return getattr(deciding(entry.answer.finding), field, None)


CASE_COLUMNS: Mapping[str, Callable[[QueuedCase], object]] = {
    "request_id": lambda entry: entry.answer.request.request_id,
    "claim_line": lambda entry: entry.answer.request.claim_line,
    "plan": lambda entry: entry.answer.request.plan_id,
    "code": lambda entry: entry.answer.request.code,
    "modifiers": lambda entry: " ".join(entry.answer.request.modifiers),
    "description": lambda entry: entry.answer.request.description,
    "urgency": lambda entry: entry.answer.request.urgency,
    "due_at": lambda entry: tables.moment(entry.case.due_at).isoformat(timespec="seconds"),
    "status": lambda entry: entry.case.status,
    "indication": lambda entry: entry.answer.finding.indication,
    "reason": lambda entry: entry.answer.finding.reason,
    "prior_auth": lambda entry: entry.answer.finding.prior_auth,
    "prior_auth_tentative": lambda entry: entry.answer.finding.prior_auth_tentative,
    "rule": lambda entry: entry.answer.finding.rule,
    "summary": lambda entry: entry.answer.finding.summary,
    "page": lambda entry: _cited(entry, "page"),
    "quotation": lambda entry: _cited(entry, "text"),
    "settled_by": lambda entry: entry.decision and entry.decision.reviewer,
    "settled_indication": lambda entry: entry.decision and entry.decision.indication,
    "plan_version": lambda entry: entry.answer.versions.plan,
    "rule_set": lambda entry: entry.answer.versions.rule_set,
    "answer_id": lambda entry: entry.answer.answer_id,
}
REVIEW_COLUMNS: Mapping[str, Callable[[Review], object]] = {
    "reviewed_at": lambda review: review.reviewed_at.isoformat(timespec="seconds"),
    "reviewer": lambda review: review.reviewer,
    "action": lambda review: review.action,
    "plan": lambda review: review.plan_id,
    "code": lambda review: review.code,
    "shown": lambda review: review.shown_indication,
    "indication": lambda review: review.indication,
    "page": lambda review: review.citation and review.citation.page,
    "quotation": lambda review: review.citation and review.citation.text,
    "note": lambda review: review.note,
    "request_id": lambda review: review.request_id,
    "answer_id": lambda review: review.answer_id,
    "review_id": lambda review: review.review_id,
}


def csv_chunks(items: Iterable[T], columns: Mapping[str, Callable[[T], object]]) -> Iterator[str]:
    """A CSV file in which no cell is a formula. It opens with the mark by which Excel knows UTF-8."""
    yield "\ufeff" + ",".join(columns) + "\r\n"
    left = iter(items)
    while batch := list(islice(left, BATCH)):
        values = ([column(item) for column in columns.values()] for item in batch)
        text = io.StringIO()
        rows = (["" if value is None else cell(str(value)) for value in row] for row in values)
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
        yield text.getvalue()
