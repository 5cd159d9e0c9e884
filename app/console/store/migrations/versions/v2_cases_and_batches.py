"""A case is named by its plan and sender too. Cases gain a confidence, corrections can be withdrawn, and batches come.

The console then works every case out again from its answers, which brings back those that 0.1.0 let replace each other.
"""

import json
import unicodedata

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Integer, LargeBinary, Text

from covertrace.console.store.migrations.versions.v1_first_tables import Key
from covertrace.schemas.base import digest

revision = "2"
down_revision = "1"

CHUNK = 5_000


def upgrade() -> None:
    op.drop_column("state", "schema_version")
    op.add_column("state", Column("refresh_after", Key))
    op.execute("UPDATE state SET refresh_after = ''")
    op.add_column("corrections", Column("cause_id", Key))
    op.add_column("corrections", Column("withdrawn", Boolean))
    op.execute("UPDATE corrections SET cause_id = review_id, withdrawn = FALSE")
    _change_cases()
    _rename_events("answers", "request", ("case_id", "answer_id"))
    _rename_events("reviews", "event", ("review_id",))
    op.execute("UPDATE decisions SET case_id = (SELECT case_id FROM reviews WHERE review_id = decisions.review_id)")
    _fold_names()
    _create_tables()


def _suffix(plan_id: str) -> str:
    return digest(plan_id, "")[:12]


def _change_cases() -> None:
    connection = op.get_bind()
    op.drop_index("cases_in_order")
    op.drop_index("cases_by_plan")
    for column in (Column("line", Key), Column("clash", Boolean), Column("confidence", Integer)):
        op.add_column("cases", column)
    filtered = ["indication", "subject_id", "claim_line", "confidence"]
    op.create_index("cases_by_plan", "cases", ["plan_id", "status", "position", "case_id", *filtered, "code"])
    renaming = sa.text(
        "UPDATE cases SET case_id = case_id || :suffix, clash = FALSE, confidence = -1 WHERE plan_id = :id"
    )
    for plan_id in connection.scalars(sa.text("SELECT DISTINCT plan_id FROM cases")).all():
        connection.execute(renaming, {"suffix": _suffix(plan_id), "id": plan_id})
    op.create_index("cases_in_order", "cases", ["status", "position", "case_id", *filtered])
    op.create_index(
        "cases_by_confidence", "cases", ["status", "confidence", "case_id", "plan_id", "indication", "subject_id"]
    )


def _rename_events(table: str, event: str, primary_key: tuple[str, ...]) -> None:
    """Each row goes to the case of the plan that its own JSON names."""
    connection = op.get_bind()
    names = ", ".join(primary_key)
    following = f"({names}) > ({', '.join(f':{name}' for name in primary_key)}) AND length(case_id) = 24"
    some = sa.text(f"SELECT {names}, {event} FROM {table} WHERE {following} ORDER BY {names} LIMIT {CHUNK}")
    this = " AND ".join(f"{name} = :{name}" for name in primary_key)
    renaming = sa.text(f"UPDATE {table} SET case_id = case_id || :suffix WHERE {this}")
    after = dict.fromkeys(primary_key, "")
    while rows := connection.execute(some, after).all():
        keys = [dict(zip(primary_key, row, strict=False)) for row in rows]
        suffixes = [{"suffix": _suffix(json.loads(bytes(row[-1]))["plan_id"])} for row in rows]
        connection.execute(renaming, [key | suffix for key, suffix in zip(keys, suffixes, strict=True)])
        after = keys[-1]


def _fold_names() -> None:
    connection = op.get_bind()
    for name in connection.scalars(sa.text("SELECT DISTINCT reviewer FROM reviews")).all():
        folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
        connection.execute(
            sa.text("UPDATE reviews SET reviewer = :new WHERE reviewer = :old"), {"new": folded, "old": name}
        )


def _create_tables() -> None:
    op.create_table("resends", Column("case_id", Key, primary_key=True), Column("request", LargeBinary))
    op.create_table(
        "batches",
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
    op.create_table("batch_files", Column("batch_id", Key, primary_key=True), Column("content", LargeBinary))
    op.create_table(
        "batch_lines",
        Column("batch_id", Key, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("case_id", Key, index=True),
        Column("line", Key),
        Column("unsent", LargeBinary),
        Column("answer_id", Key),
    )
    op.create_table(
        "batch_remarks",
        Column("batch_id", Key, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("left_out", Boolean),
        Column("place", Text),
        Column("message", Text),
    )
