"""From a request's passages to its encoded answer. The result cache is the assessors' findings, each with its bytes."""

import logging
import time
from functools import lru_cache
from typing import get_args

from prometheus_client import Counter

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.payer.apply.lookup import PayerDocuments
from covertrace.models.payer.assessor import PayerAssessor
from covertrace.schemas import codec
from covertrace.schemas.answers import Finding, Indication, Reason, Versions, answer_id_of_bodies, versions_body
from covertrace.schemas.catalog import RuleSetVersion
from covertrace.schemas.requests import Gap, Ranking, Request
from covertrace.streams import metrics
from covertrace.streams.agents.assessors import Assessors
from covertrace.streams.client import Client
from covertrace.streams.kafka.stages import Outputs
from covertrace.streams.memo import Memo
from covertrace.streams.topics import Topic
from covertrace.streams.wire.framing import Output, Scored

log = logging.getLogger(__name__)

_REMEMBERED = 20_000  # Of decoded rankings, at about 3 kB each, and of gaps.
_CONTINUING = bytes(range(0x80, 0x100))  # Every byte of an Avro number but its last.
_ANSWERS: dict[str, Counter] = {
    **{each: metrics.answers.labels(each, "none") for each in get_args(Indication) if each != "escalated"},
    **{each: metrics.answers.labels("escalated", each) for each in get_args(Reason)},
}


class Answering:
    def __init__(self, client: Client, vocabulary: Vocabulary) -> None:
        self._wire, self._catalog, self._vocabulary = client.wire, client.catalog, vocabulary
        self._gaps_sent: Memo[bool] = Memo(_REMEMBERED)
        self.assessors = Assessors(client, vocabulary)

    def answer(self, scored: Scored, *, may_load: bool) -> Outputs | None:
        """The answer, unless the rules are missing or stale, or are not in memory and may not be loaded."""
        request, payer = scored.request, self._catalog.payer
        documents = payer.serving(request.plan_id) if may_load else payer.serving_in_memory(request.plan_id)
        if documents is None or (rules := self._catalog.active(request.plan_id, scored.plan_version)) is None:
            return None
        loaded = self.assessors.load(rules) if may_load else self.assessors.get(rules)
        if loaded is None or loaded.assessor is None:
            return None
        ranking = _decoded(scored.ranking)
        with loaded.turn:
            finding = _assess(loaded.assessor, request, ranking, documents)
            gaps = self._gaps(rules, ranking, request.code) if finding.reason == "plan_silent" else ()
        versions = Versions(
            plan=rules.plan_version,
            rule_set=rules.version,
            vocabulary=self._vocabulary.version,
            model=ranking.model_version,
            documents=documents.version,
        )
        return [*gaps, self.send(request, scored.body, versions, finding)]

    def send(self, request: Request, body: bytes, versions: Versions, finding: Finding) -> Output:
        """An encoded Answer, joined from the bodies of its fields. `body` is the request's."""
        now, submitted = time.time(), request.submitted_at
        made_by = versions_body(versions)
        values = body[:-1].rstrip(_CONTINUING)[:-1] if submitted else body[:-1]  # All but the last field, that time.
        opening = codec.string(answer_id_of_bodies(values, made_by)) + codec.long(1000 * int(now * 1000))
        is_escalated = finding.indication == "escalated"
        topic = Topic.escalations if is_escalated else Topic.rationales
        (metrics.cache_hits if "avro_body" in vars(finding) else metrics.cache_misses).inc()
        whole = b"".join((opening, body, made_by, finding.avro_body))
        output = self._wire.framed(topic, request.request_id.encode(), whole)
        _ANSWERS[(finding.reason or "plan_silent") if is_escalated else finding.indication].inc()
        if submitted:
            metrics.end_to_end.observe(max(0.0, now - submitted.timestamp()))
        if log.isEnabledFor(logging.DEBUG):
            log.debug("answered", extra={"request_id": request.request_id, "topic": topic})
        return output

    def _gaps(self, rules: RuleSetVersion, ranking: Ranking, code: str) -> Outputs:
        """A code's gap, unless it was lately sent for these rules."""
        if self._gaps_sent.get(key := (rules.plan_id, rules.version, code)):
            return ()
        nearest = tuple(passage.provision_id for passage in ranking.nearest)
        gap = Gap(plan_id=rules.plan_id, plan_version=rules.plan_version, code=code, provision_ids=nearest)
        output = self._wire.output(gap)
        self._gaps_sent.put(key, True)
        return [output]


@lru_cache(_REMEMBERED)
def _decoded(ranking: bytes) -> Ranking:
    return codec.read_whole(ranking, Ranking)


def _assess(assessor: PayerAssessor, request: Request, ranking: Ranking, documents: PayerDocuments) -> Finding:
    """Assessing is pure, so a failure would repeat at every restart and block the partition for good."""
    try:
        return assessor.assess(request, ranking, documents)
    except Exception as error:
        log.exception("cannot assess", extra={"request_id": request.request_id})
        raise codec.BadRecord("failed", f"the rules could not be evaluated ({type(error).__name__})") from error
