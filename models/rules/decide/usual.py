"""A plan's plainest benefits for each service and class. They stand in where those ranked do not fit a request."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from heapq import nlargest

from covertrace.models.clauses.traits import GOVERNS
from covertrace.schemas.plans import Provision
from covertrace.schemas.rules import Rule

_MOST, _PLAIN = 2, 0.35


def usual_benefits(rules: Sequence[Rule], provisions: Mapping[str, Provision]) -> set[int]:
    """The positions of the few unconditional grants that most surely govern each attribute, in each setting."""
    found: defaultdict[tuple[str, str | None], list[tuple[float, int]]] = defaultdict(list)
    for position, rule in enumerate(rules):
        if rule.effect != "cover" or rule.clause is None or rule.only_if or rule.scope != "plan":
            continue
        clause = provisions[rule.provision_id].clauses[rule.clause]
        for topic in clause.topics if clause.stance == "grants" else ():
            if topic.relation == "about" and (chance := topic.chance * clause.chances.get(GOVERNS, 0)) >= _PLAIN:
                found[topic.attribute, rule.setting].append((chance, -position))
    return {-place for grants in found.values() for _, place in nlargest(_MOST, grants)}
