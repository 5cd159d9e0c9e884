"""The console's tables. Times are microseconds since 1970, and events are JSON. A change here needs a migration."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, LargeBinary, MetaData, String, Table, Text

from covertrace.schemas.base import digest
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Review

KEY_LENGTH = 256
NOT_URGENT = 1 << 58
NO_CONFIDENCE = -1  # An answer without a confidence sorts as the least sure.

metadata = MetaData()
Key = String().with_variant(String(collation="C"), "postgresql")
Number = BigInteger().with_variant(Integer(), "sqlite")

# One row. Every write begins by raising `writes`, which makes writers take turns on either database. A migration
# sets `refresh_after` to have the cases worked out again from their answers and reviews; it tells how far that has got.
state = Table("state", metadata, Column("writes", BigInteger), Column("refresh_after", Key))

# How far each partition has been read. It is saved with what was read, so an empty database reads everything again.
positions = Table("positions", metadata, Column("partition", Key, primary_key=True), Column("next", BigInteger))

# Most answers repeat a finding and a description, so each is stored once. A search reads the short `subjects` table.
findings = Table(
    "findings",
    metadata,
    Column("id", Number, primary_key=True, autoincrement=False),
    Column("content", LargeBinary),
)
subjects = Table(
    "subjects",
    metadata,
    Column("id", Number, primary_key=True, autoincrement=False),
    Column("content", Text),
)

answers = Table(
    "answers",
    metadata,
    Column("case_id", Key, primary_key=True),
    Column("answer_id", Key, primary_key=True),
    Column("answered_at", BigInteger),
    Column("finding_id", BigInteger),
    Column("request", LargeBinary),
    Column("versions", LargeBinary),
)

_FILTERED = "indication", "subject_id", "claim_line", "confidence"

# One row for each request, with its latest answer. `position` orders the cases of one status. `confidence` is in
# whole percent. `clash` says that its id has been used for a different `line`. `signed_off` is never true of a
# conditional answer or an escalation: those need a person, whoever has signed their row.
cases = Table(
    "cases",
    metadata,
    Column("case_id", Key, primary_key=True),
    Column("answer_id", Key),
    Column("answered_at", BigInteger, index=True),
    Column("status", Key),
    Column("position", BigInteger),
    Column("urgent", Boolean),
    Column("due_at", BigInteger),
    Column("plan_id", Key),
    Column("code", Key),
    Column("indication", Key),
    Column("statement", Key),
    Column("subject_id", BigInteger),
    Column("claim_line", Key),
    Column("viewer", Text),
    Column("viewed_at", BigInteger),
    Column("line", Key),
    Column("clash", Boolean),
    Column("confidence", Integer),
    Column("signed_off", Boolean),
    Index("cases_in_order", "status", "position", "case_id", *_FILTERED),
    Index("cases_by_plan", "plan_id", "status", "position", "case_id", *_FILTERED, "code"),
    Index("cases_by_confidence", "status", "confidence", "case_id", "plan_id", "indication", "subject_id"),
    Index("cases_by_sign_off", "status", "signed_off", "position", "case_id"),
    Index("cases_by_indication", "indication", "status", "plan_id"),
    Index("cases_by_subject", "subject_id", "status", "plan_id", "indication"),
    Index("cases_by_claim", "status", "claim_line", "plan_id", "indication"),
)

# How many requests got each indication. It holds nothing of a request, and outlives them.
tallies = Table(
    "tallies",
    metadata,
    Column("plan_id", Key, primary_key=True),
    Column("day", Integer, primary_key=True),
    Column("indication", Key, primary_key=True),
    Column("total", BigInteger),
)

reviews = Table(
    "reviews",
    metadata,
    Column("review_id", Key, primary_key=True),
    Column("case_id", Key, index=True),
    Column("reviewer", Key),
    Column("reviewed_at", BigInteger),
    Column("published", Boolean, index=True),
    Column("event", LargeBinary),
)

# The review that settled each hearing of a case. `statement` is what the hearing's first answer said.
decisions = Table(
    "decisions",
    metadata,
    Column("case_id", Key, primary_key=True),
    Column("statement", Key, primary_key=True),
    Column("answer_id", Key, index=True),
    Column("review_id", Key),
    Column("plan_id", Key),
    Column("decided_at", BigInteger, index=True),
    Column("agreed", Boolean),
)

# The accepted correction of each code. Its `stage` is "accepted", "published", then "applied". `cause_id` is the
# review that last changed the row.
corrections = Table(
    "corrections",
    metadata,
    Column("plan_id", Key, primary_key=True),
    Column("plan_version", Key, primary_key=True),
    Column("code", Key, primary_key=True),
    Column("review_id", Key),
    Column("stage", Key, index=True),
    Column("cause_id", Key),
    Column("withdrawn", Boolean),
)

# Work on a grid, until a rule set holds it. The rows of one `batch_id` are published as one event.
sign_offs = Table(
    "sign_offs",
    metadata,
    Column("review_id", Key, primary_key=True),
    Column("plan_id", Key),
    Column("plan_version", Key),
    Column("made_at", BigInteger),
    Column("batch_id", Key),
    Column("published", Boolean),
    Column("event", LargeBinary),
)

# Requests to be sent again, with the facts that reviewers have given.
resends = Table("resends", metadata, Column("case_id", Key, primary_key=True), Column("request", LargeBinary))

# An uploaded file of claims. `lines` counts its good lines, and is null until all of them are stored. `plans`,
# which its lines could name, and `column_choices` are what it takes to read it again in the same way.
batches = Table(
    "batches",
    metadata,
    Column("batch_id", Key, primary_key=True),
    Column("name", Text),
    Column("plan_id", Key),
    Column("plans", JSON),
    Column("column_choices", JSON),
    Column("sender", Text),
    Column("uploaded_by", Text),
    Column("uploaded_at", BigInteger, index=True),
    *(Column(count, Integer) for count in ("lines", "left_out", "notes", "sent", "answered")),
)
batch_files = Table("batch_files", metadata, Column("batch_id", Key, primary_key=True), Column("content", LargeBinary))

# `number` is a line's place among the requests read from the file. `unsent` holds its request until the broker has it.
batch_lines = Table(
    "batch_lines",
    metadata,
    Column("batch_id", Key, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("case_id", Key, index=True),
    Column("line", Key),
    Column("unsent", LargeBinary),
    Column("answer_id", Key),
)
batch_remarks = Table(
    "batch_remarks",
    metadata,
    Column("batch_id", Key, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("left_out", Boolean),
    Column("place", Text),
    Column("message", Text),
)


def request_key(request_id: str) -> str:
    """How the ids of a request id's cases start, so that it finds them under any plan and sender."""
    return digest(request_id)


def case_id(about: Request | Review) -> str:
    """A case's name in tables and addresses, which gives nothing of the request away."""
    return request_key(about.request_id) + digest(about.plan_id, about.sender or "")[:12]


def position(urgent: bool, due_at: int) -> int:
    """Where an unsettled case stands in the queue: the urgent first, then by deadline."""
    return due_at if urgent else NOT_URGENT + due_at


def storable(text: str) -> str:
    """Text without the one character that PostgreSQL refuses."""
    return text.replace("\0", "\ufffd")


def key(text: str) -> str:
    """Text that fits an index."""
    return storable(text[:KEY_LENGTH])
