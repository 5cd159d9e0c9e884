"""Plans and service lines like a payer's: many near copies of a few documents, and no two lines alike."""

import csv
import random
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import accumulate
from pathlib import Path

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.reader import read_plan
from covertrace.schemas.base import digest
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Request

SHARED = Path(__file__).resolve().parents[3] / "shared"
DOCUMENTS = (
    "aetna-stanford-cardinal-care-2023",
    "fehb-geha-high-standard-2025",
    "itpeu-union-plan-2024",
    "bcbsma-hmo-blue-ehb-2017",
    "uhc-princeton-spd-2024",
    "aetna-better-health-il-handbook-2025",
    "anthem-uc-davis-student-ppo-2024",
    "bcbstx-marketplace-hmo-2025",
    "fehb-bcbs-standard-basic-2026",
    "uhc-aarp-medicare-advantage-ky-eoc-2026",
)
LONG_DOCUMENTS = (  # Each has 200 pages or more, and none is above.
    "kaiser-medicare-advantage-group-eoc-2026",
    "humana-gold-plus-medicare-advantage-eoc-2023",
    "anthem-medicare-advantage-ky-eoc-2026",
    "uhc-dual-complete-dsnp-eoc-2026",
    "scan-classic-hmo-eoc-2025",
)
CODES = 3000
_CHANGED = 5  # Provisions that differ in each copy.
_NOTES = ("left", "right", "bilateral", "follow-up", "per dr order", "initial", "repeat", "see notes", "as scheduled")
_DIAGNOSES = ("M17", "E11", "I10", "J45", "K21", "F32", "N18", "C50", "Z00", "Z12", "M54", "H90", "G47", "O09", "S83")


def document(name: str) -> Plan:
    return read_plan(SHARED / "plans" / f"{name}.pdf", plan_id=name)


def copy_of(plan: Plan, number: int) -> Plan:
    """The plan as another employer has it."""
    chance, provisions = random.Random(number), list(plan.provisions)
    for place in chance.sample(range(len(provisions)), _CHANGED):
        added = f" The copayment is ${chance.randrange(5, 500)}."
        provisions[place] = replace(provisions[place], text=provisions[place].text + added)
    version = digest(plan.version, number)
    return replace(plan, plan_id=f"{plan.plan_id}/{number}", version=version, provisions=tuple(provisions))


def lines(plan_ids: Sequence[str], count: int, tag: str) -> Iterator[Request]:
    """Every plan is as likely as another. Codes, from those that Medicare pays today, follow Zipf's law."""
    with (SHARED / "codes/rbcs.csv").open(encoding="utf-8") as file:
        current = sorted({row["hcpcs_code"] for row in csv.DictReader(file) if row["hcpcs_date_ended"] > "9999"})
    codes, chance, vocabulary = random.Random(0).sample(current, CODES), random.Random(tag), load_vocabulary()
    weights = list(accumulate(1 / rank for rank in range(1, CODES + 1)))
    for number, code in enumerate(chance.choices(codes, cum_weights=weights, k=count)):
        wording = chance.choice((str.lower, str.upper, str.capitalize))(vocabulary.profile(code).label)
        yield Request(
            request_id=f"{tag}-{number}",
            plan_id=chance.choice(plan_ids),
            code=code,
            description=f"{wording}, {chance.choice(_NOTES)}, ref {chance.randrange(10**7)}",
            units=1.0,
            service_date=date(2026, 1, 1) + timedelta(chance.randrange(365)),
            network=chance.choice(("in_network", "in_network", "out_of_network")),
            diagnoses=tuple(
                f"{each}.{chance.randrange(100)}" for each in chance.sample(_DIAGNOSES, chance.randint(1, 3))
            ),
            age=chance.randrange(90),
            claim_line=f"{chance.randrange(10**9)}/1",
        )
