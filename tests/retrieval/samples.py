"""A small invented plan, codes that it decides, and a scorer that stands in for the cross-encoder."""

import numpy as np

from covertrace.schemas.base import digest
from covertrace.schemas.plans import Plan, Provision

TEXTS = [
    ("benefit", "Surgery", "We cover surgery in a hospital, including the surgeon and the operating room."),
    ("benefit", "Laboratory", "We cover laboratory tests that a doctor orders."),
    ("benefit", "Maternity care", "We cover maternity care during pregnancy and for the birth."),
    ("benefit", "Medical equipment", "We cover durable medical equipment, such as a wheelchair."),
    ("exclusion", "Exclusions", "We do not cover hearing aids."),
    ("exclusion", "Exclusions", "We do not cover acupuncture."),
    ("exclusion", "Exclusions", "We do not cover cosmetic surgery, such as a facelift."),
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
    """A plan whose clauses have yet to be typed."""
    provisions = tuple(
        Provision(id=f"p{number}", kind=kind, heading=(heading,), text=text, page=number + 1, last_page=number + 1)
        for number, (kind, heading, text) in enumerate(texts)
    )
    return Plan(plan_id=name, version=digest(name, provisions), title=name, provisions=provisions)


class FixedScorer:
    """Gives the pairs of each call these logits, in turn."""

    queries_at_once = 3

    def __init__(self, logits=(0.0,), dtype=np.float32):
        self.logits, self.dtype, self.calls = logits, dtype, []

    def score(self, pairs):
        self.calls.append(len(list(pairs)))
        return np.resize(np.array(self.logits, self.dtype), self.calls[-1])
