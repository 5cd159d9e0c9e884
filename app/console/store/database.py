"""Opening the console's database, and taking turns to write to it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Engine, Table, create_engine, event, make_url, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as NoFreeConnection

from covertrace.console.settings import ConsoleSettings
from covertrace.console.store.migrations import migrate
from covertrace.console.store.tables import state
from covertrace.models.home import home, private
from covertrace.schemas.base import InputError

OUTAGES = OperationalError, NoFreeConnection


class Database:
    """SQLite in COVERTRACE_HOME, or the database at the settings' URL. Opening it makes or migrates its tables."""

    def __init__(self, settings: ConsoleSettings) -> None:
        self.settings = settings
        self.engine = _engine(settings.database_url or f"sqlite:///{private(home('console') / 'console.db')}")
        self._turn = threading.Lock()
        try:
            migrate(self.engine)
        except DBAPIError as error:
            raise InputError(f"cannot open the console's database: {str(error.orig).splitlines()[0]}") from None

    def read(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that no other writer overlaps, in this process or another."""
        with self._turn, self.engine.begin() as connection:
            connection.execute(update(state).values(writes=state.c.writes + 1))
            yield connection

    def close(self) -> None:
        self.engine.dispose()


def inserting(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can say what to do on a conflict."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def upsert(connection: Connection, table: Table, rows: list[dict[str, Any]], newer: str | None = None) -> None:
    """Insert rows. One whose primary key is taken replaces the stored one, unless its column `newer` is no greater."""
    if rows:
        statement = inserting(connection, table)
        changes = {name: statement.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
        where = statement.excluded[newer] > table.c[newer] if newer else None
        connection.execute(
            statement.on_conflict_do_update(index_elements=table.primary_key, set_=changes, where=where), rows
        )


def _engine(address: str) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise InputError("the database URL is not of the form postgresql://USER@HOST/NAME or sqlite:///FILE") from None
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, hide_parameters=True, connect_args={"timeout": 30})
        engine.dialect.statement_compiler = _WithHints
        event.listen(engine, "connect", _tune_sqlite)
        return engine
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError(f"the console's database must be SQLite or PostgreSQL, not {url.get_backend_name()}")
    try:
        # A prepared statement would be planned once for every filter, and the best index depends on the values.
        options = {"prepare_threshold": None}
        url = url.set(drivername="postgresql+psycopg")
        return create_engine(url, hide_parameters=True, pool_pre_ping=True, connect_args=options)
    except ImportError:
        raise InputError("PostgreSQL needs the `postgres` extra: pip install 'covertrace[postgres]'") from None


class _WithHints(SQLiteCompiler):
    """Writes a query's hint, such as INDEXED BY, after its table. SQLAlchemy leaves it out for SQLite."""

    def get_from_hint_text(self, table: object, text: str | None) -> str | None:
        return text


def _tune_sqlite(connection: sqlite3.Connection, _: object) -> None:
    """Let pages be read while answers are written, and overwrite what is deleted."""
    for pragma in ("journal_mode = WAL", "secure_delete = ON", "cache_size = -32000"):
        connection.execute(f"PRAGMA {pragma}")
