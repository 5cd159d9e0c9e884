"""A rule as one English sentence."""

from collections.abc import Iterable, Iterator

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.explain.citations import Citer
from covertrace.schemas.plans import Plan
from covertrace.schemas.rules import Condition, Effect, Proviso, Rule, RuleSet

_VERBS: dict[Effect, str] = {
    "cover": "Covers",
    "exclude": "Excludes",
    "require_auth": "Needs prior authorization for",
    "waive_auth": "Needs no prior authorization for",
    "limit": "Sets a limit on",
    "escalate": "Sends to a person",
}


def describe(rule: Rule, vocabulary: Vocabulary) -> str:
    """Such as "Excludes routine foot care, unless diabetes."."""
    subjects = dict.fromkeys(_condition(condition, rule, vocabulary) for condition in rule.when)
    parts = [f"{_VERBS[rule.effect]} {', '.join(subjects) or 'what its words name'}"]
    if rule.scope != "plan":
        parts.append(f"in the {rule.scope.replace('_', ' ')} benefit only")
    parts += [f"for an {rule.setting}"] if rule.setting else []
    parts += ["out of network"] if rule.network else []
    parts += [f"under the option {' or '.join(rule.options)}"] if rule.options else []
    if rule.within and rule.effect == "exclude":
        parts.append(f"under the benefit for {_labels(rule.within, vocabulary, ' and ')}")
    for word, provisos in (("only if", rule.only_if), ("unless", rule.unless)):
        if provisos:
            parts.append(f"{word} {' or '.join(_proviso(proviso, vocabulary) for proviso in provisos)}")
    if rule.as_provided:
        parts.append("except as the plan provides elsewhere")
    return "; ".join(parts) + "."


def readings(plan: Plan, rule_set: RuleSet, vocabulary: Vocabulary) -> Iterator[dict[str, object]]:
    """Each rule in our words and in the plan's."""
    citer = Citer(plan, vocabulary)
    for rule in rule_set.rules:
        citation = citer.rule(rule) if rule.provision_id else None
        yield {
            "id": rule.id,
            "name": rule.name,
            "effect": rule.effect,
            "reads": describe(rule, vocabulary),
            "page": citation.page if citation else None,
            "quotation": citation.text if citation else "",
        }


def _labels(names: Iterable[str], vocabulary: Vocabulary, joint: str) -> str:
    return joint.join(vocabulary.attributes[name].label if name in vocabulary.attributes else name for name in names)


def _condition(condition: Condition, rule: Rule, vocabulary: Vocabulary) -> str:
    words = [_labels(condition.attributes, vocabulary, " that is also ")]
    if codes := condition.codes:
        words.append(f"code {codes.first}" if codes.first == codes.last else f"codes {codes.first}-{codes.last}")
    if condition.prominence == "passing":
        words.append("(in special cases)" if rule.effect == "exclude" else "(in passing)")
    return " ".join(filter(None, words))


def _proviso(proviso: Proviso, vocabulary: Vocabulary) -> str:
    ages = age_range(proviso)
    facts = " and ".join(filter(None, [_labels(proviso.facts, vocabulary, " or "), ages and f"the member is {ages}"]))
    services = _labels(proviso.services, vocabulary, " or ")
    return " with ".join(filter(None, [services and f"it is {services}", facts])) or f"“{proviso.text}”"


def age_range(proviso: Proviso) -> str:
    """A proviso's ages in words, or nothing."""
    youngest, oldest = proviso.min_age, proviso.max_age
    if oldest is None:
        return "" if youngest is None else f"{youngest} or older"
    return f"under {oldest + 1}" if youngest is None else f"aged {youngest} to {oldest}"
