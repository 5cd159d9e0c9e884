"""Choosing a rule builder, and sealing what it wrote as a versioned rule set."""

from collections.abc import Iterable

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.folder import open_folder
from covertrace.models.clauses.retyping import current
from covertrace.models.rules.write.local import write_rules
from covertrace.schemas.base import InputError, digest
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


def build_rules(plan: Plan, vocabulary: Vocabulary, builder: str = "local") -> RuleSet:
    """Write the rules of one plan version with the local or the LLM builder."""
    plan = current(plan, vocabulary)
    if builder == "local":
        return seal(plan, write_rules(plan, vocabulary), vocabulary.version, builder, plan.read_by)
    if builder == "llm":
        from covertrace.models.llm.builder import build_rules as build_with_llm

        return build_with_llm(plan, vocabulary)
    raise InputError(f"there is no builder called {builder!r}; choose local or llm")
