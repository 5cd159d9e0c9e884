"""All the rules that bear on one request, and the verdict that is reached from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from covertrace.models.clauses.entries import Entry
from covertrace.models.rules.decide.engine import load_engine
from covertrace.models.rules.decide.match import Match
from covertrace.models.rules.decide.subject import Subject
from covertrace.models.rules.decide.usual import usual_benefits
from covertrace.schemas.answers import Indication, Reason
from covertrace.schemas.plans import Provision
from covertrace.schemas.requests import Passage, Ranking
from covertrace.schemas.rules import Effect, Rule

PLAUSIBLE = 0.25
"""The chance from which a ranked clause counts as bearing on the service."""

_LIKELY_CRITERIA = 0.15
_GOVERNING: tuple[Effect, ...] = ("cover", "exclude", "escalate")
_AUTHORIZATION: tuple[Effect, ...] = ("require_auth", "waive_auth")
_ROLES = ("nearest", "authorization", "limits", "criteria")
_Source = TypeVar("_Source", Rule, Passage)


@dataclass(frozen=True, slots=True)
class Verdict:
    """An indication, the policy that gave it, the matches behind it (the deciding one first), and any set aside."""

    indication: Indication
    policy: str
    confidence: float
    matches: tuple[Match, ...] = ()
    overrode: tuple[Match, ...] = ()
    reason: Reason | None = None


class Evidence(NamedTuple):
    """`nearest` and `authorization` hold a match for each of the ranking's passages of that name, if it has a rule.

    `beside` holds the requirements for authorization that stand in the same provisions as the nearest passages.
    """

    subject: Subject
    ranking: Ranking
    nearest: Sequence[Match | None]
    authorization: Sequence[Match]
    beside: Sequence[Match]
    fired: Sequence[Match]
    provisions: dict[str, Provision]

    def to(self, subject: Subject) -> "Evidence":
        """The same rules, for another request about the same service."""
        return self._replace(
            subject=subject,
            nearest=[match and match.to(subject) for match in self.nearest],
            authorization=[match.to(subject) for match in self.authorization],
            beside=[match.to(subject) for match in self.beside],
            fired=[match.to(subject) for match in self.fired],
        )

    @property
    def has_criteria(self) -> bool:
        """Whether the clauses ranked as the service's criteria are, together, likely enough to quote."""
        return sum(passage.probability for passage in self.ranking.criteria) >= _LIKELY_CRITERIA

    def entry(self, match: Match) -> Entry:
        """The clause that a rule was written from, which it must name."""
        return Entry(self.provisions[match.rule.provision_id], match.rule.clause or 0)

    def ranked(self, effect: Effect, least: float = PLAUSIBLE) -> list[Match]:
        """The ranked rules of one effect that hold in network, best first."""
        found = (match for match in self.nearest if match and match.chance >= least and match.rule.effect == effect)
        return [match for match in found if match.rule.network is None]

    def about_service(self, *effects: Effect) -> list[Match]:
        """The fired rules that are about the service's ordinary cases and hold in network, nearest first."""
        found = (match for match in self.fired if match.is_about_service and match.rule.effect in effects)
        return sorted((match for match in found if match.rule.network is None), key=lambda match: match.steps)


