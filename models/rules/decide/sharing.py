"""What in a request or a plan can change a finding, so that those which differ only otherwise can share one."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
from cachetools import LRUCache

from covertrace.models.attributes.vocabulary import Profile, Vocabulary
from covertrace.models.rules.decide.engine import CompiledEngine
from covertrace.models.rules.decide.evidence import Evidence, RuleIndex
from covertrace.models.rules.decide.subject import ADULT, CHILD, EMERGENCY, SETTINGS
from covertrace.schemas.answers import Finding
from covertrace.schemas.plans import Provision
from covertrace.schemas.requests import Ranking
from covertrace.schemas.rules import Rule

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


class Fingerprints:
    """Tells whether two plans are the same in all that a finding can read of them.

    That is the rules that fire and could decide, those that hold for every service, and the provisions that are ranked.
    A provision's fingerprint takes in its rules, and the provisions `beside` it that may give its cost.
    """

    def __init__(
        self,
        provisions: Iterable[Provision],
        rules: Sequence[Rule],
        index: RuleIndex,
        beside: Callable[[Provision], Sequence[Provision]],
    ) -> None:
        parts: defaultdict[str, list[object]] = defaultdict(list)
        for provision in provisions:
            parts[provision.id] += provision, beside(provision)
        for rule in rules:
            parts[rule.provision_id].append(rule)
        self._provisions = {name: _fingerprint(own) for name, own in parts.items()}
        self._rules = [_fingerprint((rule, self._provisions[rule.provision_id])) for rule in rules]
        self._general = _fingerprint([(rule, self._provisions[rule.provision_id]) for rule in index.general])
        self._listing = {at for at, rule in enumerate(rules) if any(each.codes for each in rule.when)}
        self._naming, self._notable = index.naming, sorted(index.notable)
        self._engine = CompiledEngine([rules[position] for position in self._notable])

    def of(self, profile: Profile, stated: Collection[str], ranking: Ranking) -> Hashable:
        """Codes with the same attributes get the same, unless a rule that lists codes fires.

        `stated` holds the attributes that the request makes true.
        """
        firings = self._engine.fire(profile.code, (*profile.true, *profile.unknown, *stated))
        fired = {self._notable[at] for at, _ in firings}
        bearing = fired | self._naming(name for name in stated if name not in profile.true)
        ranked = (*ranking.nearest, *ranking.authorization, *ranking.limits, *ranking.criteria)
        parts = [self._rules[position] for position in sorted(bearing)]
        parts += [self._provisions.get(passage.provision_id, b"") for passage in ranked]
        return b"".join(parts), self._general, None if self._listing.isdisjoint(fired) else profile.code


def _fingerprint(content: object) -> bytes:
    return hashlib.sha256(msgspec.msgpack.encode(content)).digest()[:12]


class Known(NamedTuple):
    """The rules that bear on one service, and its finding under each set of circumstances that they tell apart."""

    evidence: Evidence
    tested: Tested
    findings: dict[Hashable, Finding]


class Findings:
    """What is known of the `size` services in most recent use. Threads and assessors may share it."""

    def __init__(self, size: int) -> None:
        self._known: LRUCache[Hashable, Known] = LRUCache(max(1, size))
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Known | None:
        with self._lock:
            return self._known.get(key)

    def add(self, key: Hashable, evidence: Evidence) -> Known:
        """It keeps no provisions, which would hold their whole plan in memory."""
        known = Known(evidence._replace(provisions={}), Tested.by(evidence), {})
        with self._lock:
            self._known[key] = known
        return known
