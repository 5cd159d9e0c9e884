"""The index of plans and rule sets, kept current by a thread, and their contents on demand."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.folder import open_folder
from covertrace.schemas import codec
from covertrace.schemas.base import InputError, Record
from covertrace.schemas.catalog import Blob, PlanVersion
from covertrace.schemas.payer import PayerVersion
from covertrace.schemas.plans import Plan
from covertrace.schemas.rules import RuleSet
from covertrace.streams.catalog import blobs
from covertrace.streams.catalog.index import Entry, Index
from covertrace.streams.catalog.payer import PayerCatalog
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.connection import Connection
from covertrace.streams.kafka.tail import position_key
from covertrace.streams.memo import Memo
from covertrace.streams.topics import Topic

R = TypeVar("R", bound=Record)

_CONTENTS_IN_MEMORY = 24
TOPICS = (Topic.plans, Topic.rulesets, Topic.activations, Topic.builds, Topic.payer_documents)
log = logging.getLogger(__name__)


class Catalog(Index):
    """Only the plans in recent use are in memory, so a thousand cost little more than a few."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.position = 0
        self.changed_at = time.monotonic()
        self._connection = connection
        self.payer = PayerCatalog(connection)
        self._contents: Memo[Record] = Memo(min(2 * connection.settings.plans_in_memory, _CONTENTS_IN_MEMORY))
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._failure: codec.BadRecord | None = None
        self._tail = connection.tail(*TOPICS)
        self._take(list(self._tail.drain()))
        self._applied = self._tail.positions
        self._thread = threading.Thread(target=self._follow, name="catalog", daemon=True)
        self._thread.start()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def catch_up(self) -> None:
        """Return once everything that was published before this call has been taken in."""
        ends = self._connection.cluster.ends(TOPICS).items()
        if not self._wait_for(
            lambda: all(self._applied.get(position_key(partition), 0) >= end for partition, end in ends),
            self._connection.cluster.timeout,
        ):
            raise Unavailable("cannot catch up on the plans and rule sets")

    def wait(self, position: int, timeout: float) -> bool:
        """Wait for a change since `self.position` was `position`. False if none came in time."""
        return self._wait_for(lambda: self.position > position, timeout)

    def plan(self, plan_id: str, plan_version: str) -> Plan:
        """A plan version's content, with the clauses that today's rules were written from if it was typed again."""
        added = self.known(plan_id, plan_version).content
        retyped = (each.retyped for each in self.rule_sets(plan_id, plan_version) if each.retyped)
        todays = (each.content for each in retyped if each.read_by == open_folder().version(load_vocabulary()))
        return self._content(next(todays, added), Plan)

    def rule_set(self, plan_id: str, version: str) -> RuleSet:
        """A rule set's content."""
        for entry in self.rule_sets(plan_id):
            if entry.version == version:
                return self._content(entry.content, RuleSet)
        raise InputError(f"the plan {plan_id!r} has no rule set {version!r}")

    def source(self, plan_id: str, plan_version: str, document: int = 0) -> Path | None:
        """A local copy of one of a plan version's files, if it was published with the plan."""
        entry = self.known(plan_id, plan_version)
        wanted = entry.documents[document].sha256 if 0 <= document < len(entry.documents) else None
        return next((blobs.fetch(self._connection, blob) for blob in entry.sources if blob.sha256 == wanted), None)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def known(self, plan_id: str, plan_version: str) -> PlanVersion:
        """A plan version's manifest, which must exist."""
        if self.entry(plan_id, plan_version) is None:
            self.catch_up()
        entry = self.entry(plan_id, plan_version)
        if entry is None:
            raise InputError(f"the plan {plan_id!r} has no version {plan_version!r}")
        return entry

    def _take(self, entries: list[Entry | PayerVersion]) -> None:
        self.payer.apply([each for each in entries if isinstance(each, PayerVersion)])
        self.apply([each for each in entries if not isinstance(each, PayerVersion)])

    def _wait_for(self, condition: Callable[[], bool], timeout: float) -> bool:
        with self._changed:
            met = self._changed.wait_for(condition, timeout)
        if self._failure:
            raise self._failure
        return met

    def _content(self, blob: Blob, event: type[R]) -> R:
        content = self._contents.load(
            blob.sha256, lambda: codec.decode(blobs.fetch(self._connection, blob).read_bytes(), event)
        )
        if not isinstance(content, event):
            raise codec.BadRecord("invalid", f"a manifest's content is not a {event.__name__}")
        return content

    def _follow(self) -> None:
        with self._tail as tail:
            while not self._closing.is_set():
                try:
                    entries = tail.read(0.1)
                except codec.BadRecord as error:
                    self._failure = error
                    return
                except Unavailable as error:
                    log.warning("cannot follow the catalog", extra={"error": str(error)})
                    self._closing.wait(1)
                    continue
                with self._changed:
                    if entries:
                        self._take(entries)
                        self.position += len(entries)
                        self.changed_at = time.monotonic()
                    self._applied = tail.positions
                    self._changed.notify_all()
