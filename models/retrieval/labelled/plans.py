"""Labels grouped by plan, each with the ids of the provisions that decide it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from covertrace.models.retrieval.labelled.files import find_plan
from covertrace.models.retrieval.labels import Governing, Label
from covertrace.schemas.plans import Plan


class Row(NamedTuple):
    """`deciding` is empty where the plan is silent, and also where the label's provisions are not found in it."""

    label: Label
    deciding: frozenset[str]

    @property
    def silent(self) -> bool:
        return self.label.indication == "escalated"


class LabelledPlan(NamedTuple):
    name: str
    plan: Plan
    rows: list[Row]


def labelled_plans(labels: Sequence[Label], folders: Sequence[Path]) -> list[LabelledPlan]:
    groups: defaultdict[tuple[str, str, str], list[Label]] = defaultdict(list)
    for label in labels:
        groups[label.plan, label.pages or "", label.option or ""].append(label)
    return [tie(find_plan(group[0], folders), group) for _, group in sorted(groups.items())]


def tie(plan: Plan, labels: Sequence[Label]) -> LabelledPlan:
    find = cache(partial(provisions_meant, plan))
    rows = [
        Row(label, frozenset() if label.indication == "escalated" else frozenset().union(*map(find, label.provisions)))
        for label in labels
    ]
    return LabelledPlan(labels[0].plan, plan, rows)


def provisions_meant(plan: Plan, wanted: Governing) -> frozenset[str]:
    """The provision of that id, or else those within a page of it that share its words, of its kind if any is."""
    if any(provision.id == wanted.id for provision in plan.provisions):
        return frozenset([wanted.id])
    found = [
        provision
        for provision in plan.provisions
        if (not wanted.pages or any(provision.page - 1 <= page <= provision.last_page + 1 for page in wanted.pages))
        and _same_passage(provision.text, wanted.text)
    ]
    return frozenset(provision.id for provision in [p for p in found if p.kind == wanted.kind] or found)


def _same_passage(text: str, wanted: str) -> bool:
    """Half of the shorter's word triples are in the other, and they are not just a phrase of a long provision."""
    size = min(3, len(_phrases(wanted, 1)))
    if not size:
        return False
    ours, theirs = _phrases(text, size), _phrases(wanted, size)
    return len(ours & theirs) >= max(min(len(ours), len(theirs)) / 2, min(4, len(theirs) / 2))


@lru_cache(maxsize=1 << 13)
def _phrases(text: str, size: int) -> frozenset[tuple[str, ...]]:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    return frozenset(zip(*(words[skip:] for skip in range(size)), strict=False))