class RuleIndex:
    """Finds a rule set's rules by the attributes that fire them, and by the clause that they were written from."""

    def __init__(self, rules: Sequence[Rule], provisions: dict[str, Provision], engine: str) -> None:
        rules = [_placed(rule, provisions) for rule in rules]
        self._rules, self._provisions, self._engine = rules, provisions, load_engine(engine, rules)
        self._of_provision: defaultdict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            self._of_provision[rule.provision_id].append(rule)
        self.general = [rule for rule in rules if rule.network and rule.effect == "exclude" and not rule.when][:1]
        usual = usual_benefits(rules, provisions)
        self._usual = {rules[position].id for position in usual}
        self.notable = usual | {position for position, rule in enumerate(rules) if _is_notable(rule)}
        self.by_attribute: defaultdict[str, list[int]] = defaultdict(list)
        for position, rule in enumerate(rules):
            facts = (name for proviso in rule.only_if for name in proviso.facts)
            for name in {*facts, *(name for condition in rule.when for name in condition.attributes)}:
                self.by_attribute[name].append(position)

    def naming(self, attributes: Iterable[str]) -> set[int]:
        """The positions of the rules that name any of these. If a request adds none, only `notable` rules decide."""
        return {position for name in attributes for position in self.by_attribute.get(name, ())}

    def evidence(self, subject: Subject, ranking: Ranking) -> Evidence:
        placed = {role: tuple(_placed(each, self._provisions) for each in getattr(ranking, role)) for role in _ROLES}
        ranking = replace(ranking, **placed)
        firings, stated = self._engine.fire(subject.code, subject.steps), self.naming(subject.added)
        fired = (self._rules[position] for position, _ in firings if position in self.notable or position in stated)
        nearest = [self._match(passage, _GOVERNING, subject) for passage in ranking.nearest]
        asking = filter(None, (self._match(passage, _AUTHORIZATION, subject) for passage in ranking.authorization))
        matches = (Match(rule, subject) for rule in _distinct((*fired, *self.general)))
        own = (rule for passage in ranking.nearest for rule in self._of_provision.get(passage.provision_id, ()))
        beside = [Match(rule, subject) for rule in own if rule.effect == "require_auth"]
        deciding = [match for match in matches if match.rule.id in self._usual or _can_decide(match)]
        return Evidence(subject, ranking, nearest, list(asking), beside, deciding, self._provisions)

    def _match(self, passage: Passage, effects: Sequence[Effect], subject: Subject) -> Match | None:
        """The rule of a passage's clause. A rule that names no clause is matched by its quotation."""
        for rule in self._of_provision.get(passage.provision_id, ()):
            is_overlapping = rule.note == passage.note and rule.start < passage.end and passage.start < rule.end
            is_its_own = is_overlapping if None in (rule.clause, passage.clause) else rule.clause == passage.clause
            if is_its_own and rule.effect in effects and rule.origin != "review" and not _is_ruling(rule):
                return Match(rule, subject, passage.probability)
        return None


def _placed(source: _Source, provisions: dict[str, Provision]) -> _Source:
    """Another version of the model may have read more clauses in a provision. Their numbers mean nothing here."""
    provision = provisions.get(source.provision_id)
    if source.clause is None or (provision and source.clause < len(provision.clauses)):
        return source
    return replace(source, clause=None)


def _distinct(rules: Iterable[Rule]) -> Iterable[Rule]:
    return {id(rule): rule for rule in rules}.values()


def _is_ruling(rule: Rule) -> bool:
    return any(condition.prominence == "deciding" for condition in rule.when)


def _is_notable(rule: Rule) -> bool:
    """Whether `_can_decide` may hold of a rule, even for a request that adds no attribute to its code's."""
    is_special = rule.document or rule.amends or rule.network or rule.options or _is_ruling(rule)
    is_exact = any(condition.codes for condition in rule.when) or any(proviso.has_ages for proviso in rule.only_if)
    return bool(is_special or is_exact or not rule.provision_id or rule.effect == "require_auth")


def _can_decide(match: Match) -> bool:
    """Whether some policy could use a rule that fired. A plain grant by class is left to the ranking."""
    rule, added = match.rule, match.subject.added
    if rule.effect == "limit" or rule.origin == "review" or rule.scope == "other_plan":
        return False
    is_special = match.lists_code or any(match.rider_rank) or rule.network or rule.options or _is_ruling(rule)
    is_stated = any(match.names(name) or any(name in each.facts for each in rule.only_if) for name in added)
    is_by_age = match.covers and match.by_name and any(proviso.has_ages for proviso in rule.only_if)
    return bool(
        is_special
        or is_stated
        or is_by_age
        or not rule.provision_id
        or (rule.effect == "require_auth" and match.steps <= 1)
    )
