"""The inference agent's stages: passages in, rationales and escalations out.

A request whose rules are in memory is answered at once. Any other goes to a backlog topic, whose own lane loads them.
If they do not exist yet, it goes round the waiting topic until they do, or until its deadline.
Urgent requests have a topic and a lane to themselves.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import get_args

from cachetools import TTLCache

from covertrace.models.documents.versions import version_on
from covertrace.schemas import codec
from covertrace.schemas.answers import Finding, Reason, Versions
from covertrace.schemas.base import InputError
from covertrace.schemas.catalog import RuleSetVersion
from covertrace.schemas.requests import Passages, Ranking, Request, Waiting
from covertrace.streams import metrics
from covertrace.streams.agents.answering import Answering
from covertrace.streams.catalog.index import Status
from covertrace.streams.client import Client
from covertrace.streams.kafka.stages import Consumed, Outputs, Stage, in_a_burst, one_by_one
from covertrace.streams.topics import Topic, intake_of
from covertrace.streams.wire.framing import Scored

log = logging.getLogger(__name__)

SHORTEST_REST_SECONDS = 0.2
LONGEST_REST_SECONDS = 5.0

_SUMMARIES: dict[Reason, str] = {
    "unknown_plan": "No plan with this id has been added, so there is no plan language to show.",
    "no_plan_version": "No version of this plan is in force on the date of service, or today if none is given.",
    "rules_not_ready": "The plan has no rules to use: they are being built, failed to build, or are a draft or stale.",
}


class Inference:
    def __init__(self, client: Client, answering: Answering, stop: threading.Event) -> None:
        self._wire, self._catalog, self._settings = client.wire, client.catalog, client.settings
        self._answering, self._stop = answering, stop
        # Each waiting request passes at least once in the longest rest, so one that is not seen has gone elsewhere.
        self._waiting: TTLCache[int, float] = TTLCache(100_000, 2 * LONGEST_REST_SECONDS)
        self._lock = threading.Lock()
        self.stages: dict[Topic, Stage] = {
            Topic.passages: self.loaded,
            Topic.inference_backlog: self.backlog,
            Topic.urgent_passages: partial(self.backlog, intake=Topic.urgent_requests),
            Topic.waiting: self.waiting,
        }

    def load(self) -> None:
        """Load the newest rules that are answering, as many as may be in memory."""
        for rules in reversed(self._active()):
            if self._stop.is_set() or not self._answering.assessors.has_room:
                return
            try:
                self._answering.assessors.load(rules)
            except InputError as error:
                log.warning("cannot load rules", extra={"plan_id": rules.plan_id, "error": str(error)})

    def measure(self) -> None:
        now = time.time()
        with self._lock:
            metrics.oldest_waiting.set(now - min(self._waiting.values(), default=now))
        metrics.rule_set_age.set(now - min((rules.built_at.timestamp() for rules in self._active()), default=now))
        counts = Counter(map(self._catalog.status, self._catalog.plans()))
        for status in get_args(Status):
            metrics.plan_versions.labels(status).set(counts[status])

    def loaded(self, batch: Sequence[Consumed]) -> Iterator[Outputs]:
        """The stage that loads nothing. It catches up, so that a request sent after an activation gets those rules."""
        self._catalog.catch_up()
        return in_a_burst(one_by_one(batch, self._route, self._wire, "inference"))

    def backlog(self, batch: Sequence[Consumed], intake: Topic | None = None) -> Iterator[Outputs]:
        """The stage that loads rules. It catches up first, so that what it cannot find is truly missing."""
        self._catalog.catch_up()
        now = datetime.now(UTC)
        return one_by_one(
            batch,
            lambda record: self._settle(self._wire.passages(record.value()), now, intake),
            self._wire,
            "inference",
        )

    def waiting(self, batch: Sequence[Consumed]) -> Iterator[Outputs]:
        """The stage that tries waiting requests again, each after a rest."""
        latest, caught_up = time.time() + LONGEST_REST_SECONDS, 0.0

        def retry(record: Consumed) -> Outputs:
            nonlocal caught_up
            waiting = self._wire.decode(record.value(), Waiting)
            self._rest(waiting, latest)
            if time.monotonic() - caught_up > SHORTEST_REST_SECONDS:
                self._catalog.catch_up()
                caught_up = time.monotonic()
            given = waiting.passages
            scored = Scored(given.request, codec.body(given.request), given.plan_version, codec.body(given.ranking))
            outputs = self._settle(scored, waiting.since)
            if outputs[0][0] != record.topic():
                with self._lock:
                    self._waiting.pop(int(waiting.since.timestamp()), None)
            return outputs

        return one_by_one(batch, retry, self._wire, "inference")

    def _route(self, record: Consumed) -> Outputs:
        scored = self._wire.passages(record.value())
        if outputs := self._answering.answer(scored, may_load=False):
            return outputs
        whole = scored.body + codec.string(scored.plan_version) + scored.ranking
        return [self._wire.framed(Topic.inference_backlog, scored.request.request_id.encode(), whole)]

    def _settle(self, scored: Scored, since: datetime, intake: Topic | None = None) -> Outputs:
        """Answer a request, have it scored again on the version now in force, escalate it, or let it wait."""
        if outputs := self._answering.answer(scored, may_load=True):
            return outputs
        request, body, plan_version, _ = scored
        ranking, now = codec.read_whole(scored.ranking, Ranking), datetime.now(UTC)
        chosen = self._catalog.choose(request.plan_id, request.service_date)
        if chosen and chosen.version != plan_version:
            return [self._wire.framed(intake or intake_of(request), request.request_id.encode(), body)]
        reason, patience = self._why_not(request)
        if (now - since).total_seconds() >= patience:
            log.warning(
                "escalated", extra={"request_id": request.request_id, "plan_id": request.plan_id, "reason": reason}
            )
            hint = self._catalog.hint_at(request.plan_id) if reason == "unknown_plan" else ""
            finding = Finding(indication="escalated", reason=reason, summary=_SUMMARIES[reason] + hint)
            return [self._answering.send(request, body, Versions(plan=plan_version), finding)]
        passages = Passages(request=request, plan_version=plan_version, ranking=ranking)
        return [self._wire.output(Waiting(passages=passages, since=since, tried_at=now))]

    def _why_not(self, request: Request) -> tuple[Reason, float]:
        """Why a request has no rules, and for how many seconds that is worth waiting out."""
        versions = self._catalog.plans(request.plan_id)
        if not versions:
            return "unknown_plan", self._settings.plan_wait_seconds
        if version_on(versions, request.service_date) is None:
            return "no_plan_version", 0
        coming = self._catalog.choose(request.plan_id, request.service_date) is not None
        return "rules_not_ready", self._settings.rules_wait_seconds if coming else self._settings.plan_wait_seconds

    def _rest(self, waiting: Waiting, latest: float) -> None:
        """Rest briefly just after the catalog has changed, and longer the longer it has been still."""
        since = waiting.since.timestamp()
        with self._lock:
            self._waiting[int(since)] = since
        latest = min(latest, since + self._why_not(waiting.passages.request)[1])
        while not self._stop.is_set():
            still = time.monotonic() - self._catalog.changed_at
            rest = min(max(still / 2, SHORTEST_REST_SECONDS), LONGEST_REST_SECONDS)
            if time.time() >= min(waiting.tried_at.timestamp() + rest, latest):
                return
            self._stop.wait(0.05)

    def _active(self) -> list[RuleSetVersion]:
        entries = [entry for entry in self._catalog.plans() if self._catalog.status(entry) == "active"]
        return [rules for entry in entries if (rules := self._catalog.active(entry.plan_id, entry.version))]
