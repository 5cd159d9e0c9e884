"""Finding what is wrong with, or missing from, a rule set."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.decide.engine import CompiledEngine
from covertrace.models.rules.inspect.survey import Ranks, Survey, surveyed_codes
from covertrace.models.rules.write.rule_sets import local_rule_set
from covertrace.schemas.answers import Finding
from covertrace.schemas.plans import Diagnostic, Plan
from covertrace.schemas.rules import RuleSet

FAULTS = frozenset({"QUOTE_NOT_IN_PLAN", "UNKNOWN_ATTRIBUTE"})
"""The diagnostics that mean a rule set is broken. The others are places for a person to look."""


def check(plan: Plan, rule_set: RuleSet, vocabulary: Vocabulary, retriever: Ranks) -> list[Diagnostic]:
    """Broken references; failing those, conflicts, disagreements between builders, dead rules and unread provisions."""
    if faults := list(_faults(plan, rule_set, vocabulary)):
        return faults
    findings = Survey(plan, rule_set, vocabulary, retriever).findings(surveyed_codes(vocabulary, rule_set))
    return [
        *_conflicts(findings, vocabulary),
        *_disagreements(plan, rule_set, findings, vocabulary, retriever),
        *_dead(plan, rule_set, vocabulary),
        *_unread(plan, rule_set),
    ]


def _faults(plan: Plan, rule_set: RuleSet, vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    texts: dict[tuple[str, int | None], str] = {(found.id, None): found.text for found in plan.provisions}
    texts |= {(found.id, n): note.text for found in plan.provisions for n, note in enumerate(found.notes)}
    for rule in rule_set.rules:
        if rule.effect != "escalate" and not 0 <= rule.start < rule.end <= len(
            texts.get((rule.provision_id, rule.note), "")
        ):
            yield Diagnostic(code="QUOTE_NOT_IN_PLAN", message=f"{rule.name} ({rule.id}) quotes no words of this plan")
        used = {name for condition in rule.when for name in condition.attributes}
        for name in sorted(used - vocabulary.attributes.keys()):
            yield Diagnostic(code="UNKNOWN_ATTRIBUTE", message=f"{rule.name} ({rule.id}) tests {name}")


def _conflicts(findings: Mapping[str, Finding], vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    disputed: dict[tuple[int, int, str], list[str]] = defaultdict(list)
    for code, finding in findings.items():
        if finding.reason == "rules_conflict":
            sides = sorted(finding.citations[:2], key=lambda each: each.kind != "exclusion")
            one, other = sides[0], sides[-1]
            disputed[one.page, other.page, one.provision_id].append(code)
    for (page, other_page, _), codes in disputed.items():
        what = f"{vocabulary.profile(codes[0]).label} ({', '.join(codes[:5])})"
        message = f"{what} is excluded on page {page} and granted on page {other_page}"
        yield Diagnostic(code="CONFLICTING_RULES", message=message, page=page)


def _disagreements(
    plan: Plan, rule_set: RuleSet, findings: Mapping[str, Finding], vocabulary: Vocabulary, retriever: Ranks
) -> Iterator[Diagnostic]:
    if rule_set.builder == "local":
        return
    local = Survey(plan, local_rule_set(plan, vocabulary), vocabulary, retriever).findings(list(findings))
    for code, finding in findings.items():
        if {finding.indication, local[code].indication} == {"covered", "excluded"}:
            page = finding.citations[0].page
            message = (
                f"{code} ({vocabulary.profile(code).label}): {rule_set.builder} says {finding.indication} "
                f"(page {page}), local says {local[code].indication} (page {local[code].citations[0].page})"
            )
            yield Diagnostic(code="BUILDERS_DISAGREE", message=message, page=page)


def _dead(plan: Plan, rule_set: RuleSet, vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    engine, pages = CompiledEngine(rule_set.rules), {found.id: found.page for found in plan.provisions}
    profiles = map(vocabulary.profile, vocabulary.sample_codes())
    fired = {position for one in profiles for position, _ in engine.fire(one.code, [*one.true, *one.unknown])}
    for position, rule in enumerate(rule_set.rules):
        exact = any(condition.codes or condition.prominence == "deciding" for condition in rule.when)
        if rule.when and position not in fired and not exact:
            message = f"{rule.name} ({rule.id}) fires for no code"
            yield Diagnostic(code="DEAD_RULE", message=message, page=pages[rule.provision_id])


def _unread(plan: Plan, rule_set: RuleSet) -> Iterator[Diagnostic]:
    ruled = {rule.provision_id for rule in rule_set.rules if rule.when}
    for provision in plan.provisions:
        if provision.kind in ("benefit", "exclusion", "prior_auth") and provision.id not in ruled:
            message = f"{provision.kind} {provision.id} has no rule: “{' '.join(provision.text.split()[:16])}”"
            yield Diagnostic(code="PROVISION_WITHOUT_RULE", message=message, page=provision.page)
