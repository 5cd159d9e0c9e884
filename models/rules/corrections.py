"""A reviewer's accepted correction, as a rule that beats every other for its code."""

from covertrace.models.rules.builders import seal
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.plans import Plan
from covertrace.schemas.reviews import Correction
from covertrace.schemas.rules import CodeRange, Condition, Effect, Proviso, Rule, RuleSet

_EFFECTS: dict[str, Effect] = {
    "covered": "cover",
    "conditional": "cover",
    "excluded": "exclude",
    "escalated": "escalate",
}
_OPEN = Proviso(text="the conditions in the quoted provision")


def with_correction(rule_set: RuleSet, plan: Plan, correction: Correction) -> RuleSet:
    """A new version of the rule set. It replaces any earlier correction for the code; a repeat changes nothing."""
    rule = _rule(plan, correction)
    if (rule in rule_set.rules) != correction.withdrawn:
        return rule_set
    kept = [old for old in rule_set.rules if not (old.origin == "review" and old.when == rule.when)]
    return seal(plan, kept if correction.withdrawn else [*kept, rule], rule_set.vocabulary_version, rule_set.builder)


def with_corrections_of(old: RuleSet, rebuilt: RuleSet, plan: Plan) -> RuleSet:
    """A rebuilt rule set, with the corrections that an older one of the same plan version holds."""
    kept = [rule for rule in old.rules if rule.origin == "review"]
    return seal(plan, [*rebuilt.rules, *kept], rebuilt.vocabulary_version, rebuilt.builder) if kept else rebuilt


def _rule(plan: Plan, correction: Correction) -> Rule:
    effect = _EFFECTS[correction.indication]
    provision = next((found for found in plan.provisions if found.id == correction.provision_id), None)
    if provision is None and effect != "escalate":
        raise InputError("a correction must name a provision of the plan version that it corrects")
    return Rule(
        id=digest(correction.code, correction.indication, correction.provision_id)[:12],
        name=f"reviewed_{correction.code}",
        effect=effect,
        provision_id=provision.id if provision else "",
        start=0,
        end=len(provision.text) if provision else 0,
        when=(Condition(codes=CodeRange(first=correction.code, last=correction.code), prominence="title"),),
        only_if=(_OPEN,) if correction.indication == "conditional" else (),
        origin="review",
    )
