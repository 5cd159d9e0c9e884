"""Rankings already made, in memory and on disk. Keys are digests, so no code or description is stored."""

import logging
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import msgspec
from cachetools import LRUCache

from covertrace.models.home import home
from covertrace.schemas.requests import Ranking

log = logging.getLogger(__name__)
_decode = msgspec.msgpack.Decoder(Ranking).decode


class RankingCache:
    """Safe to share among threads, and on disk among processes. A disk that fails costs only time."""

    def __init__(self, memory_size: int, disk_size: int) -> None:
        self._memory: LRUCache[str, Ranking] = LRUCache(memory_size)
        self._disk_size = disk_size
        self._lock = threading.Lock()
        self._disk: sqlite3.Connection | None = None
        if disk_size:
            with self._guard():
                self._disk = sqlite3.connect(home("cache") / "rankings-1.sqlite", timeout=30, check_same_thread=False)
                self._disk.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                    "CREATE TABLE IF NOT EXISTS rankings (key TEXT UNIQUE, ranking BLOB)"
                )

    def get(self, key: str) -> Ranking | None:
        with self._guard():
            if key not in self._memory and self._disk:
                for (stored,) in self._disk.execute("SELECT ranking FROM rankings WHERE key = ?", (key,)):
                    self._memory[key] = _decode(stored)
            return self._memory.get(key)
        return None

    def put(self, rankings: Mapping[str, Ranking]) -> None:
        with self._guard():
            self._memory.update(rankings)
            if self._disk:
                rows = [(key, msgspec.msgpack.encode(ranking)) for key, ranking in rankings.items()]
                with self._disk:
                    self._disk.executemany("INSERT OR IGNORE INTO rankings VALUES (?, ?)", rows)
                    self._disk.execute(
                        "DELETE FROM rankings WHERE rowid <= (SELECT max(rowid) FROM rankings) - ?", (self._disk_size,)
                    )

    @contextmanager
    def _guard(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
                log.warning("going on without the ranking cache on disk: %s", error)
                self._disk = None
