"""What reviewers say about answers."""

from datetime import datetime
from typing import Literal

from covertrace.schemas.answers import Citation, Indication, Reason, Signature
from covertrace.schemas.base import Record
from covertrace.schemas.requests import Network

Action = Literal["agree", "correct", "pass_on", "answer", "withdraw"]
Authorization = Literal["required", "not_required", "not_stated"]


class Reply(Record, frozen=True, kw_only=True):
    """A reviewer's yes or no to one of an answer's questions. `fact` is its name in a request's `facts`."""

    fact: str
    question: str
    value: bool


class Review(Record, frozen=True, kw_only=True):
    """One reviewer's view of one answer. It outlives the answer, so it can be read without it.

    `indication` and `citation` are what the reviewer holds to be right: the answer's own when they agree, and nothing
    when they pass it on. `reason` is that of an escalation which they agree with. The `shown` fields are what the
    answer said.

    A correction is of this request alone, unless it is `widened` to every request for the code. To `answer` is to give
    `replies`, with which the request is sent again. To `withdraw` is to take back the review that `withdraws` names.
    `line` is a digest of what the request said of the service, and `had_facts` tells whether it came with facts.
    """

    review_id: str
    answer_id: str
    request_id: str
    plan_id: str
    plan_version: str
    code: str
    reviewer: str
    reviewed_at: datetime
    action: Action
    indication: Indication | None = None
    citation: Citation | None = None
    reason: Reason | None = None
    description: str | None = None
    note: str = ""
    shown_indication: Indication | None = None
    shown_provision_id: str | None = None
    sender: str | None = None
    line: str = ""
    had_facts: bool = False
    widened: bool = True
    replies: tuple[Reply, ...] = ()
    withdraws: str | None = None


class Correction(Record, frozen=True, kw_only=True):
    """An accepted correction, as the rule builder gets it: a code and a provision, and nothing about a claim.

    A later correction of the same code in the same plan version replaces it. One that is `withdrawn` takes it
    away, and the plan's own rules answer again.
    """

    plan_id: str
    plan_version: str
    code: str
    indication: Indication
    provision_id: str | None
    review_id: str
    withdrawn: bool = False


class Reach(Record, frozen=True, kw_only=True):
    """The requests that a reviewed rule is for: one `code`, or a `service` of the grid, or some `kinds` within that.

    Ages, a network and a fact narrow it further. `fact` is a name in a request's `facts`.
    """

    service: str = ""
    kinds: tuple[str, ...] = ()
    code: str = ""
    min_age: int | None = None
    max_age: int | None = None
    network: Network | None = None
    fact: str = ""
    fact_holds: bool = True


class Quote(Record, frozen=True, kw_only=True):
    """Words of a provision or of one of its notes. With no `text`, the whole provision."""

    provision_id: str
    text: str = ""


class ReviewedRule(Record, frozen=True, kw_only=True):
    """What a person says of the answers within a reach. A part that is null stays as the plan's rules give it.

    A yes to the `question` of a conditional indication means covered, and a no, excluded. A rule has `lapsed` when it
    came from another plan version whose words for it differ: it is shown, and changes no answer.
    """

    reach: Reach
    indication: Indication | None = None
    quote: Quote | None = None
    question: str = ""
    authorization: Authorization | None = None
    authorization_quote: Quote | None = None
    limits: tuple[Quote, ...] | None = None
    signature: Signature | None = None
    lapsed: bool = False


class SignedRow(Record, frozen=True, kw_only=True):
    """A row of the grid that a person confirmed in the plan `plan_id`. `seen` has a digest of each answer in it."""

    service: str
    seen: tuple[str, ...]
    signature: Signature
    plan_id: str


class Reviewed(Record, frozen=True, kw_only=True):
    """People's work on a plan version: one rule for each reach, oldest first, and one signed row for each service."""

    rules: tuple[ReviewedRule, ...] = ()
    rows: tuple[SignedRow, ...] = ()


class SignOff(Record, frozen=True, kw_only=True):
    """Work on the grid, as the rule builder gets it. The rules and rows of the `cleared` services go first."""

    plan_id: str
    plan_version: str
    review_id: str
    work: Reviewed
    cleared: tuple[str, ...] = ()
