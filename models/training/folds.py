"""Dividing labelled plans into folds that hold whole issuers out."""

from collections import Counter
from collections.abc import Sequence

from covertrace.models.training.labels.files import LabelledPlan


def folds_of(plans: Sequence[LabelledPlan], count: int) -> dict[str, int]:
    """Each plan's fold. The issuer with the most labels goes first, each to the fold that has the fewest so far."""
    sizes: Counter[str] = Counter()
    for plan in plans:
        sizes[plan.issuer] += len(plan.labels) + (len(plan.key.clauses) if plan.key else 0)
    held, chosen = [0] * count, {}
    for issuer in sorted(sizes, key=lambda name: (-sizes[name], name)):
        chosen[issuer] = held.index(min(held))
        held[chosen[issuer]] += sizes[issuer]
    return {plan.name: chosen[plan.issuer] for plan in plans}
