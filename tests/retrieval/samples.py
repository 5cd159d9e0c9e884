"""A small invented plan with its labels, and scorers that stand in for the model."""

import numpy as np

from covertrace.models.training.labels.format import Governing, Label
from covertrace.schemas.base import digest
from covertrace.schemas.plans import Plan, Provision

TEXTS = [
    ("benefit", "Surgery", "We pay the surgeon and the operating room for operations in a hospital."),
    ("benefit", "Laboratory", "We pay for blood and urine tests that a doctor orders."),
    ("benefit", "Maternity care", "We pay for care during pregnancy and for the birth."),
    ("benefit", "Medical equipment", "We pay to rent durable medical equipment such as a wheelchair."),
    ("exclusion", "Exclusions", "Hearing aids and their batteries."),
    ("exclusion", "Exclusions", "Acupuncture, for any condition."),
    ("exclusion", "Exclusions", "Cosmetic surgery, such as a facelift."),
    ("definition", "Definitions", "Acupuncture means treatment with fine needles."),
]
CODES = [
    ("27447", "Knee replacement", "covered", 0),
    ("85025", "Blood count", "covered", 1),
    ("59400", "Pregnancy care with birth", "covered", 2),
    ("K0001", "Standard wheelchair", "covered", 3),
    ("V5261", "A pair of hearing aids", "excluded", 4),
    ("97810", "Acupuncture session", "excluded", 5),
    ("15828", "Facelift", "excluded", 6),
    ("1036F", "Noted as a non-smoker", "escalated", None),
]
QUERIES = [(code, description) for code, description, *_ in CODES]


def plan_of(texts=TEXTS, name="gold"):
    provisions = tuple(
        Provision(id=f"p{number}", kind=kind, heading=(heading,), text=text, page=number + 1, last_page=number + 1)
        for number, (kind, heading, text) in enumerate(texts)
    )
    return Plan(plan_id=name, version=digest(name, provisions), title=name, provisions=provisions)


def labels_of(name="gold"):
    return [
        Label(
            plan=name,
            code=code,
            description=text,
            indication=indication,
            provisions=() if at is None else (Governing(id=f"p{at}"),),
        )
        for code, text, indication, at in CODES
    ]


class FixedScorer:
    """Gives each query's passages these logits, in the plan's order."""

    queries_at_once = 3

    def __init__(self, logits=(0.0,), dtype=np.float32):
        self.logits, self.dtype, self.calls = logits, dtype, []

    def score(self, pairs):
        self.calls.append(len(list(pairs)))
        return np.resize(np.array(self.logits, self.dtype), self.calls[-1])
