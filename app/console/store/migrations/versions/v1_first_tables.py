"""The tables of release 0.1.0, which made them without Alembic. Where they exist already, this does nothing."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, String, Text, inspect

revision = "1"
down_revision = None

Key = String().with_variant(String(collation="C"), "postgresql")
Number = BigInteger().with_variant(Integer(), "sqlite")


def upgrade() -> None:
    if inspect(op.get_bind()).has_table("state"):
        return
    state = op.create_table("state", Column("schema_version", Integer), Column("writes", BigInteger))
    op.bulk_insert(state, [{"schema_version": 1, "writes": 0}])
    op.create_table("positions", Column("partition", Key, primary_key=True), Column("next", BigInteger))
    op.create_table(
        "findings",
        Column("id", Number, primary_key=True, autoincrement=False),
        Column("content", LargeBinary),
    )
    op.create_table(
        "subjects",
        Column("id", Number, primary_key=True, autoincrement=False),
        Column("content", Text),
    )
    op.create_table(
        "answers",
        Column("case_id", Key, primary_key=True),
        Column("answer_id", Key, primary_key=True),
        Column("answered_at", BigInteger),
        Column("finding_id", BigInteger),
        Column("request", LargeBinary),
        Column("versions", LargeBinary),
    )
    op.create_table(
        "cases",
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
        Index("cases_in_order", "status", "position", "case_id", "indication", "subject_id", "claim_line"),
        Index(
            "cases_by_plan",
            "plan_id",
            "status",
            "position",
            "case_id",
            "indication",
            "subject_id",
            "claim_line",
            "code",
        ),
        Index("cases_by_indication", "indication", "status", "plan_id"),
        Index("cases_by_subject", "subject_id", "status", "plan_id", "indication"),
        Index("cases_by_claim", "status", "claim_line", "plan_id", "indication"),
    )
    op.create_table(
        "tallies",
        Column("plan_id", Key, primary_key=True),
        Column("day", Integer, primary_key=True),
        Column("indication", Key, primary_key=True),
        Column("total", BigInteger),
    )
    op.create_table(
        "reviews",
        Column("review_id", Key, primary_key=True),
        Column("case_id", Key, index=True),
        Column("reviewer", Key),
        Column("reviewed_at", BigInteger),
        Column("published", Boolean, index=True),
        Column("event", LargeBinary),
    )
    op.create_table(
        "decisions",
        Column("case_id", Key, primary_key=True),
        Column("statement", Key, primary_key=True),
        Column("answer_id", Key, index=True),
        Column("review_id", Key),
        Column("plan_id", Key),
        Column("decided_at", BigInteger, index=True),
        Column("agreed", Boolean),
    )
    op.create_table(
        "corrections",
        Column("plan_id", Key, primary_key=True),
        Column("plan_version", Key, primary_key=True),
        Column("code", Key, primary_key=True),
        Column("review_id", Key),
        Column("stage", Key, index=True),
    )
