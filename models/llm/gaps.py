"""Asking again about codes for which no rule decided, this time with the passages that they retrieved."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import lru_cache

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.retyping import current
from covertrace.models.llm.asking import Asker
from covertrace.models.llm.rulings.candidates import Candidates
from covertrace.models.llm.rulings.judging import Judge
from covertrace.models.llm.rulings.kinds import Kind, in_families
from covertrace.models.llm.rulings.passages import distinct
from covertrace.models.llm.settings import PREFIX, Settings
from covertrace.models.llm.usage import Budget
from covertrace.models.rules.write.rule_sets import seal
from covertrace.schemas.plans import Plan
from covertrace.schemas.rules import Condition, Rule, RuleSet

_MOST_RETRIEVED = 12


def propose(
    plan: Plan, rule_set: RuleSet, vocabulary: Vocabulary, gaps: Sequence[tuple[str, Sequence[str]]]
) -> RuleSet | None:
    """The rule set with any new rulings, or None if there are none. Each gap is a code and its retrieved provisions.

    The model is told only the code's kind, never the code or anything else of a request.
    """
    retrieved: dict[frozenset[str], list[str]] = defaultdict(list)
    kinds = [Kind.of(vocabulary.profile(code)) for code, _ in gaps]
    for kind, (_, provision_ids) in zip(kinds, gaps, strict=True):
        retrieved[frozenset(kind.own)] += provision_ids
    usual, settings = Candidates(current(plan, vocabulary), vocabulary), Settings()
    candidates = usual.of(in_families(kinds, vocabulary))
    for kind, found in candidates.items():
        nearest = distinct(usual.by_id[one] for one in retrieved[frozenset(kind.own)] if one in usual.by_id)
        candidates[kind] = distinct(nearest[:_MOST_RETRIEVED] + found)
    judge = Judge(usual.passages, candidates, vocabulary, settings)
    Asker(vocabulary, settings, _budget(datetime.now(UTC).date(), settings.gap_dollars)).finish(judge)
    new = [rule for rule in judge.rules() if rule.effect != "escalate" and not _is_already_in(rule, rule_set)]
    if not new:
        return None
    superseded = {condition for rule in new for condition in rule.when}
    return seal(
        plan,
        [*_without(superseded, rule_set.rules), *new],
        rule_set.vocabulary_version,
        rule_set.builder,
        rule_set.read_by,
        rule_set.reviewed,
    )


@lru_cache(maxsize=1)
def _budget(day: date, dollars: float) -> Budget:
    """One for each day, shared by every plan that this process serves."""
    return Budget(dollars, f"{PREFIX}GAP_DOLLARS")


def _is_already_in(rule: Rule, rule_set: RuleSet) -> bool:
    same = (old for old in rule_set.rules if replace(old, id=rule.id, when=rule.when) == rule)
    return set(rule.when) <= {condition for old in same for condition in old.when}


def _without(conditions: Collection[Condition], rules: Iterable[Rule]) -> Iterator[Rule]:
    for rule in rules:
        kept = tuple(condition for condition in rule.when if condition not in conditions)
        if kept or not rule.when:
            yield replace(rule, when=kept)
