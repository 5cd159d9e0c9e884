"""Cases and reviews as rows of CSV, and a batch's answers in the file that it came in."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count, islice
from typing import Any, TypeVar

from sqlalchemy import Connection, Row

from covertrace.console import clock
from covertrace.console.arbitration import Status, deciding, in_force, line_of, of_line
from covertrace.console.store import batches, tables
from covertrace.console.store.history import Case
from covertrace.console.store.plan_cases import is_from_a_former_version
from covertrace.console.wording import STATUSES
from covertrace.results.files import Form, results_file
from covertrace.schemas.answers import Answer
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Review
from covertrace.spreadsheet import cell
from covertrace.streams.catalog.index import Index

T = TypeVar("T")
BATCH = 500


def _cited(entry: Case, field: str) -> Any:
    return getattr(deciding(entry.answer.finding), field, None)


def _facts(facts: Iterable[tuple[str, bool]]) -> str:
    return " ".join(f"{name}={'yes' if value else 'no'}" for name, value in facts)


CASE_COLUMNS: Mapping[str, Callable[[Case], object]] = {
    "request_id": lambda entry: entry.answer.request.request_id,
    "claim_line": lambda entry: entry.answer.request.claim_line,
    "plan": lambda entry: entry.answer.request.plan_id,
    "code": lambda entry: entry.answer.request.code,
    "modifiers": lambda entry: " ".join(entry.answer.request.modifiers),
    "description": lambda entry: entry.answer.request.description,
    "urgency": lambda entry: entry.answer.request.urgency,
    "due_at": lambda entry: clock.moment(entry.row.due_at).isoformat(timespec="seconds"),
    "status": lambda entry: entry.row.status,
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
    "sender": lambda entry: entry.answer.request.sender,
    "service_date": lambda entry: entry.answer.request.service_date,
    "age": lambda entry: entry.answer.request.age,
    "diagnoses": lambda entry: " ".join(entry.answer.request.diagnoses),
    "network": lambda entry: entry.answer.request.network,
    "facts": lambda entry: _facts(entry.answer.request.facts.items()),
    "questions": lambda entry: " ".join(entry.answer.finding.questions),
    "confidence": lambda entry: entry.answer.finding.confidence,
    "printed_page": lambda entry: _cited(entry, "printed_page"),
    "settled_quotation": lambda entry: entry.decision and entry.decision.citation and entry.decision.citation.text,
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
    "sender": lambda review: review.sender,
    "widened": lambda review: review.widened if review.action == "correct" else None,
    "facts": lambda review: _facts((reply.fact, reply.value) for reply in review.replies),
    "withdraws": lambda review: review.withdraws,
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


def _review_state(index: Index, case: Case, exported: Answer) -> str:
    """A signature is for the line's own answer, not for one that it takes from its claim."""
    if not case.decision and is_from_a_former_version(index, case.answer):
        return "Former version"
    if case.row.signed_off and case.row.status == Status.open:
        return "Signed off" if exported.finding.signed_off else "See its claim"
    return STATUSES[case.row.status]


def _notes(case: Case) -> str:
    reviews = in_force(of_line(case.reviews, line_of(case.answer.request)))
    return "\n".join(f"{review.reviewer}: {review.note}" for review in reviews if review.note)


def batch_results(connection: Connection, index: Index, batch: Row[Any], form: Form) -> bytes:
    """The user's own file, with each line's answer as reviewers have left it, and where its review stands."""
    lines, numbers = dict(batches.results(connection, batch.batch_id)), count()
    cases = {line.row.case_id: line for line in lines.values() if isinstance(line, Case)}

    def find(request: Request) -> Answer | str | None:
        line = lines.get(next(numbers), batches.CLASH)
        answer = line.settled_answer if isinstance(line, Case) else line
        if isinstance(answer, Answer) and answer.request.code != request.code:
            return "this release reads the file otherwise than the one that sent it; send it again"
        return answer

    def is_settled(answer: Answer) -> bool:
        return bool((case := cases.get(tables.case_id(answer.request))) and case.decision)

    def of_case(column: Callable[[Case], object]) -> Callable[[Answer], str]:
        return lambda answer: str(((case := cases.get(tables.case_id(answer.request))) and column(case)) or "")

    def review(answer: Answer) -> str:
        return _review_state(index, case, answer) if (case := cases.get(tables.case_id(answer.request))) else ""

    more: dict[str, Callable[[Answer], str]] = {"review": review}
    more |= {name: of_case(CASE_COLUMNS[name]) for name in ("settled_by", "settled_indication", "facts")}
    more["review_notes"] = of_case(_notes)
    content = batches.file_of(connection, batch.batch_id)
    return results_file(
        content,
        batch.plan_id,
        find,
        form,
        plans=batch.plans,
        columns=batch.column_choices,
        more=more,
        settled=is_settled,
    )
