"""A bounded cache that threads may share."""

import threading
from collections.abc import Callable, Hashable
from operator import itemgetter
from typing import Generic, TypeVar

from cachetools import LRUCache

V = TypeVar("V")


class Memo(Generic[V]):
    """Keeps the most recently used values, up to a total size of `limit`."""

    def __init__(self, limit: int) -> None:
        self._values: LRUCache[Hashable, tuple[V, int]] = LRUCache(limit, itemgetter(1))
        self._lock = threading.Lock()
        self._making = threading.RLock()

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            try:
                return self._values[key][0]
            except KeyError:
                return None

    def put(self, key: Hashable, value: V, size: int = 1) -> V:
        with self._lock:
            if size <= self._values.maxsize:
                self._values[key] = value, size
        return value

    def load(self, key: Hashable, make: Callable[[], V]) -> V:
        """The value, made now if it is missing. One thread makes at a time, and `get` never waits for it."""
        if (value := self.get(key)) is not None:
            return value
        with self._making:
            value = self.get(key)
            return self.put(key, make()) if value is None else value
