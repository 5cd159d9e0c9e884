"""The rankings that any scorer has made, as this one has read them from their topic."""

import sqlite3
import threading
from collections.abc import Iterable
from itertools import islice

from covertrace.schemas import codec
from covertrace.schemas.base import digest
from covertrace.schemas.requests import Passages, Ranked, Ranking
from covertrace.streams.client import Client
from covertrace.streams.memo import Memo
from covertrace.streams.topics import Topic

_ENTRY_BYTES = 600  # What Python adds to each that is in memory.
_ROWS_AT_ONCE = 1000


class Rankings:
    """All are in a temporary file, and those in recent use are in memory too. Threads may share one.

    `made_by` names all that a ranking depends on beside its plan version and kind. Others' rankings are passed over.
    """

    def __init__(self, client: Client, made_by: object) -> None:
        self._ranker = digest(made_by, codec.header(Passages))
        self._recent: Memo[bytes] = Memo(client.settings.cache_megabytes << 20)
        self._file = sqlite3.connect("", check_same_thread=False)  # SQLite deletes it, however we end.
        self._file.execute("CREATE TABLE rankings (plan_version, kind, ranking, PRIMARY KEY (plan_version, kind))")
        self._using_file, self._reading = threading.Lock(), threading.Lock()
        self._tail = client.tail(Topic.rankings)

    def get(self, plan_version: str, kind: str) -> bytes | None:
        """The Avro body of the fields of Passages that follow the request."""
        if scored := self._recent.get((plan_version, kind)):
            return scored
        ranking = self._stored(plan_version, kind)
        return ranking and self.remember(plan_version, kind, ranking)

    def remember(self, plan_version: str, kind: str, ranking: bytes) -> bytes:
        """Keep an encoded ranking in memory, for as long as it is in use."""
        scored = codec.string(plan_version) + ranking
        return self._recent.put((plan_version, kind), scored, _ENTRY_BYTES + len(kind) + len(scored))

    def has(self, plan_version: str, kind: str) -> bool:
        return bool(self._recent.get((plan_version, kind)) or self._stored(plan_version, kind))

    def missing(self, plan_version: str, kinds: Iterable[str]) -> list[str]:
        """Those of many kinds that have no ranking."""
        with self._using_file:
            rows = self._file.execute("SELECT kind FROM rankings WHERE plan_version = ?", (plan_version,)).fetchall()
        known = {kind for (kind,) in rows}
        return [kind for kind in kinds if digest(kind) not in known and not self._recent.get((plan_version, kind))]

    def add(self, plan_version: str, kind: str, ranking: Ranking) -> Ranked:
        """Keep a new ranking. It gives the event that shares it, which the caller sends."""
        event = Ranked(plan_version=plan_version, kind=digest(kind), ranker=self._ranker, ranking=codec.body(ranking))
        self._keep([event])
        return event

    def catch_up(self) -> None:
        """Take in all that has been published."""
        with self._reading:
            events = self._tail.catch_up()
            while some := list(islice(events, _ROWS_AT_ONCE)):
                self._keep(some)

    def close(self) -> None:
        with self._reading:
            self._tail.close()

    def _stored(self, plan_version: str, kind: str) -> bytes | None:
        query = "SELECT ranking FROM rankings WHERE plan_version = ? AND kind = ?"
        with self._using_file:
            row = self._file.execute(query, (plan_version, digest(kind))).fetchone()
        return row[0] if row else None

    def _keep(self, events: list[Ranked]) -> None:
        rows = [(each.plan_version, each.kind, each.ranking) for each in events if each.ranker == self._ranker]
        with self._using_file, self._file:
            self._file.executemany("INSERT OR IGNORE INTO rankings VALUES (?, ?, ?)", rows)
