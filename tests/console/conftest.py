from contextlib import closing

import psycopg
import pytest

from covertrace.console.settings import ConsoleSettings
from covertrace.console.store.database import Database
from tests.console.postgres import postgres_server, programs
from tests.plans.samples import common_codes_only  # noqa: F401
from tests.streams.fixtures import agents, broker, client, settings  # noqa: F401


@pytest.fixture(scope="package")
def postgres():
    if not programs():
        pytest.skip("PostgreSQL is not installed")
    with postgres_server() as url:
        yield url


@pytest.fixture
def empty_postgres(postgres):
    with psycopg.connect(postgres) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return f"{postgres}/postgres"


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/console.db"
    return request.getfixturevalue("empty_postgres")


@pytest.fixture
def database(database_url):
    """One in which a correction needs two reviewers."""
    with closing(Database(ConsoleSettings(database_url=database_url, reviews_to_accept=2))) as opened:
        yield opened
