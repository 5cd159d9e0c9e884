"""What callers send and get, as the OpenAPI page describes it."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SkipValidation

from covertrace.api.guards import MAX_LINES
from covertrace.schemas.answers import Indication, LimitStatus, Reason
from covertrace.schemas.requests import Network, Urgency
from covertrace.streams.validation import MAX_ID

Id = Annotated[str, Field(min_length=1, max_length=MAX_ID)]


class ServiceLine(BaseModel):
    """One service line. There is no place for a member's name or number."""

    # Values are left to the reader of files, so that a bad one costs at most its own line.
    model_config = ConfigDict(extra="forbid")

    code: str = Field(
        description="A CPT, HCPCS or dental code as text, perhaps with modifiers: 27447-RT. Or a facility's: REV0120."
    )
    request_id: Id | None = Field(None, description="Give one, or an Idempotency-Key, to make a retry safe.")
    modifiers: SkipValidation[list[str] | None] = None
    description: SkipValidation[str | None] = Field(None, description="The service in plain words.")
    units: SkipValidation[float | None] = None
    service_date: SkipValidation[date | None] = Field(None, description="Chooses the plan version.")
    place_of_service: SkipValidation[str | None] = Field(None, description="CMS's two-digit code.")
    network: SkipValidation[Network | None] = None
    diagnoses: SkipValidation[list[str] | None] = Field(None, description="ICD-10-CM codes.")
    age: SkipValidation[int | None] = Field(None, description="In years.")
    urgency: SkipValidation[Urgency] = "standard"
    claim_line: SkipValidation[str | None] = Field(None, description="Your own reference, returned with the answer.")
    claim: SkipValidation[str | None] = Field(
        None, description="Lines of one call with the same claim are read together."
    )
    facts: SkipValidation[dict[str, bool] | None] = Field(None, description="By the names in `question_facts`.")
    units_used: SkipValidation[float | None] = Field(None, description="What the member has already used of a limit.")


class Submission(BaseModel):
    """Service lines to assess against one plan."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"plan_id": "gold", "lines": [{"code": "27447-RT", "diagnoses": ["M17.11"]}]}]},
    )

    plan_id: Id
    lines: list[ServiceLine] = Field(min_length=1, max_length=MAX_LINES, fail_fast=True)


class Quotation(BaseModel):
    """The plan's own words, and where they stand."""

    text: str
    page: int
    last_page: int
    heading: list[str]
    kind: str
    lead_in: str = Field(description="The sentence that opens the list that the text is from; may be empty.")
    printed_page: str = Field(description="The number printed on the page; may be empty.")
    focus: str = Field(description="The words of the text that name the service; may be empty.")


class Amount(BaseModel):
    """What was read from the limit quotation at place `quotation`."""

    number: float
    unit: str
    period: str
    words: str
    quotation: int


class Signature(BaseModel):
    by: str
    at: datetime


class AnswerRow(BaseModel):
    """The same object that `covertrace assess --format jsonl` prints. It supports a decision and is never one."""

    model_config = ConfigDict(extra="allow")

    request_id: str
    answer_id: str
    plan_id: str
    code: str
    modifiers: list[str]
    indication: Indication
    summary: str
    reason: Reason | None = Field(description="Why it was escalated.")
    prior_auth: bool | None = Field(description="Null where the plan does not say.")
    prior_auth_tentative: bool = Field(description="The plan says only that it may be required.")
    rule: str | None
    attributes: dict[str, bool | None]
    confidence: float | None = Field(description="The chance that the indication and the first citation are right.")
    policy: str | None = Field(description="The rule of precedence that decided.")
    out_of_network: Indication | None = Field(description="Given if no network was, and the indication there differs.")
    questions: list[str]
    question_facts: list[str] = Field(description="For each question, the name in `facts` that answers it.")
    limits: list[Quotation]
    limit_amounts: list[Amount]
    limit_status: LimitStatus | None = Field(description="Null without `units_used`, or with no count to compare.")
    criteria: list[Quotation]
    cost: list[Quotation]
    signed_off: Signature | None = Field(description="Who confirmed this answer in the benefit grid, and when.")
    citations: list[Quotation] = Field(description="The first is the deciding one.")
    versions: dict[str, str]


class Remark(BaseModel):
    where: str
    message: str


class Results(BaseModel):
    answers: list[AnswerRow] = Field(description="In the order of the lines.")
    pending: list[str] = Field(description="The ids of requests that were sent and have no answer yet.")
    bad_rows: list[Remark] = Field(description="Lines that could not be read, and were not sent.")
    notices: list[Remark] = Field(description="What was passed over or assumed.")


class Refusal(BaseModel):
    error: str


class HookContext(BaseModel):
    draftOrders: dict[str, Any] | None = Field(None, description="For order-sign and order-select: a Bundle of orders.")
    appointments: dict[str, Any] | None = Field(None, description="For appointment-book: a Bundle of Appointments.")
    dispatchedOrders: list[str] | None = Field(None, fail_fast=True, description="For order-dispatch: references.")
    selections: list[str] | None = Field(None, fail_fast=True, description="Needed for order-select: what to answer.")


class HookCall(BaseModel):
    """A CDS Hooks request. `fhirAuthorization` and anything else not listed here is dropped unread."""

    hook: Literal["order-sign", "order-select", "order-dispatch", "appointment-book"]
    hookInstance: Id
    fhirServer: str | None = Field(None, description="Tells one sender's order ids from another's. Never called.")
    context: HookContext
    prefetch: dict[str, Any] | None = None
    extension: dict[str, Any] | None = None
