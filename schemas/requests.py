"""A question about one service line, and the passages retrieved for it."""

from datetime import date, datetime
from typing import Literal

from covertrace.schemas.base import Record
from covertrace.schemas.plans import Network as Network

Indication = Literal["covered", "excluded", "conditional", "escalated"]
Urgency = Literal["standard", "urgent"]


class Request(Record, frozen=True, kw_only=True):
    """One service line. It never holds a member's name or number.

    `facts` answer the questions of an earlier answer, such as {"cosmetic": false}. `units_used` counts what the member
    has already used of a limit. Lines with the same `claim` are read together. A `request_id` need be unique only
    within its plan and `sender`.
    """

    request_id: str
    plan_id: str
    code: str
    modifiers: tuple[str, ...] = ()
    description: str | None = None
    units: float | None = None
    service_date: date | None = None
    place_of_service: str | None = None
    network: Network | None = None
    diagnoses: tuple[str, ...] = ()
    age: int | None = None
    urgency: Urgency = "standard"
    claim_line: str | None = None
    facts: dict[str, bool] = {}  # noqa: RUF012  (msgspec copies an empty default)
    units_used: float | None = None
    claim: str | None = None
    sender: str | None = None
    submitted_at: datetime | None = None


class Passage(Record, frozen=True, kw_only=True):
    """Clause number `clause` of a provision, with the ranker's logit and the chance that it is a right one to quote.

    `start` and `end` bound its quotation in the provision's text, or in that of its note number `note`.
    """

    provision_id: str
    logit: float
    probability: float
    start: int = 0
    end: int = 0
    clause: int | None = None
    note: int | None = None


class Outcome(Record, frozen=True, kw_only=True):
    """An indication, the place in `nearest` of the passage to quote for it, and the chance that both are right."""

    indication: Indication
    passage: int | None
    confidence: float


class Ranking(Record, frozen=True, kw_only=True, cache_hash=True):
    """What the retriever found for one kind of service in one plan version. Each list is best first.

    `kept` holds the passages above the threshold, within the caps. When none is, the ranking is the placeholder that
    keeps the stream complete. `nearest` holds the best passages whatever their chance. `outcomes` holds one for each
    indication that a passage could support. `authorization`, `limits` and `criteria` hold the clauses that state those.
    """

    model_version: str
    kept: tuple[Passage, ...] = ()
    nearest: tuple[Passage, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    authorization: tuple[Passage, ...] = ()
    limits: tuple[Passage, ...] = ()
    criteria: tuple[Passage, ...] = ()


class Ranked(Record, frozen=True, kw_only=True):
    """The ranking of one kind of service in one plan version, which scorers share so that each is made once.

    `kind` is a digest of the kind's name, and `ranker` of all else that made it. `ranking` is a Ranking's Avro body.
    """

    plan_version: str
    kind: str
    ranker: str
    ranking: bytes


class Passages(Record, frozen=True, kw_only=True):
    """A request with its ranking, and the plan version that it was scored on: empty when there was none to score."""

    request: Request
    plan_version: str
    ranking: Ranking


class Waiting(Record, frozen=True, kw_only=True):
    """A request whose plan or rules were not there. Its deadline runs from `since`."""

    passages: Passages
    since: datetime
    tried_at: datetime


class Gap(Record, frozen=True, kw_only=True):
    """A code for which no rule fired, and the provisions nearest to it. It holds nothing else of the request."""

    plan_id: str
    plan_version: str
    code: str
    provision_ids: tuple[str, ...]
