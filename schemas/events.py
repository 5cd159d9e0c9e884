"""Every type that is written to a topic, on its own or as chunks."""

from covertrace.schemas.answers import Escalation, Rationale
from covertrace.schemas.base import Record
from covertrace.schemas.catalog import Activation, Build, Chunk, PlanVersion, RuleSetVersion
from covertrace.schemas.dead_letters import DeadLetter
from covertrace.schemas.payer import PayerDocument, PayerVersion
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Gap, Passages, Ranked, Request, Waiting
from covertrace.schemas.reviews import Correction, Review, SignOff
from covertrace.schemas.rules import RuleSet

EVENTS: tuple[type[Record], ...] = (
    Request,
    Passages,
    Ranked,
    Rationale,
    Escalation,
    Waiting,
    Gap,
    Plan,
    PlanVersion,
    PayerDocument,
    PayerVersion,
    RuleSet,
    RuleSetVersion,
    Activation,
    Build,
    Chunk,
    Review,
    Correction,
    SignOff,
    DeadLetter,
)
