"""Bringing a database's tables up to this release, with Alembic.

A change to the tables is a new module in versions/ whose `down_revision` names the one before. It must not import
`tables`, which describes only the latest. There are no downgrades: to go back, restore a backup.
"""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, func, select

from covertrace.schemas.base import InputError

LOCK = 0x636F766572  # Any number, so long as every console uses the same one.


def migrate(engine: Engine) -> None:
    """Run the missing migrations in one transaction. Of consoles that start together, one does and the rest wait."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    with engine.connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
    if revision is not None and revision not in known:
        raise InputError(f"the console's database is at revision {revision}, which a later release wrote")
    if revision != known[0]:
        with engine.begin() as connection:
            _lock(connection)
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _lock(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":  # Left alone, its driver begins no transaction for CREATE or ALTER.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(select(func.pg_advisory_xact_lock(LOCK)))
