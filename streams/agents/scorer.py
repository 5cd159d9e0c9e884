"""The scorer's stages: requests in, passages out.

A ranking is made once for each plan version and kind of service. A request whose ranking is missing goes to a backlog
topic, whose own lane runs the model, so that it holds up no other. Urgent requests have topics and lanes to themselves.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from covertrace.schemas import codec
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import PlanVersion
from covertrace.schemas.requests import Ranking, Request
from covertrace.streams import metrics
from covertrace.streams.agents.ranker import KINDS_IN_A_TURN, Need, Query, Ranker, Ranks
from covertrace.streams.agents.rankings import Rankings
from covertrace.streams.client import Client
from covertrace.streams.kafka.stages import Consumed, Outputs, Stage, in_a_burst, one_by_one
from covertrace.streams.topics import Topic
from covertrace.streams.validation import checked

# With no plan version to score, the placeholder goes on, and the inference agent waits or escalates.
_NO_PLAN = codec.string("") + codec.body(Ranking(model_version=""))


class Job(NamedTuple):
    """A request, its Avro body, the plan version that answers it, and its kind of service."""

    request: Request
    body: bytes
    entry: PlanVersion | None
    kind: str


class Scorer:
    def __init__(self, client: Client, retriever: Ranks, ranker: Ranker, rankings: Rankings) -> None:
        self._wire, self._catalog = client.wire, client.catalog
        self._retriever, self._ranker, self._rankings = retriever, ranker, rankings
        self._pairs = 0
        self.stages: dict[Topic, Stage] = {
            Topic.requests: self.known,
            Topic.scorer_backlog: partial(self.ranking, Need.backlog, Topic.passages),
            Topic.urgent_requests: partial(self.ranking, Need.urgent, Topic.urgent_passages),
        }

    def load(self) -> None:
        self._retriever.load()

    def measure(self) -> None:
        counted, self._pairs = self._pairs, self._retriever.pairs_scored
        metrics.model_pairs.inc(self._pairs - counted)
        if cuda := sys.modules.get("torch.cuda"):
            metrics.gpu_memory.set(cuda.memory_reserved() if cuda.is_initialized() else 0)

    def known(self, batch: Sequence[Consumed]) -> Iterator[Outputs]:
        """The stage that never runs the model. It catches up, so that a request sent after a new version gets it."""
        self._catalog.catch_up()
        return in_a_burst(one_by_one(batch, self._route, self._wire, "scorer"))

    def ranking(self, need: Need, topic: Topic, batch: Sequence[Consumed]) -> Iterator[Outputs]:
        """The stage that runs the model. A missing kind is ranked along with the next few that its plan lacks."""
        self._catalog.catch_up()
        jobs: dict[int, Job] = {}
        wanted: dict[str, dict[str, Query]] = defaultdict(dict)
        for record in batch:
            with suppress(InputError):  # It is read again in its turn, and fails then.
                job = jobs[id(record)] = self._read(record)
                if job.entry and not self._scored(job):
                    wanted[job.entry.version][job.kind] = job.request.code, job.request.description
        if wanted:
            self._rankings.catch_up()

        def score(record: Consumed) -> Outputs:
            request, body, entry, kind = job = jobs.get(id(record)) or self._read(record)
            shared = []
            if entry and not self._scored(job):
                queries = wanted[entry.version]
                shared = self._ranker.rank(entry, {kind: (request.code, request.description)} | queries, need)
                for done in [
                    each for each in islice(queries, KINDS_IN_A_TURN) if self._rankings.has(entry.version, each)
                ]:
                    del queries[done]
            if not (scored := self._scored(job)):
                raise codec.BadRecord("failed", "the code could not be ranked")
            return [
                *map(self._wire.output, shared),
                self._wire.framed(topic, request.request_id.encode(), body + scored),
            ]

        return one_by_one(batch, score, self._wire, "scorer")

    def _route(self, record: Consumed) -> Outputs:
        request, body, _, _ = job = self._read(record)
        if request.urgency == "urgent":
            topic = Topic.urgent_requests
        elif scored := self._scored(job):
            metrics.cache_hits.inc()
            topic, body = Topic.passages, body + scored
        else:
            metrics.cache_misses.inc()
            topic = Topic.scorer_backlog
        return [self._wire.framed(topic, request.request_id.encode(), body)]

    def _read(self, record: Consumed) -> Job:
        given, body = self._wire.request(record.value())
        request = checked(given)
        if body is None or request is not given:
            body = codec.body(request)
        entry = self._catalog.choose(request.plan_id, request.service_date)
        return Job(request, body, entry, self._retriever.kind(request.code, request.description))

    def _scored(self, job: Job) -> bytes | None:
        return self._rankings.get(job.entry.version, job.kind) if job.entry else _NO_PLAN
