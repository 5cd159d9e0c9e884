"""Adding people's work to a rule set: corrections from the queue or the grid, and sign-offs of the grid's rows."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.review.quotes import located, quotes_of
from covertrace.models.rules.review.services import service_of, services
from covertrace.models.rules.write.rule_sets import seal
from covertrace.schemas.answers import Indication
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.plans import Plan
from covertrace.schemas.reviews import Correction, Quote, Reach, Reviewed, ReviewedRule, SignOff
from covertrace.schemas.rules import CodeRange, Condition, Effect, Proviso, Rule, RuleSet

OPEN_QUESTION = "Are the conditions in the quoted provision met?"


def reviewed_in(rule_set: RuleSet) -> Reviewed:
    """A rule set's corrections and sign-offs. Release 0.1.0 kept corrections among the plan's own rules."""
    older = tuple(_from_rule(rule) for rule in rule_set.rules if rule.origin == "review")
    work = rule_set.reviewed or Reviewed()
    return replace(work, rules=(*older, *work.rules)) if older else work


def with_reviewed(rule_set: RuleSet, plan: Plan, work: Reviewed) -> RuleSet:
    """The plan's own rules from a rule set, with this work in place of any that it held."""
    if work == reviewed_in(rule_set) == Reviewed():
        return rule_set
    own = (rule for rule in rule_set.rules if rule.origin != "review")
    return seal(
        plan,
        own,
        rule_set.vocabulary_version,
        rule_set.builder,
        rule_set.read_by,
        work if work.rules or work.rows else None,
    )


def with_corrections_of(old: RuleSet, rebuilt: RuleSet, plan: Plan) -> RuleSet:
    """A rebuilt rule set, with the work that an older one of the same plan version holds."""
    return with_reviewed(rebuilt, plan, reviewed_in(old))


def with_correction(rule_set: RuleSet, plan: Plan, correction: Correction) -> RuleSet:
    """A new version of the rule set. It replaces any earlier correction for the code; a repeat changes nothing.

    Withdrawing a correction takes it out, unless a later one has replaced it.
    """
    rule = _for_code(correction.code, correction.indication, correction.provision_id)
    check_rule(rule, plan)
    work = reviewed_in(rule_set)
    held = [each for each in work.rules if _says(each) == _says(rule)]
    if bool(held) != correction.withdrawn:
        return rule_set
    if held:
        return with_reviewed(
            rule_set, plan, replace(work, rules=tuple(each for each in work.rules if each not in held))
        )
    return with_reviewed(rule_set, plan, joined(work, Reviewed(rules=(rule,))))


def with_sign_off(rule_set: RuleSet, plan: Plan, sign_off: SignOff, vocabulary: Vocabulary) -> RuleSet:
    """A new version of the rule set, with some more work on its grid."""
    for rule in sign_off.work.rules:
        if not rule.lapsed:
            check_rule(rule, plan)
    return with_reviewed(rule_set, plan, after_sign_offs(reviewed_in(rule_set), [sign_off], vocabulary))


def after_sign_offs(work: Reviewed, sign_offs: Iterable[SignOff], vocabulary: Vocabulary) -> Reviewed:
    """The work as it stands after each in turn. Signing a row disposes of the rules that had lapsed in it."""
    for each in sign_offs:
        signed = {row.service for row in each.work.rows}
        placed = [(rule, service_reached(rule.reach, vocabulary)) for rule in work.rules]
        rules = (rule for rule, at in placed if at not in each.cleared and not (rule.lapsed and at in signed))
        rows = (row for row in work.rows if row.service not in each.cleared)
        work = joined(Reviewed(rules=tuple(rules), rows=tuple(rows)), each.work)
    return work


def joined(work: Reviewed, later: Reviewed) -> Reviewed:
    """Both together. A later rule for a reach keeps the parts of the earlier one of which it says nothing."""
    rules = {rule.reach: rule for rule in work.rules}
    for rule in later.rules:
        earlier = rules.pop(rule.reach, None)
        rules[rule.reach] = _over(rule, earlier) if earlier and not earlier.lapsed else rule
    rows = {row.service: row for row in (*work.rows, *later.rows)}
    return Reviewed(rules=tuple(rules.values()), rows=tuple(rows.values()))


def service_reached(reach: Reach, vocabulary: Vocabulary) -> str:
    """The id of the grid's row that a reach lies in."""
    return reach.service or service_of(vocabulary.profile(reach.code), vocabulary).id


