"""The grids in recent use. One is made at a time, on a thread, while its page shows the progress."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import lru_cache

from cachetools import LRUCache

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.inspect.grid import Grid
from covertrace.models.rules.inspect.survey import Ranks, Survey
from covertrace.models.rules.review.corrections import with_reviewed
from covertrace.schemas.catalog import RuleSetVersion
from covertrace.schemas.reviews import Reviewed
from covertrace.streams.client import Client

KEPT = 12
PATIENCE_SECONDS = 0.5


@dataclass
class GridJob:
    """A grid that is ready or on its way. `done` of its `total` codes have been ranked."""

    future: Future[Grid] = field(default_factory=Future)
    done: int = 0
    total: int = 0

    @property
    def grid(self) -> Grid | None:
        return self.future.result() if self.future.done() else None


class Grids:
    def __init__(self, client: Client, vocabulary: Vocabulary, retriever: Callable[[], Ranks]) -> None:
        self._client, self._vocabulary, self._retriever = client, vocabulary, retriever
        self._kept: LRUCache[tuple[str, str], GridJob] = LRUCache(KEPT)
        self._own_version = lru_cache(1024)(self._version_without_work)
        self._worker, self._lock, self._closed = ThreadPoolExecutor(1), threading.Lock(), False

    def of(self, rules: RuleSetVersion, patience: float | None = PATIENCE_SECONDS) -> GridJob:
        """A rule set's grid, after waiting for it a little. Rule sets that differ only in people's work share one."""
        key = rules.plan_id, self._own_version(rules)
        with self._lock:
            if (job := self._kept.get(key)) is None:
                job = self._kept[key] = GridJob()
                job.future = self._worker.submit(self._make, rules, job)
        if wait([job.future], patience).done and job.future.exception():
            with self._lock:  # The failure is shown once, and the next visit tries again.
                self._kept.pop(key, None)
        return job

    def ready(self, rules: RuleSetVersion) -> Grid:
        """The grid, however long it takes."""
        return self.of(rules, None).future.result()

    def close(self) -> None:
        self._closed = True
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _version_without_work(self, rules: RuleSetVersion) -> str:
        catalog = self._client.catalog
        plan, rule_set = catalog.plan(rules.plan_id, rules.plan_version), catalog.rule_set(rules.plan_id, rules.version)
        return with_reviewed(rule_set, plan, Reviewed()).version

    def _make(self, rules: RuleSetVersion, job: GridJob) -> Grid:
        def on_progress(done: int, total: int) -> None:
            if self._closed:
                raise CancelledError
            job.done, job.total = done, total

        catalog = self._client.catalog
        plan, rule_set = catalog.plan(rules.plan_id, rules.plan_version), catalog.rule_set(rules.plan_id, rules.version)
        grid = Grid(Survey(plan, rule_set, self._vocabulary, self._retriever()), on_progress)
        grid.rows(Reviewed())  # Assess here, not while a page waits.
        return grid
