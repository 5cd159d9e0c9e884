"""What in a request or a plan can change a finding, so that those which differ only otherwise can share one."""

import hashlib
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple
from weakref import WeakValueDictionary

import msgspec
from cachetools import LRUCache

from covertrace.models.attributes.vocabulary import Profile, Vocabulary
from covertrace.models.clauses.entries import Entry
from covertrace.models.rules.decide.engine import CompiledEngine
from covertrace.models.rules.decide.evidence import Evidence, RuleIndex
from covertrace.models.rules.decide.fit import confines
from covertrace.models.rules.decide.subject import ADULT, CHILD, EMERGENCY, SETTINGS
from covertrace.schemas.answers import Finding
from covertrace.schemas.plans import Provision
from covertrace.schemas.requests import Ranking
from covertrace.schemas.rules import Rule

Facts = frozenset[tuple[str, bool]]

_PROVISION_ID = attrgetter("provision_id")


def of_the_service(facts: Mapping[str, bool], profile: Profile, vocabulary: Vocabulary) -> Facts:
    """The facts that say what the service is, and so decide which rules fire."""
    known = vocabulary.attributes
    return frozenset(
        (name, holds)
        for name, holds in facts.items()
        if (holds and name in known and known[name].kind != "fact") or name in profile.true or name in profile.unknown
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
        for each in (confines(entry, evidence.subject.vocabulary) for entry in _quotable(evidence)):
            facts |= each.facts
            ages |= {each.youngest or 0, 0 if each.oldest is None else each.oldest + 1}
        facts |= {ADULT, CHILD} if any(ages) else set()
        return cls(frozenset({*facts, *SETTINGS[:2], EMERGENCY}), frozenset({0, *ages}))

    def among(self, facts: Mapping[str, bool]) -> Facts:
        return frozenset((name, holds) for name, holds in facts.items() if name in self.facts)

    def youngest_like(self, age: int | None) -> int | None:
        """The lowest age that no rule tells apart from this one."""
        if age is None or len(self.ages) == 1:
            return None
        return max((first for first in self.ages if first <= age), default=age)


def _quotable(evidence: Evidence) -> Iterator[Entry]:
    """The clauses that may be quoted or not, as they fit the request."""
    ranking = evidence.ranking
    ranked = (*ranking.nearest, *ranking.authorization, *ranking.limits, *ranking.criteria)
    places = [(each.provision_id, each.clause) for each in ranked]
    places += ((match.rule.provision_id, match.rule.clause) for match in evidence.fired if match.covers)
    return (Entry(evidence.provisions[provision], clause) for provision, clause in places if clause is not None)


class Fingerprints:
    """Tells whether two plans are the same in all that a finding can read of them.

    That is the rules that name the service and could decide, those that hold for all, and the ranked provisions.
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
        on_page: Counter[tuple[int, int]] = Counter()
        for provision in provisions:
            on_page[provision.document, provision.page] += 1  # The order of provisions settles ties.
            parts[provision.id] += provision, on_page[provision.document, provision.page], beside(provision)
        for rule in rules:
            parts[rule.provision_id].append(rule)
        self._provisions = {name: _fingerprint(own) for name, own in parts.items()}
        own = [_fingerprint((rule, self._provisions[rule.provision_id])) for rule in rules]
        notable = sorted(index.notable)
        listing = [at for at in notable if any(each.codes for each in rules[at].when)]
        self._listing, self._engine = [own[at] for at in listing], CompiledEngine([rules[at] for at in listing])
        always = [own[at] for at in notable if any(not (each.attributes or each.codes) for each in rules[at].when)]
        self._general = _fingerprint((always, [(rule, self._provisions[rule.provision_id]) for rule in index.general]))
        naming = index.by_attribute.items()
        self._naming = {name: _fingerprint([own[at] for at in some]) for name, some in naming}
        deciding = {name: [own[at] for at in some if at in index.notable] for name, some in naming}
        self._deciding = {name: _fingerprint(some) for name, some in deciding.items() if some}

    def of(self, profile: Profile, stated: Collection[str], ranking: Ranking) -> Hashable:
        """Codes with the same attributes get the same, unless a rule that lists codes fires.

        `stated` holds the attributes that the request makes true.
        """
        ranked = (*ranking.nearest, *ranking.authorization, *ranking.limits, *ranking.criteria)
        parts = [
            *map(self._deciding.get, (*profile.true, *profile.unknown)),
            *map(self._naming.get, stated),
            *map(self._provisions.get, map(_PROVISION_ID, ranked)),
            self._general,
        ]
        if self._listing and (firings := self._engine.fire(profile.code, (*profile.true, *profile.unknown, *stated))):
            parts += profile.code.encode(), *(self._listing[at] for at, _ in firings)
        return b"".join(filter(None, parts))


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
        self._alike: WeakValueDictionary[bytes, Finding] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Known | None:
        with self._lock:
            try:
                return self._known[key]
            except KeyError:
                return None

    def one_like(self, finding: Finding) -> Finding:
        """Most circumstances change nothing. Findings that come out alike are one object, and so encoded once."""
        with self._lock:
            return self._alike.setdefault(_fingerprint(finding), finding)

    def add(self, key: Hashable, evidence: Evidence) -> Known:
        """It keeps no provisions, which would hold their whole plan in memory."""
        known = Known(evidence._replace(provisions={}), Tested.by(evidence), {})
        with self._lock:
            self._known[key] = known
        return known