def check_rule(rule: ReviewedRule, plan: Plan) -> None:
    """Refuse a rule that reaches nothing, says nothing, or quotes what the plan does not say."""
    reach, provisions = rule.reach, {each.id: each for each in plan.provisions}
    if not reach.code and reach.service not in services():
        raise InputError("a correction must name a code, or a service of the grid")
    if reach.max_age is not None and (reach.min_age or 0) > reach.max_age:
        raise InputError("the youngest age is above the oldest")
    if rule.indication is None and rule.authorization is None and rule.limits is None:
        raise InputError("a correction must change the indication, the authorization or the limit")
    is_unquoted = rule.indication not in (None, "escalated") and rule.quote is None
    if is_unquoted or not all(located(quote, provisions) for quote in quotes_of(rule)):
        raise InputError("a correction must name a provision of the plan version that it corrects")


def rule_id(rule: ReviewedRule) -> str:
    return digest(replace(rule, signature=None))[:12]


def rule_name(rule: ReviewedRule) -> str:
    return f"reviewed_{rule.reach.code or rule.reach.service}"


def listed_rules(rule_set: RuleSet, plan: Plan) -> RuleSet:
    """For showing and exporting: the corrected indications in the form of the plan's own rules, after them."""
    provisions = {each.id: each for each in plan.provisions}
    shown = []
    for rule in rule_set.reviewed.rules if rule_set.reviewed else ():
        if rule.indication and not rule.lapsed:
            provision = provisions[rule.quote.provision_id] if rule.quote else None
            shown.append(_as_rule(rule, provision.id if provision else "", len(provision.text) if provision else 0))
    return replace(rule_set, rules=(*rule_set.rules, *shown))


def _as_rule(rule: ReviewedRule, provision_id: str, end: int) -> Rule:
    reach = rule.reach
    effect: Effect = "exclude" if rule.indication == "excluded" else "cover" if provision_id else "escalate"
    words = (narrowing(reach), (rule.question or OPEN_QUESTION) if rule.indication == "conditional" else "")
    return Rule(
        id=rule_id(rule),
        name=rule_name(rule),
        effect=effect,
        provision_id=provision_id,
        start=0,
        end=end,
        when=tuple(_conditions(reach)),
        only_if=(Proviso(text="; ".join(filter(None, words))),) if any(words) else (),
        origin="review",
    )


def _conditions(reach: Reach) -> Sequence[Condition]:
    if reach.code:
        return [Condition(codes=CodeRange(first=reach.code, last=reach.code))]
    kinds = [tuple(f"is_{name.rstrip('?')}" for name in kind.split()) for kind in reach.kinds]
    listed = [(name,) for name in services()[reach.service].attributes]
    return [Condition(attributes=names) for names in kinds or listed]


def ages(reach: Reach) -> str:
    """A reach's ages in words, or nothing."""
    if reach.max_age is None:
        return "" if reach.min_age is None else f"{reach.min_age} or older"
    return f"aged {reach.min_age} to {reach.max_age}" if reach.min_age else f"under {reach.max_age + 1}"


def narrowing(reach: Reach) -> str:
    """The ages, network and fact of a reach in words, or nothing."""
    fact = reach.fact and f"{reach.fact}: {'yes' if reach.fact_holds else 'no'}"
    return ", ".join(filter(None, (ages(reach), reach.network, fact))).replace("_", " ")


def _says(rule: ReviewedRule) -> object:
    return rule.reach, rule.indication, rule.quote, rule.lapsed


def _over(rule: ReviewedRule, earlier: ReviewedRule) -> ReviewedRule:
    if rule.indication is None:
        rule = replace(rule, indication=earlier.indication, quote=earlier.quote, question=earlier.question)
    if rule.authorization is None:
        rule = replace(rule, authorization=earlier.authorization, authorization_quote=earlier.authorization_quote)
    return replace(rule, limits=earlier.limits) if rule.limits is None else rule


def _for_code(code: str, indication: Indication, provision_id: str | None) -> ReviewedRule:
    quote = Quote(provision_id=provision_id) if provision_id and indication != "escalated" else None
    return ReviewedRule(reach=Reach(code=code), indication=indication, quote=quote)


def _from_rule(rule: Rule) -> ReviewedRule:
    indication: Indication = "conditional" if rule.only_if else "covered"
    if rule.effect != "cover":
        indication = "excluded" if rule.effect == "exclude" else "escalated"
    codes = rule.when[0].codes
    return _for_code(codes.first if codes else "", indication, rule.provision_id)
