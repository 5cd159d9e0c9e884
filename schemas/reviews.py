"""What reviewers say about answers."""

from datetime import datetime
from typing import Literal

from covertrace.schemas.answers import Citation, Indication, Reason
from covertrace.schemas.base import Record

Action = Literal["agree", "correct", "pass_on", "answer", "withdraw"]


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
