"""Sealing rules as a versioned rule set, and telling when one is out of date."""

from collections.abc import Iterable

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.folder import open_folder
from covertrace.models.clauses.retyping import current
from covertrace.models.rules.write.local import write_rules
from covertrace.schemas.base import digest
from covertrace.schemas.plans import Plan
from covertrace.schemas.reviews import Reviewed
from covertrace.schemas.rules import Rule, RuleSet


def seal(
    plan: Plan, rules: Iterable[Rule], vocabulary: str, builder: str, read_by: str, reviewed: Reviewed | None = None
) -> RuleSet:
    """A rule set whose version is a digest of everything in it. `vocabulary` and `read_by` are versions too."""
    written = tuple(rules)
    return RuleSet(
        plan_id=plan.plan_id,
        plan_version=plan.version,
        version=digest(plan.version, vocabulary, read_by, builder, written, reviewed),
        vocabulary_version=vocabulary,
        builder=builder,
        rules=written,
        reviewed=reviewed,
        read_by=read_by,
    )


def is_stale(rule_set: RuleSet, vocabulary: Vocabulary) -> bool:
    """Whether the rules were written in other terms than today's, and so must be rebuilt before they answer."""
    return rule_set.read_by != open_folder().version(vocabulary)


def local_rule_set(plan: Plan, vocabulary: Vocabulary) -> RuleSet:
    """The rules that the clause model alone gives."""
    plan = current(plan, vocabulary)
    return seal(plan, write_rules(plan, vocabulary), vocabulary.version, "local", plan.read_by)
