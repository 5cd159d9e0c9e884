"""What a rule set says across the whole code space, with no retriever."""

from collections.abc import Iterator

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.assessor import Assessor
from covertrace.schemas.answers import Finding
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Ranking, Request
from covertrace.schemas.rules import RuleSet


def listed_codes(*rule_sets: RuleSet) -> Iterator[str]:
    """The first code of each range that the rules name."""
    for rule_set in rule_sets:
        yield from (condition.codes.first for rule in rule_set.rules for condition in rule.when if condition.codes)


def survey(plan: Plan, rule_set: RuleSet, vocabulary: Vocabulary, *others: RuleSet) -> dict[str, Finding]:
    """A finding for one code of each kind that the vocabulary tells apart, and for those that any of the rules list."""
    assessor, unranked = Assessor(plan, rule_set, vocabulary), Ranking(model_version="")
    return {
        code: assessor.assess(Request(request_id=code, plan_id=plan.plan_id, code=code), unranked)
        for code in sorted({*vocabulary.sample_codes(), *listed_codes(rule_set, *others)})
    }
