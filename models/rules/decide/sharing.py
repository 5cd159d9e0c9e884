"""What in a request can change its finding, so that requests which differ only otherwise can share one."""

from collections.abc import Mapping
from typing import NamedTuple

from covertrace.models.attributes.vocabulary import Profile, Vocabulary
from covertrace.models.rules.decide.evidence import Evidence
from covertrace.models.rules.decide.subject import ADULT, CHILD, EMERGENCY, SETTINGS

Facts = frozenset[tuple[str, bool]]


def of_the_service(facts: Mapping[str, bool], profile: Profile, vocabulary: Vocabulary) -> Facts:
    """The facts that say what the service is, and so decide which rules fire."""
    known = vocabulary.attributes
    return frozenset(
        (name, holds)
        for name, holds in facts.items()
        if (name in known and known[name].kind != "fact") or name in profile.true or name in profile.unknown
    )


class Tested(NamedTuple):
    """The facts that some rules ask about, and the ages at which one starts or stops applying."""

    facts: frozenset[str]
    ages: frozenset[int]

    @classmethod
    def by(cls, evidence: Evidence) -> "Tested":
        rules = [match.rule for match in (*evidence.nearest, *evidence.authorization, *evidence.fired) if match]
        provisos = [proviso for rule in rules for proviso in (*rule.only_if, *rule.unless)]
        facts = {name for proviso in provisos for name in (*proviso.facts, *proviso.services)}
        ages = {proviso.min_age or 0 for proviso in provisos}
        ages |= {proviso.max_age + 1 for proviso in provisos if proviso.max_age is not None}
        facts |= {ADULT, CHILD} if any(ages) else set()
        return cls(frozenset({*facts, *SETTINGS[:2], EMERGENCY}), frozenset({0, *ages}))

    def among(self, facts: Mapping[str, bool]) -> Facts:
        return frozenset((name, holds) for name, holds in facts.items() if name in self.facts)

    def youngest_like(self, age: int | None) -> int | None:
        """The lowest age that no rule tells apart from this one."""
        if age is None or len(self.ages) == 1:
            return None
        return max((first for first in self.ages if first <= age), default=age)
