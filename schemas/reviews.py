"""What reviewers say about answers."""

from datetime import datetime
from typing import Literal

from covertrace.schemas.answers import Indication
from covertrace.schemas.base import Record

Action = Literal["agree", "correct", "pass_on"]


class Review(Record, frozen=True, kw_only=True):
    """One reviewer's view of one answer. A correction gives the right indication and provision."""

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
    provision_id: str | None = None
    note: str = ""


class Correction(Record, frozen=True, kw_only=True):
    """An accepted correction, as the rule builder gets it: a code and a provision, and nothing about a claim."""

    plan_id: str
    plan_version: str
    code: str
    indication: Indication
    provision_id: str | None
    review_id: str
