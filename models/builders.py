"""Choosing who writes a plan's rules."""

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.write.rule_sets import local_rule_set
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Plan
from covertrace.schemas.rules import RuleSet


def build_rules(plan: Plan, vocabulary: Vocabulary, builder: str = "local") -> RuleSet:
    """Write the rules of one plan version with the local or the LLM builder."""
    if builder == "local":
        return local_rule_set(plan, vocabulary)
    if builder == "llm":
        from covertrace.models.llm.builder import build_rules as build_with_llm

        return build_with_llm(plan, vocabulary)
    raise InputError(f"there is no builder called {builder!r}; choose local or llm")
