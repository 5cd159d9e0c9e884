"""The rule sets that inference has in memory. Plans from one template share the provisions and rules that are alike."""

import hashlib
import logging
import threading
from collections import Counter, OrderedDict
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.write.rule_sets import is_stale
from covertrace.schemas.base import Record
from covertrace.schemas.catalog import RuleSetVersion
from covertrace.streams.client import Client

R = TypeVar("R", bound=Record)
log = logging.getLogger(__name__)

# Sizes are of encoded records, which take about three times as much once decoded.
_PLAN_BYTES = 3_000_000  # A plan of 200 pages, with its rules.
_OWN_BYTES = 150_000  # What even an exact copy adds.
_CODES_REMEMBERED = 128_000  # By all the assessors together.
_FEWEST_PLANS = 32


class Loaded(NamedTuple):
    """A stale rule set has no assessor. The lanes take turns at one that has. `parts` names what it holds."""

    assessor: Assessor | None
    turn: threading.Lock
    parts: Sequence[bytes]


class _Part(NamedTuple):
    key: bytes
    record: Any
    size: int


class Assessors:
    """Keeps those in most recent use, in the room that `plans_in_memory` unlike plans would take."""

    def __init__(self, client: Client, vocabulary: Vocabulary) -> None:
        self._catalog, self._vocabulary = client.catalog, vocabulary
        self._room, self._size = client.settings.plans_in_memory * _PLAN_BYTES, 0
        self._loaded: OrderedDict[tuple[str, str], Loaded] = OrderedDict()
        self._parts: dict[bytes, _Part] = {}
        self._holders: Counter[bytes] = Counter()
        self._ordering, self._loading = threading.Lock(), threading.Lock()

    @property
    def has_room(self) -> bool:
        return self._size + _PLAN_BYTES <= self._room

    def get(self, rules: RuleSetVersion) -> Loaded | None:
        """A rule set, if it is in memory. It never waits for one that is being loaded."""
        with self._ordering:
            if loaded := self._loaded.get(key := (rules.plan_id, rules.version)):
                self._loaded.move_to_end(key)
        return loaded

    def load(self, rules: RuleSetVersion) -> Loaded:
        """A rule set, fetched with its plan if need be."""
        if loaded := self.get(rules):
            return loaded
        with self._loading:
            if (loaded := self.get(rules)) is None:
                loaded = self._make(rules)
                self._size += _OWN_BYTES
                while self._size > self._room and self._loaded:
                    self._drop_oldest()
                with self._ordering:
                    self._loaded[rules.plan_id, rules.version] = loaded
        return loaded

    def _make(self, rules: RuleSetVersion) -> Loaded:
        rule_set, held = self._catalog.rule_set(rules.plan_id, rules.version), list[bytes]()
        if is_stale(rule_set, self._vocabulary):
            log.warning("stale rules will not answer", extra={"plan_id": rules.plan_id, "rule_set": rules.version})
            return Loaded(None, threading.Lock(), held)
        plan = self._catalog.plan(rules.plan_id, rules.plan_version)
        plan = replace(plan, provisions=tuple(self._shared(each, held) for each in plan.provisions))
        rule_set = replace(rule_set, rules=tuple(self._shared(each, held) for each in rule_set.rules))
        remembered = _CODES_REMEMBERED // max(len(self._catalog.plans()), _FEWEST_PLANS)
        return Loaded(Assessor(plan, rule_set, self._vocabulary, remembered=remembered), threading.Lock(), held)

    def _shared(self, record: R, held: list[bytes]) -> R:
        """The equal record that is already in memory, or else this one."""
        encoded = msgspec.msgpack.encode(record)
        key = hashlib.sha256(encoded).digest()
        if (part := self._parts.get(key)) is None:
            part = self._parts[key] = _Part(key, record, len(encoded))
            self._size += part.size
        self._holders[part.key] += 1
        held.append(part.key)
        shared: R = part.record
        return shared

    def _drop_oldest(self) -> None:
        with self._ordering:
            _, dropped = self._loaded.popitem(last=False)
        self._size -= _OWN_BYTES
        for key in dropped.parts:
            self._holders[key] -= 1
            if not self._holders[key]:
                del self._holders[key]
                self._size -= self._parts.pop(key).size
