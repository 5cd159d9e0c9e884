"""The console's database, as an operator sees it."""

from contextlib import closing

from sqlalchemy import event

from covertrace.console.settings import ConsoleSettings
from covertrace.console.store.database import Database
from tests.console.serving import serving


def test_a_console_that_cannot_write_is_not_ready(client, tmp_path):
    with serving(client, f"sqlite:///{tmp_path}/console.db") as console:
        assert console.http.get("/readyz").status_code == 200
        event.listen(console.database.engine, "checkout", lambda sqlite, *_: sqlite.execute("PRAGMA query_only = ON"))
        assert [console.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]


def test_only_its_user_can_read_the_database(tmp_path, monkeypatch):
    monkeypatch.setenv("COVERTRACE_HOME", str(tmp_path))
    (tmp_path / "console").mkdir()
    (tmp_path / "console/console.db").touch(0o644)
    with closing(Database(ConsoleSettings())) as database, database.write():
        assert {path.stat().st_mode & 0o777 for path in (tmp_path / "console").iterdir()} == {0o600}
