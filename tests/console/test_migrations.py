from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from covertrace.console.store import tables
from covertrace.console.store.database import Database
from covertrace.schemas.base import InputError
from tests.console.samples import an_answer, queued, store


def test_the_migrations_make_the_tables_that_the_code_describes(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_database_opens_again_unless_a_later_release_wrote_it(database):
    store(database, an_answer())
    with closing(Database(database.settings)) as again:
        assert queued(again) == ["r1"]
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '99'"))
    with pytest.raises(InputError, match="revision 99, which a later release wrote"):
        Database(database.settings)
