"""The scorer's stages: requests in, passages out.

A code that has been ranked is answered from memory. Any other goes to a backlog topic, whose own lane runs the model,
so that no number of new codes can hold up the repeats.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from covertrace.schemas import codec
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Ranking, Request
from covertrace.streams import metrics
from covertrace.streams.client import Client
from covertrace.streams.kafka.stages import Consumed, Outputs, Stage, one_by_one
from covertrace.streams.memo import Memo
from covertrace.streams.topics import Topic
from covertrace.streams.validation import checked

Query = tuple[str, str | None]
Version = tuple[str, str]

# With no plan version to score, the placeholder goes on, and the inference agent waits or escalates.
_NO_PLAN = codec.string("") + codec.body(Ranking(model_version=""))
_KEY_BYTES = 600
_FAILED_RECALLS = 10
_DATA_ERRORS = (ValueError, LookupError, ArithmeticError)


class Ranks(Protocol):
    """What the scorer needs of a retriever."""

    @property
    def pairs_scored(self) -> int: ...
    def load(self) -> object: ...
    def cached(self, plan: Plan, code: str, description: str | None) -> Ranking | None: ...
    def rank(self, plan: Plan, queries: Sequence[Query]) -> Iterator[Ranking]: ...


class Job(NamedTuple):
    """A request and its Avro body. `ending` is the body of the rest of its Passages, if that is known."""

    request: Request
    body: bytes
    version: Version
    query: Query
    ending: bytes | None


class _JointRanking:
    """The new queries of one batch for one plan, ranked together and collected one at a time, in order.

    If the retriever chokes on one, each is then ranked alone, so that it costs only itself. A failure of the model,
    such as a lack of memory, is no fault of a request, and stops the agent.
    """

    def __init__(self, retriever: Ranks, queries: list[Query]) -> None:
        self._retriever, self._queries = retriever, queries
        self._coming: Iterator[tuple[Query, Ranking]] | None = None

    def rank(self, plan: Plan, query: Query) -> Ranking:
        try:
            self._retriever.load()
        except InputError as error:
            raise RuntimeError("the model cannot be loaded") from error
        with suppress(*_DATA_ERRORS):
            self._coming = self._coming or zip(self._queries, self._retriever.rank(plan, self._queries), strict=False)
            for asked, ranking in self._coming:
                if asked == query:
                    return ranking
        try:
            return next(self._retriever.rank(plan, [query]))
        except _DATA_ERRORS as error:
            raise codec.BadRecord("failed", f"the code could not be ranked ({type(error).__name__})") from error


class Scorer:
    def __init__(self, client: Client, retriever: Ranks) -> None:
        self._wire, self._catalog, self._retriever = client.wire, client.catalog, retriever
        self._endings: Memo[bytes] = Memo(client.settings.cache_megabytes << 20)
        self._pairs = self._recalls_left = 0
        self.stages: dict[Topic, Stage] = {Topic.requests: self.repeats, Topic.scorer_backlog: self.backlog}

    def load(self) -> None:
        self._retriever.load()

    def measure(self) -> None:
        counted, self._pairs = self._pairs, self._retriever.pairs_scored
        metrics.model_pairs.inc(self._pairs - counted)
        if cuda := sys.modules.get("torch.cuda"):
            metrics.gpu_memory.set(cuda.memory_reserved() if cuda.is_initialized() else 0)

    def repeats(self, batch: Sequence[Consumed]) -> Iterator[Outputs]:
        """The stage that waits for neither the model nor the broker."""
        self._recalls_left = _FAILED_RECALLS
        return one_by_one(batch, self._repeat, self._wire, "scorer")

    def backlog(self, batch: Sequence[Consumed]) -> Iterator[Outputs]:
        """The stage that runs the model. It hands over all of a batch's new codes for a plan together."""
        jobs: dict[int, Job] = {}
        wanted: dict[Version, dict[Query, None]] = defaultdict(dict)
        for record in batch:
            with suppress(InputError):  # It is read again in its turn, and fails then.
                job = jobs[id(record)] = self._read(record)
                if job.ending is None:
                    wanted[job.version][job.query] = None
        rounds = {version: _JointRanking(self._retriever, list(queries)) for version, queries in wanted.items()}
        made: dict[tuple[Version, Query], bytes] = {}

        def score(record: Consumed) -> Outputs:
            if id(record) not in jobs:
                return self._route(self._read(record))
            job = jobs[id(record)]
            if job.ending is None and (job.version, job.query) not in made:
                ranking = rounds[job.version].rank(self._catalog.plan(*job.version), job.query)
                made[job.version, job.query] = self._keep(job.version, job.query, ranking)
            ending = job.ending or made[job.version, job.query]
            return [self._wire.framed(Topic.passages, job.request.request_id.encode(), job.body + ending)]

        return one_by_one(batch, score, self._wire, "scorer")

    def _repeat(self, record: Consumed) -> Outputs:
        return self._route(self._recall(self._read(record)))

    def _route(self, job: Job) -> Outputs:
        request, body, _, _, ending = job
        if ending is None:
            metrics.cache_misses.inc()
            return [self._wire.framed(Topic.scorer_backlog, request.request_id.encode(), body)]
        metrics.cache_hits.inc()
        return [self._wire.framed(Topic.passages, request.request_id.encode(), body + ending)]

    def _read(self, record: Consumed) -> Job:
        given, body = self._wire.request(record.value())
        request = checked(given)
        if body is None or request is not given:
            body = codec.body(request)
        entry, query = self._catalog.choose(request.plan_id, request.service_date), (request.code, request.description)
        if entry is None:
            return Job(request, body, (request.plan_id, ""), query, _NO_PLAN)
        version = entry.plan_id, entry.version
        ending = self._endings.get((version, query))
        return Job(request, body, version, query, ending)

    def _recall(self, job: Job) -> Job:
        """After a restart the retriever's disk has the rankings. A batch stops looking after a few failures."""
        entry = self._catalog.entry(*job.version) if job.ending is None and self._recalls_left else None
        if entry and (plan := self._catalog.plan_in_memory(entry)):
            if ranking := self._retriever.cached(plan, *job.query):
                return job._replace(ending=self._keep(job.version, job.query, ranking))
            self._recalls_left -= 1
        return job

    def _keep(self, version: Version, query: Query, ranking: Ranking) -> bytes:
        ending = codec.string(version[1]) + codec.body(ranking)
        return self._endings.put((version, query), ending, _KEY_BYTES + len(query[1] or "") + len(ending))
