"""What an agent has made of its plans. Plans from one template share the provisions and rules that are alike."""

import hashlib
import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

V = TypeVar("V")
Share = Callable[[Iterable[Any]], tuple[Any, ...]]
"""Given some records, it puts in the place of each the equal one that is already in memory, if there is one."""

# Sizes are of encoded records, which take about three times as much once decoded.
_PLAN_BYTES = 3_000_000  # A plan of 200 pages, with its rules.
_OWN_BYTES = 300_000  # What even an exact copy adds: its index.


class _Part(NamedTuple):
    key: bytes
    record: object
    size: int


class InMemory(Generic[V]):
    """Keeps the values in most recent use, in the room that so many unlike `plans` would take. It is thread-safe."""

    def __init__(self, plans: int) -> None:
        self._room, self._size = plans * _PLAN_BYTES, 0
        self._values: OrderedDict[Hashable, tuple[V, list[bytes]]] = OrderedDict()
        self._parts: dict[bytes, _Part] = {}
        self._holders: Counter[bytes] = Counter()
        self._ordering, self._loading = threading.Lock(), threading.Lock()

    @property
    def has_room(self) -> bool:
        return self._size + _PLAN_BYTES <= self._room

    def get(self, key: Hashable) -> V | None:
        """A value, if it is in memory. It never waits for one that is being made."""
        with self._ordering:
            if (found := self._values.get(key)) is None:
                return None
            self._values.move_to_end(key)
        return found[0]

    def load(self, key: Hashable, make: Callable[[Share], V]) -> V:
        """A value, made now if it is missing."""
        if (value := self.get(key)) is not None:
            return value
        with self._loading:
            if (value := self.get(key)) is not None:
                return value
            held: list[bytes] = []
            self._size += _OWN_BYTES
            try:
                value = make(lambda records: tuple(self._shared(each, held) for each in records))
            except BaseException:
                self._release(held)
                raise
            while self._size > self._room and self._values:
                with self._ordering:
                    _, (_, oldest) = self._values.popitem(last=False)
                self._release(oldest)
            with self._ordering:
                self._values[key] = value, held
        return value

    def _shared(self, record: object, held: list[bytes]) -> object:
        encoded = msgspec.msgpack.encode(record)
        key = hashlib.sha256(encoded).digest()
        if (part := self._parts.get(key)) is None:
            part = self._parts[key] = _Part(key, record, len(encoded))
            self._size += part.size
        self._holders[part.key] += 1
        held.append(part.key)
        return part.record

    def _release(self, held: list[bytes]) -> None:
        self._size -= _OWN_BYTES
        for key in held:
            self._holders[key] -= 1
            if not self._holders[key]:
                del self._holders[key]
                self._size -= self._parts.pop(key).size
