"""A case read together with the other cases of its claim."""

from sqlalchemy import Connection, select

from covertrace.console.arbitration import Status
from covertrace.console.store.history import Case, cases_by_id
from covertrace.console.store.tables import cases, key
from covertrace.models.claims.whole_claims import MAX_LINES, read_together
from covertrace.schemas.answers import Finding


def with_its_claim(connection: Connection, case: Case) -> Finding | None:
    """The case's finding when its claim is read whole, if that differs from its own.

    The other lines are found by their `claim_line`, which for a file's lines starts with the claim's number.
    """
    request = case.answer.request
    if not request.claim:
        return None
    start = key(request.claim.lower())
    query = select(cases.c.case_id).with_hint(cases, "INDEXED BY cases_by_claim", "sqlite")
    query = query.where(
        cases.c.status.in_([status.value for status in Status]),
        cases.c.claim_line >= start,
        cases.c.claim_line < start + "0",  # "/" and "." sort before "0", so C1 finds C1/2, and not C10.
        cases.c.plan_id == key(request.plan_id),
        cases.c.case_id != case.row.case_id,
    )
    others = cases_by_id(connection, connection.scalars(query.limit(MAX_LINES)).all()).values()
    lines = [other.settled_answer for other in others if other.answer.request.sender == request.sender]
    together = next(read_together([case.answer, *lines]))
    return None if together is case.answer else together.finding
