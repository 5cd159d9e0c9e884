"""Alembic keeps the version from here on."""

from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.drop_column("state", "schema_version")
