import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import LargeBinary, MetaData, create_engine, text

from covertrace.console.arbitration import Status
from covertrace.console.settings import ConsoleSettings
from covertrace.console.store import corrections, tables
from covertrace.console.store.cases import refresh
from covertrace.console.store.database import Database
from covertrace.console.store.rates import rates
from covertrace.schemas.base import InputError
from tests.console.samples import an_answer, kept, queued, store

# The tables and rows that release 0.1.0 made. The id "1" went to two plans, and the second request replaced the first.
FIRST_RELEASE = json.loads(Path(__file__).with_name("release_0_1_0.json").read_text())


def write_as_the_first_release(url):
    engine, metadata = create_engine(url.replace("postgresql:", "postgresql+psycopg:")), MetaData()
    with engine.begin() as connection:
        for statement in FIRST_RELEASE[engine.name]:
            connection.execute(text(statement))
        metadata.reflect(connection)
        for name, rows in FIRST_RELEASE["rows"].items():
            table = metadata.tables[name]
            binary = [column.name for column in table.c if isinstance(column.type, LargeBinary)]
            for row in rows:
                connection.execute(table.insert(), row | {name: row[name].encode() for name in binary})
    engine.dispose()


def test_the_first_releases_database_opens_whole(database_url):
    write_as_the_first_release(database_url)
    settings = ConsoleSettings(database_url=database_url, retention_days=36_500)
    with ThreadPoolExecutor(2) as pool:  # Two consoles are upgraded at once.
        database, other = pool.map(Database, [settings] * 2)
    other.close()
    with closing(database):
        assert [queued(database, status=status) for status in Status] == [["1"], ["passed"], [], ["corrected"]]
        while refresh(database):
            pass
        assert queued(database, status=Status.settled) == ["corrected", "1"]
        assert queued(database, status=Status.settled, search="27447-RT") == ["1"]
        assert ([one.note for one in kept(database, "1").reviews], kept(database, "1", "silver").reviews) == (
            ["Seen."],
            [],
        )
        assert [one.finding.indication for one in kept(database, "corrected").answers] == ["covered", "excluded"]
        with database.read() as connection:
            assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
            (correction,) = corrections.accepted(connection, [("gold", "v1", "15823")]).values()
            (gold,) = rates(connection, 36_500, ["gold"])
        assert (correction.reviewer, correction.widened) == ("Alice", True)
        assert (gold.total.answered, gold.total.decided, gold.total.agreed) == (3, 2, 1)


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
