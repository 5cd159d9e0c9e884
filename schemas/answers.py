"""What a reviewer is shown: a rationale or an escalation. Neither decides a claim."""

from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any, Literal

from msgspec.structs import asdict, replace

from covertrace.schemas import codec
from covertrace.schemas.base import Record, digest_of_bytes
from covertrace.schemas.plans import Box, Kind
from covertrace.schemas.requests import Indication as Indication
from covertrace.schemas.requests import Request

Reason = Literal[
    "plan_silent",
    "rules_conflict",
    "retriever_disagrees",
    "description_mismatch",
    "unknown_code",
    "unknown_plan",
    "no_plan_version",
    "rules_not_ready",
    "reviewer_escalated",
    "unclear_clause",
    "unread_text",
    "criteria_unmet",
]
LimitStatus = Literal["within", "may_exceed", "exceeds"]
Role = Literal["auth_list", "exclusion_list", "policy"]
Joining = Literal["all_of", "one_of", "none_of"]


class PayerSource(Record, frozen=True, kw_only=True):
    """The version of a payer's list or policy that a citation is from."""

    document_id: str
    version: str
    role: Role


class Citation(Record, frozen=True, kw_only=True):
    """The plan's own words, and where they stand.

    `focus` is the part of `text` that names the service. `lead_in` is the sentence that opens the list it is from.
    `printed_page` is the number printed on `page`, where it has one. Words from a list or policy have a `source`,
    whose pages they count, and no `provision_id`.
    """

    text: str
    page: int
    last_page: int
    heading: tuple[str, ...]
    kind: Kind
    provision_id: str
    document: int = 0
    boxes: tuple[Box, ...] = ()
    focus: str = ""
    lead_in: str = ""
    printed_page: str = ""
    source: PayerSource | None = None


class Check(Record, frozen=True, kw_only=True):
    """One line of a checklist, indented by `depth`. The request's fact named `fact` answers it.

    A line with others under it `joins` them: all must be met, `at_least` so many, or none. `met` is null while it is
    open.
    """

    fact: str
    citation: Citation
    met: bool | None
    depth: int = 0
    joins: Joining | None = None
    at_least: int = 1


class Limit(Record, frozen=True, kw_only=True):
    """An amount that was read from `words` in the finding's limit quotation number `quotation`, counted from 0.

    `unit` is visits, days, hours, dollars or times. `period` is such as "year", "36 months" or "lifetime", and is
    empty where the words give none.
    """

    number: float
    unit: str
    period: str
    words: str
    quotation: int


class Signature(Record, frozen=True, kw_only=True):
    """Who checked something against the plan, and when."""

    by: str
    at: datetime


class Finding(Record, frozen=True, kw_only=True, dict=True, weakref=True):
    """The reasoning about one code under one rule set. The first citation is the deciding one.

    `attributes` maps each attribute that mattered to true, false, or null where it is unknown. An escalation has a
    `reason`, and its citations are the nearest passages. `prior_auth` is null where the plan does not say; it is
    tentative where the plan says only that it may be required.

    `confidence` is the chance that the indication and the first citation are both right. `policy` names the rule of
    precedence that decided. `question_facts` holds, for each question, the name in a request's `facts` that answers it.
    `out_of_network` is given where the request names no network and the indication there would differ.
    `limit_status` compares a request that gives `units_used` with `limit_amounts`.
    `signed_off` is given where a person saw this very answer in the benefit grid, and confirmed its row.
    `checklist` holds a policy's criteria: meeting any one of its outermost lines is enough.
    """

    indication: Indication
    summary: str
    reason: Reason | None = None
    rule: str | None = None
    rule_id: str | None = None
    attributes: dict[str, bool | None] = {}  # noqa: RUF012  (msgspec copies an empty default)
    citations: tuple[Citation, ...] = ()
    questions: tuple[str, ...] = ()
    overrode: tuple[str, ...] = ()
    prior_auth: bool | None = None
    prior_auth_citation: Citation | None = None
    limits: tuple[Citation, ...] = ()
    prior_auth_tentative: bool = False
    confidence: float | None = None
    policy: str | None = None
    question_facts: tuple[str, ...] = ()
    criteria: tuple[Citation, ...] = ()
    cost: tuple[Citation, ...] = ()
    out_of_network: Indication | None = None
    limit_amounts: tuple[Limit, ...] = ()
    limit_status: LimitStatus | None = None
    signed_off: Signature | None = None
    checklist: tuple[Check, ...] = ()

    @cached_property
    def avro_body(self) -> bytes:
        """It is made once, however many requests share this finding."""
        return codec.body(self)

    @property
    def prior_auth_in_words(self) -> str:
        """What the plan says of prior authorization, or nothing."""
        if self.prior_auth:
            return "may be required" if self.prior_auth_tentative else "required"
        return "" if self.prior_auth is None else "not required"


class Versions(Record, frozen=True, kw_only=True):
    """What made an answer. A part that was never reached, as for an unknown plan, is empty.

    `documents` is a digest of the lists and policies that serve the plan, with their dates.
    """

    plan: str = ""
    rule_set: str = ""
    vocabulary: str = ""
    model: str = ""
    documents: str = ""


class Answer(Record, frozen=True, kw_only=True):
    """The end of a request. A repeat has the same `answer_id`; a later answer to the request supersedes this one."""

    answer_id: str
    answered_at: datetime
    request: Request
    versions: Versions
    finding: Finding


class Rationale(Answer, frozen=True, kw_only=True):
    """An answer whose indication is covered, excluded or conditional."""


class Escalation(Answer, frozen=True, kw_only=True):
    """An answer that says why a person must look."""


def answer_id(request: Request, versions: Versions) -> str:
    """The id that every answer to a request with these values has under these versions, whenever it was submitted."""
    return answer_id_of_bodies(codec.body(replace(request, submitted_at=None))[:-1], versions_body(versions))


def answer_id_of_bodies(request_values: bytes, versions: bytes) -> str:
    """The same, from the Avro bodies of the request as far as `submitted_at`, its last field, and of the versions."""
    return digest_of_bytes(request_values + versions)


versions_body = lru_cache(4096)(codec.body)


def answer(request: Request, versions: Versions, finding: Finding, answered_at: datetime) -> Rationale | Escalation:
    """Wrap a finding as the event that its indication calls for."""
    event = Escalation if finding.indication == "escalated" else Rationale
    return event(
        answer_id=answer_id(request, versions),
        answered_at=answered_at,
        request=request,
        versions=versions,
        finding=finding,
    )


def answer_row(given: Answer) -> dict[str, Any]:
    """An answer as one flat object, for msgspec to encode: the request's fields, the finding's, and the versions."""
    return {
        **asdict(given.request),
        **asdict(given.finding),
        "answer_id": given.answer_id,
        "answered_at": given.answered_at.isoformat(),
        "versions": given.versions,
    }
