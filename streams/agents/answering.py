"""From a request's passages to its encoded answer, assessing each distinct question once."""

import logging
import time
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Protocol, get_args

from prometheus_client import Counter

from covertrace.models.rules.assessor import facts_key
from covertrace.schemas import codec
from covertrace.schemas.answers import Finding, Indication, Reason, Versions, answer_id
from covertrace.schemas.base import Record
from covertrace.schemas.catalog import RuleSetVersion
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Gap, Ranking, Request
from covertrace.schemas.rules import RuleSet
from covertrace.streams import metrics
from covertrace.streams.client import Client
from covertrace.streams.kafka.stages import Outputs
from covertrace.streams.memo import Memo
from covertrace.streams.topics import Topic
from covertrace.streams.wire.framing import Output

log = logging.getLogger(__name__)

_KEY_BYTES = 1200
_FINDINGS_REMEMBERED, _GAPS_REMEMBERED = 2048, 50_000
_ANSWERS: dict[str, Counter] = {
    **{each: metrics.answers.labels(each, "none") for each in get_args(Indication) if each != "escalated"},
    **{each: metrics.answers.labels("escalated", each) for each in get_args(Reason)},
}


class Assesses(Protocol):
    def assess(self, request: Request, ranking: Ranking) -> Finding: ...


class Scored(Record, frozen=True):
    """The fields of Passages that follow the request."""

    plan_version: str
    ranking: Ranking


class Ending(NamedTuple):
    """What all answers to one question share. `body` is the encoded fields of Answer that follow the request."""

    versions: Versions
    versions_body: bytes
    topic: Topic
    body: bytes
    counter: Counter


def ending_of(versions: Versions, finding: Finding) -> Ending:
    escalated = finding.indication == "escalated"
    versions_body = codec.body(versions)
    return Ending(
        versions,
        versions_body,
        Topic.escalations if escalated else Topic.rationales,
        versions_body + codec.body(finding),
        _ANSWERS[(finding.reason or "plan_silent") if escalated else finding.indication],
    )


class Answering:
    def __init__(self, client: Client, vocabulary_version: str, assessor: Callable[[Plan, RuleSet], Assesses]) -> None:
        self._wire, self._catalog = client.wire, client.catalog
        self._vocabulary_version, self._new_assessor = vocabulary_version, assessor
        self._endings: Memo[Ending] = Memo(client.settings.cache_megabytes << 20)
        self._assessors: Memo[Assesses] = Memo(client.settings.plans_in_memory)
        self._encoded: Memo[tuple[Finding, Ending]] = Memo(_FINDINGS_REMEMBERED)
        self._gaps: Memo[bool] = Memo(_GAPS_REMEMBERED)

    def known(self, request: Request, scored: bytes) -> Ending | None:
        """How the rules that are active now have answered this question before."""
        ending = self._endings.get((request.plan_id, scored, facts_key(request)))
        rules = self._catalog.active(request.plan_id, ending.versions.plan) if ending else None
        return ending if ending and rules and rules.version == ending.versions.rule_set else None

    def answer(self, request: Request, body: bytes, scored: bytes, *, may_load: bool) -> Outputs | None:
        """The answer, unless the plan version has no active rules, or they are not in memory and may not be loaded."""
        if ending := self.known(request, scored):
            metrics.cache_hits.inc()
            return [self.send(request, body, ending)]
        given = codec.read_whole(scored, Scored)
        rules = self._catalog.active(request.plan_id, given.plan_version)
        if rules is None:
            return None
        assessor = self.load(rules) if may_load else self._assessors.get((rules.plan_id, rules.version))
        if assessor is None:
            return None
        metrics.cache_misses.inc()
        finding = _assess(assessor, request, given.ranking)
        versions = Versions(
            plan=rules.plan_version,
            rule_set=rules.version,
            vocabulary=self._vocabulary_version,
            model=given.ranking.model_version,
        )
        ending = self._ending(versions, finding)
        outputs = [self.send(request, body, ending), *self._gap(rules, request.code, finding, given.ranking)]
        size = _KEY_BYTES + len(request.description or "") + len(scored) + len(ending.body)
        self._endings.put((request.plan_id, scored, facts_key(request)), ending, size)
        return outputs

    def _ending(self, versions: Versions, finding: Finding) -> Ending:
        """An assessor gives the same object for requests that it cannot tell apart, so each is encoded once.

        The entry holds the finding, so that no other can take its id.
        """
        key = versions, id(finding)
        return (self._encoded.get(key) or self._encoded.put(key, (finding, ending_of(versions, finding))))[1]

    def load(self, rules: RuleSetVersion) -> Assesses:
        """A rule set's assessor, fetching its plan and rules if need be."""

        def make() -> Assesses:
            plan = self._catalog.plan(rules.plan_id, rules.plan_version)
            return self._new_assessor(plan, self._catalog.rule_set(rules.plan_id, rules.version))

        return self._assessors.load((rules.plan_id, rules.version), make)

    def send(self, request: Request, body: bytes, ending: Ending) -> Output:
        submitted = request.submitted_at.timestamp() if request.submitted_at else None
        return self._joined(answer_id(request, ending.versions), request.request_id.encode(), submitted, body, ending)

    def _joined(self, own_id: str, key: bytes, submitted: float | None, body: bytes, ending: Ending) -> Output:
        """An encoded Answer, joined from the bodies of its fields."""
        now = time.time()
        opening = codec.string(own_id) + _moment(int(now * 1000))
        output = self._wire.framed(ending.topic, key, opening + body + ending.body)
        ending.counter.inc()
        if submitted:
            metrics.end_to_end.observe(now - submitted if now > submitted else 0.0)
        if log.isEnabledFor(logging.DEBUG):
            log.debug("answered", extra={"request_id": key.decode(), "topic": ending.topic})
        return output

    def _gap(self, rules: RuleSetVersion, code: str, finding: Finding, ranking: Ranking) -> Outputs:
        key = rules.plan_id, rules.version, code
        if finding.reason != "plan_silent" or self._gaps.get(key):
            return []
        nearest = tuple(passage.provision_id for passage in ranking.nearest)
        gap = Gap(plan_id=rules.plan_id, plan_version=rules.plan_version, code=code, provision_ids=nearest)
        output = self._wire.output(gap)
        self._gaps.put(key, True)
        return [output]


@lru_cache(1)
def _moment(milliseconds: int) -> bytes:
    return codec.long(1000 * milliseconds)


def _assess(assessor: Assesses, request: Request, ranking: Ranking) -> Finding:
    """Assessing is pure, so a failure would repeat at every restart and block the partition for good."""
    try:
        return assessor.assess(request, ranking)
    except Exception as error:
        log.exception("cannot assess", extra={"request_id": request.request_id})
        raise codec.BadRecord("failed", f"the rules could not be evaluated ({type(error).__name__})") from error
