"""Ranking every kind of service for each plan, before any request asks."""

import logging
import threading
import zlib
from collections.abc import Callable, Set
from itertools import islice

from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import PlanVersion
from covertrace.streams.agents.ranker import KINDS_IN_A_TURN, Need, Query, Ranker, Ranks
from covertrace.streams.agents.rankings import Rankings
from covertrace.streams.client import Client
from covertrace.streams.errors import Unavailable
from covertrace.streams.topics import Topic

log = logging.getLogger(__name__)

_REST_SECONDS = 0.5
_WILL_ANSWER = ("waiting", "building", "active")


class Warming:
    """The newest plan version goes first. Scorers divide the plans as they do the partitions that `owned` gives."""

    joined = True

    def __init__(
        self,
        client: Client,
        retriever: Ranks,
        ranker: Ranker,
        rankings: Rankings,
        owned: Callable[[], Set[int]],
        stop: threading.Event,
    ) -> None:
        self._client, self._catalog, self._retriever = client, client.catalog, retriever
        self._ranker, self._rankings, self._owned, self._stop = ranker, rankings, owned, stop
        self._warm: set[str] = set()

    def run(self) -> None:
        queries = {self._retriever.kind(*query): query for query in self._retriever.kinds()}
        while not self._stop.is_set():
            try:
                self._rankings.catch_up()
                if entry := self._next():
                    self._warm_up(entry, queries)
                    continue
            except Unavailable as error:
                log.warning("cannot warm a plan", extra={"error": str(error)})
            self._stop.wait(_REST_SECONDS)

    def _next(self) -> PlanVersion | None:
        partitions, owned = len(self._client.cluster.partitions(Topic.scorer_backlog)), self._owned()
        cold = (entry for entry in reversed(self._catalog.plans()) if entry.version not in self._warm)
        ours = (entry for entry in cold if zlib.crc32(entry.version.encode()) % partitions in owned)
        return next((entry for entry in ours if self._catalog.status(entry) in _WILL_ANSWER), None)

    def _warm_up(self, entry: PlanVersion, queries: dict[str, Query]) -> None:
        """Rank a plan version's kinds, unless another becomes more pressing."""
        missing = iter(self._rankings.missing(entry.version, queries))
        try:
            self._ranker.prepare(entry)
            while few := {kind: queries[kind] for kind in islice(missing, KINDS_IN_A_TURN)}:
                if self._stop.is_set() or self._next() != entry:
                    return
                self._client.publish(*self._ranker.rank(entry, few, Need.warming))
            log.info("warmed", extra={"plan_id": entry.plan_id, "plan_version": entry.version})
        except Unavailable:
            raise
        except InputError as error:  # Its requests will meet the same, and become dead letters.
            log.warning("cannot warm a plan", extra={"plan_id": entry.plan_id, "error": str(error)})
        self._warm.add(entry.version)
