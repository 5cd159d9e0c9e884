"""From a request's passages to its encoded answer. Each ranking is decoded once, and each finding encoded once."""

import logging
import time
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, get_args

from prometheus_client import Counter

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.claims.limits import check_limits
from covertrace.models.payer.apply.shelf import Shelf
from covertrace.models.rules.assessor import Assessor
from covertrace.schemas import codec
from covertrace.schemas.answers import Finding, Indication, Reason, Versions, answer_id_of_bodies
from covertrace.schemas.base import Record
from covertrace.schemas.catalog import RuleSetVersion
from covertrace.schemas.requests import Gap, Ranking, Request
from covertrace.streams import metrics
from covertrace.streams.agents.assessors import Assessors
from covertrace.streams.client import Client
from covertrace.streams.kafka.stages import Outputs
from covertrace.streams.memo import Memo
from covertrace.streams.topics import Topic
from covertrace.streams.wire.framing import Output

log = logging.getLogger(__name__)

_RANKING_BYTES, _FINDING_BYTES = 4000, 1500  # About what Python adds to each that is in memory.
_FINDINGS_OF_A_KIND, _GAPS_OF_A_KIND = 16, 256
_CONTINUING = bytes(range(0x80, 0x100))  # Every byte of an Avro number but its last.
_ANSWERS: dict[str, Counter] = {
    **{each: metrics.answers.labels(each, "none") for each in get_args(Indication) if each != "escalated"},
    **{each: metrics.answers.labels("escalated", each) for each in get_args(Reason)},
}


class Scored(Record, frozen=True):
    """The fields of Passages that follow the request."""

    plan_version: str
    ranking: Ranking


class Ending(NamedTuple):
    """What all answers with one finding share. `body` is the encoded fields of Answer that follow the request."""

    finding: Finding
    versions_body: bytes
    topic: Topic
    body: bytes
    counter: Counter


def ending_of(versions_body: bytes, finding: Finding) -> Ending:
    escalated = finding.indication == "escalated"
    return Ending(
        finding,
        versions_body,
        Topic.escalations if escalated else Topic.rationales,
        versions_body + codec.body(finding),
        _ANSWERS[(finding.reason or "plan_silent") if escalated else finding.indication],
    )


@dataclass(slots=True)
class _Kind:
    """One kind of service under one rule set: its ranking, the findings that it has led to, and its codes' gaps."""

    rules: RuleSetVersion
    ranking: Ranking
    versions_body: bytes
    endings: tuple[Ending, ...] = ()
    gaps: tuple[str, ...] = ()


class Answering:
    def __init__(self, client: Client, vocabulary: Vocabulary) -> None:
        self._wire, self._catalog, self._vocabulary = client.wire, client.catalog, vocabulary
        self._kinds: Memo[_Kind] = Memo(client.settings.cache_megabytes << 20)
        self.assessors = Assessors(client, vocabulary)

    def answer(self, request: Request, body: bytes, scored: bytes, *, may_load: bool) -> Outputs | None:
        """The answer, unless the rules are missing or stale, or are not in memory and may not be loaded."""
        payer = self._catalog.payer
        shelf = payer.shelf(request.plan_id) if may_load else payer.shelf_in_memory(request.plan_id)
        if shelf is None:
            return None
        # A code that a list or policy names has findings of its own, which would crowd out those of its kind.
        key = request.plan_id, scored, shelf.version, shelf.lists(request.code) and request.code
        if (kind := self._kind(key)) is None:
            return None
        loaded = self.assessors.load(kind.rules) if may_load else self.assessors.get(kind.rules)
        if loaded is None or loaded.assessor is None:
            return None
        with loaded.turn:
            finding = _assess(loaded.assessor, request, kind.ranking, shelf)
        for ending in kind.endings:
            if ending.finding == finding:
                metrics.cache_hits.inc()
                break
        else:
            metrics.cache_misses.inc()
            ending = ending_of(kind.versions_body, finding)
            kind.endings = (ending, *kind.endings[: _FINDINGS_OF_A_KIND - 1])
            size = _RANKING_BYTES + sum(_FINDING_BYTES + len(each.body) for each in kind.endings)
            self._kinds.put(key, kind, size)
        if finding.reason == "plan_silent" and request.code not in kind.gaps:
            return [self._gap(kind, request.code), self.send(request, body, ending)]
        return [self.send(request, body, ending)]

    def send(self, request: Request, body: bytes, ending: Ending) -> Output:
        """An encoded Answer, joined from the bodies of its fields."""
        now, submitted = time.time(), request.submitted_at
        values = body[:-1].rstrip(_CONTINUING)[:-1] if submitted else body[:-1]  # All but the last field, that time.
        opening = codec.string(answer_id_of_bodies(values, ending.versions_body)) + _moment(int(now * 1000))
        output = self._wire.framed(ending.topic, request.request_id.encode(), opening + body + ending.body)
        ending.counter.inc()
        if submitted:
            metrics.end_to_end.observe(max(0.0, now - submitted.timestamp()))
        if log.isEnabledFor(logging.DEBUG):
            log.debug("answered", extra={"request_id": request.request_id, "topic": ending.topic})
        return output

    def _kind(self, key: tuple[str, bytes, str, object]) -> _Kind | None:
        """What is known of a ranking under the rules that are active now."""
        (plan_id, scored, documents, _), kind = key, self._kinds.get(key)
        if kind and self._catalog.active(plan_id, kind.rules.plan_version) == kind.rules:
            return kind
        given = codec.read_whole(scored, Scored)
        if (rules := self._catalog.active(plan_id, given.plan_version)) is None:
            return None
        versions = Versions(
            plan=rules.plan_version,
            rule_set=rules.version,
            vocabulary=self._vocabulary.version,
            model=given.ranking.model_version,
            documents=documents,
        )
        return _Kind(rules, given.ranking, codec.body(versions))

    def _gap(self, kind: _Kind, code: str) -> Output:
        rules, nearest = kind.rules, tuple(passage.provision_id for passage in kind.ranking.nearest)
        gap = Gap(plan_id=rules.plan_id, plan_version=rules.plan_version, code=code, provision_ids=nearest)
        output = self._wire.output(gap)
        kind.gaps = (code, *kind.gaps[: _GAPS_OF_A_KIND - 1])
        return output


@lru_cache(1)
def _moment(milliseconds: int) -> bytes:
    return codec.long(1000 * milliseconds)


def _assess(assessor: Assessor, request: Request, ranking: Ranking, shelf: Shelf) -> Finding:
    """Assessing is pure, so a failure would repeat at every restart and block the partition for good."""
    try:
        return check_limits(assessor.assess(request, ranking, shelf), request)
    except Exception as error:
        log.exception("cannot assess", extra={"request_id": request.request_id})
        raise codec.BadRecord("failed", f"the rules could not be evaluated ({type(error).__name__})") from error
