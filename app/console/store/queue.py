"""Finding cases: the queue, its filters and its search. No query reads more rows than it must to fill a page."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Select, exists, func, select, tuple_

from covertrace.console.arbitration import Status, person
from covertrace.console.store import tables
from covertrace.console.store.history import Case, cases_by_id, cases_named
from covertrace.console.store.presence import not_being_viewed
from covertrace.console.store.tables import NO_CONFIDENCE, batch_lines, cases, key, subjects, tallies
from covertrace.console.wording import search_words
from covertrace.schemas.answers import Indication

PAGE = 50
MANY = 1_000
SORTABLE = 10_000
MAX_SUBJECTS = 2_000
BY_CASE_ID = "sqlite_autoindex_cases_1"  # SQLite's name for the primary key's index.

Condition = ColumnElement[bool]
Place = tuple[int, str]
Order = Literal["due", "confidence"]
Band = Literal["under50", "under80", "under95", "from95"]

# Each band of confidence, in percent, both ends included.
BANDS: dict[Band, tuple[int, int]] = {
    "under50": (NO_CONFIDENCE, 49),
    "under80": (NO_CONFIDENCE, 79),
    "under95": (NO_CONFIDENCE, 94),
    "from95": (95, 100),
}


@dataclass(frozen=True)
class Filters:
    status: Status = Status.open
    plan: str = ""
    indication: Indication | None = None
    search: str = ""
    confidence: Band | None = None
    batch: str = ""
    order: Order = "due"
    signed: Literal["yes", "no"] | None = None

    @property
    def query(self) -> dict[str, str | None]:
        """The filters as an address gives them."""
        return {
            "status": None if self.status is Status.open else self.status.value,
            "plan": self.plan,
            "indication": self.indication,
            "q": self.search,
            "confidence": self.confidence,
            "signed": self.signed,
            "batch": self.batch,
            "order": None if self.order == "due" else self.order,
        }

    def place(self, case: Case) -> Place:
        """Where a case stands in this list, or stood before a review moved it to another."""
        row = case.row
        if self.order == "confidence":
            return row.confidence, row.case_id
        return row.position if self.status is Status.settled else tables.position(row.urgent, row.due_at), row.case_id


class Queue:
    """The cases that pass some filters.

    `narrow` is the index that holds just the matches, and `ordered` one that has the queue's order. SQLite is told
    which to use, since it does not know how common a value is. PostgreSQL does, and chooses for itself.
    """

    def __init__(self, connection: Connection, filters: Filters) -> None:
        self.connection, self.filters, self.status = connection, filters, filters.status
        self.conditions: list[Condition] = []
        self.narrow = self.ordered = "cases_by_plan" if filters.plan else "cases_in_order"
        self.rank: ColumnElement[int] = cases.c.position
        if filters.order == "confidence":
            self.rank, self.ordered = cases.c.confidence, "cases_by_confidence"
            self.narrow = "cases_by_plan" if filters.plan else self.ordered
        if filters.signed:
            self.conditions.append(cases.c.signed_off == (filters.signed == "yes"))
            if self.ordered == "cases_in_order":
                self.narrow = self.ordered = "cases_by_sign_off"
        if filters.plan:
            self.conditions.append(cases.c.plan_id == key(filters.plan))
        if filters.confidence:
            self.conditions.append(cases.c.confidence.between(*BANDS[filters.confidence]))
            self.narrow = "cases_by_plan" if filters.plan else "cases_by_confidence"
        if filters.indication:
            self.conditions.append(cases.c.indication == filters.indication)
            self.narrow = "cases_by_indication"
        if filters.batch:
            in_batch = select(batch_lines.c.case_id).where(batch_lines.c.batch_id == key(filters.batch))
            self.conditions.append(cases.c.case_id.in_(in_batch))
            self.narrow = BY_CASE_ID
        if filters.search.strip():
            condition, self.narrow = _search(connection, filters.search.strip(), self.ordered)
            self.conditions.append(condition)
        self.sorts = self.narrow != self.ordered and self.count(self.status, SORTABLE) < SORTABLE

    def count(self, status: Status, most: int = MANY) -> int:
        """How many have this status, counted no further than `most`."""
        some = _using(self.narrow, cases.c.status).where(cases.c.status == status.value, *self.conditions).limit(most)
        return self.connection.scalar(select(func.count()).select_from(some.subquery())) or 0

    def page(self, after: Place | None = None, size: int = PAGE) -> list[Case]:
        """The next cases in order."""
        chosen = self.connection.scalars(self._in_order(after).limit(size)).all()
        return sorted(cases_by_id(self.connection, chosen).values(), key=self.filters.place)

    def __iter__(self) -> Iterator[Case]:
        after = None
        while page := self.page(after, MANY):
            yield from page
            after = self.filters.place(page[-1])

    def next_for(self, reviewer: str, after: Place | None) -> str | None:
        """The next case that no one else has open, and that is not waiting for someone other than this reviewer."""
        query = self._in_order(after).where(not_being_viewed(reviewer))
        if self.status in (Status.second, Status.disputed):
            reviews = tables.reviews
            own = reviews.c.case_id == cases.c.case_id, reviews.c.reviewer == key(person(reviewer))
            query = query.where(~exists().where(*own))
        found: str | None = self.connection.scalar(query.limit(1))
        return found

    def _in_order(self, after: Place | None) -> Select[Any]:
        """With many matches, scanning the ordered index soon fills a page. A few are better fetched and sorted."""
        # Adding zero keeps the query planner from using the ordered index.
        index, position = (self.narrow, self.rank + 0) if self.sorts else (self.ordered, self.rank)
        query = _using(index, cases.c.case_id).where(cases.c.status == self.status.value, *self.conditions)
        if after:
            query = query.where(tuple_(position, cases.c.case_id) > after)
        return query.order_by(position, cases.c.case_id)


def _using(index: str, column: ColumnElement[Any]) -> Select[Any]:
    return select(column).with_hint(cases, f"INDEXED BY {index}", "sqlite")


def _search(connection: Connection, text: str, ordered: str) -> tuple[Condition, str]:
    """The first of these that any case has, and its index: the request id, the words, or a claim line's start."""
    if by_id := cases_named(connection, tables.request_key(text)):
        return cases.c.case_id.in_(by_id), BY_CASE_ID
    start = key(text.lower())
    words = [subjects.c.content.contains(word, autoescape=True) for word in search_words(start.replace("_", " "))]
    having = select(subjects.c.id).where(*words)
    matching = connection.scalars(having.limit(MAX_SUBJECTS + 1)).all()
    if len(matching) > MAX_SUBJECTS:
        return exists(having.where(subjects.c.id == cases.c.subject_id)), ordered
    if matching:
        return cases.c.subject_id.in_(matching), "cases_by_subject"
    return (cases.c.claim_line >= start) & (cases.c.claim_line < start + "\U0010ffff"), "cases_by_claim"


def plan_ids(connection: Connection) -> list[str]:
    """Every plan that a request has named."""
    return list(connection.scalars(select(tallies.c.plan_id).distinct().order_by(tallies.c.plan_id)))
