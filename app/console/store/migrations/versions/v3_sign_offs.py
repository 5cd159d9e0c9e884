"""Work on the grid waits here to be published, and a case says whether its answer was signed off."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, LargeBinary

from covertrace.console.store.migrations.versions.v1_first_tables import Key

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("cases", Column("signed_off", Boolean))
    op.execute("UPDATE cases SET signed_off = FALSE")
    op.create_index("cases_by_sign_off", "cases", ["status", "signed_off", "position", "case_id"])
    op.create_table(
        "sign_offs",
        Column("review_id", Key, primary_key=True),
        Column("plan_id", Key),
        Column("plan_version", Key),
        Column("made_at", BigInteger),
        Column("batch_id", Key),
        Column("published", Boolean),
        Column("event", LargeBinary),
    )
