"""The topics: what each holds, how it is keyed, and how long it is kept."""

from dataclasses import dataclass
from enum import StrEnum
from operator import attrgetter

from covertrace.schemas.answers import Escalation, Rationale
from covertrace.schemas.base import Record
from covertrace.schemas.catalog import Activation, Build, Chunk, PlanVersion, RuleSetVersion
from covertrace.schemas.dead_letters import DeadLetter
from covertrace.schemas.payer import PayerVersion
from covertrace.schemas.requests import Gap, Passages, Ranked, Request, Waiting
from covertrace.schemas.reviews import Correction, Review, SignOff


class Topic(StrEnum):
    """A topic's name, without the prefix."""

    requests = "requests"
    scorer_backlog = "scorer-backlog"
    passages = "passages"
    inference_backlog = "inference-backlog"
    urgent_requests = "urgent-requests"
    urgent_passages = "urgent-passages"
    waiting = "waiting"
    rationales = "rationales"
    escalations = "escalations"
    dead_letters = "dead-letters"
    plans = "plans"
    rulesets = "rulesets"
    activations = "activations"
    builds = "builds"
    payer_documents = "payer-documents"
    chunks = "chunks"
    rankings = "rankings"
    gaps = "gaps"
    corrections = "corrections"
    sign_offs = "sign-offs"
    reviews = "reviews"
    builder_table = "builder-table"


@dataclass(frozen=True)
class Layout:
    """A topic holds one type of event, keyed by some of its fields.

    A compacted topic has one partition and keeps the last value of each key. The others are spread over partitions
    and kept for the retention period.
    """

    event: type[Record]
    key: tuple[str, ...]
    compacted: bool = False

    def key_of(self, event: Record) -> bytes:
        """The fields of the key, joined by slashes."""
        return "/".join(str(attrgetter(path)(event)) for path in self.key).encode()


LAYOUTS = {
    Topic.requests: Layout(Request, ("request_id",)),
    Topic.scorer_backlog: Layout(Request, ("request_id",)),
    Topic.passages: Layout(Passages, ("request.request_id",)),
    Topic.inference_backlog: Layout(Passages, ("request.request_id",)),
    Topic.urgent_requests: Layout(Request, ("request_id",)),
    Topic.urgent_passages: Layout(Passages, ("request.request_id",)),
    Topic.waiting: Layout(Waiting, ("passages.request.request_id",)),
    Topic.rationales: Layout(Rationale, ("request.request_id",)),
    Topic.escalations: Layout(Escalation, ("request.request_id",)),
    Topic.dead_letters: Layout(DeadLetter, ("topic", "partition", "offset")),
    Topic.plans: Layout(PlanVersion, ("plan_id", "version"), compacted=True),
    Topic.rulesets: Layout(RuleSetVersion, ("plan_id", "plan_version", "version"), compacted=True),
    Topic.activations: Layout(Activation, ("plan_id", "plan_version"), compacted=True),
    Topic.builds: Layout(Build, ("plan_id", "plan_version"), compacted=True),
    Topic.payer_documents: Layout(PayerVersion, ("document_id", "version"), compacted=True),
    Topic.chunks: Layout(Chunk, ("sha256", "index"), compacted=True),
    Topic.rankings: Layout(Ranked, ("plan_version", "kind"), compacted=True),
    Topic.gaps: Layout(Gap, ("plan_id", "plan_version", "code"), compacted=True),
    Topic.corrections: Layout(Correction, ("plan_id", "plan_version", "code"), compacted=True),
    Topic.sign_offs: Layout(SignOff, ("review_id",), compacted=True),
    Topic.reviews: Layout(Review, ("review_id",), compacted=True),
    Topic.builder_table: Layout(RuleSetVersion, ("plan_id", "plan_version", "builder", "vocabulary_version"), True),
}

# An event is published to the first topic that holds its type.
HOMES = {layout.event: topic for topic, layout in reversed(LAYOUTS.items())}


def intake_of(request: Request) -> Topic:
    """The topic to send a request to."""
    return Topic.urgent_requests if request.urgency == "urgent" else Topic.requests
