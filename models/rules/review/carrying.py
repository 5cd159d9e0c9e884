"""Carrying corrections and sign-offs over to another version of a plan, or to a plan from the same template."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from covertrace.models.attributes.codes import in_range
from covertrace.models.attributes.vocabulary import Profile, Vocabulary
from covertrace.models.rules.review.corrections import reviewed_in, service_reached
from covertrace.models.rules.review.quotes import located, quotes_of, wording
from covertrace.models.rules.review.services import kind_of, service_for, service_of
from covertrace.schemas.base import digest
from covertrace.schemas.plans import Plan, Provision
from covertrace.schemas.reviews import Quote, Reach, Reviewed, ReviewedRule
from covertrace.schemas.rules import Condition, Rule, RuleSet

SAME_TEMPLATE = 0.5
"""Plans are from one template when they share at least this much of their benefits and exclusions."""

_SKETCHED = 48


def sketch(plan: Plan) -> tuple[str, ...]:
    """A bottom-k MinHash of a plan's benefits and exclusions, by which two plans are compared without their text."""
    texts = {wording(each.text) for each in plan.provisions if each.kind in ("benefit", "exclusion")}
    return tuple(heapq.nsmallest(_SKETCHED, (digest(text)[:8] for text in texts)))


def likeness(one: Sequence[str], other: Sequence[str]) -> float:
    """The Jaccard similarity of two plans' provisions, estimated from their sketches."""
    sample = heapq.nsmallest(_SKETCHED, {*one, *other})
    return len({*one} & {*other} & {*sample}) / len(sample) if sample else 0.0


def carried(old: Plan, old_rules: RuleSet, new: Plan, new_rules: RuleSet, vocabulary: Vocabulary) -> Reviewed:
    """The corrections and sign-offs of `old`, for use on `new`. Those that a change may affect are marked as lapsed.

    A sign-off lapses if an added, removed or changed clause names its service. A correction lapses then too, and also
    if such a clause covers or excludes a class that includes its codes: a correction overrules the plan's rules, so
    nothing else would show that it is out of date.
    """
    was, now = _ProvisionIndex(old), _ProvisionIndex(new)
    changed = [*was.rules_not_in(now, old_rules), *now.rules_not_in(was, new_rules)]
    touched = {*_services_named(changed, vocabulary), *_services_in_riders(now.not_in(was), vocabulary)}
    deciding = [condition for rule in changed if rule.effect in ("cover", "exclude") for condition in rule.when]
    work, kinds = reviewed_in(old_rules), _kinds_by_service(vocabulary)

    def carry(rule: ReviewedRule) -> ReviewedRule:
        profiles = _reached(rule.reach, kinds, vocabulary)
        is_touched = service_reached(rule.reach, vocabulary) in touched or (
            rule.indication and any(_takes_in(condition, each) for condition in deciding for each in profiles)
        )
        return (None if is_touched or rule.lapsed else _requoted(rule, was, now)) or replace(rule, lapsed=True)

    rules = tuple(map(carry, work.rules))
    touched |= {service_reached(rule.reach, vocabulary) for rule in rules if rule.lapsed}
    rows = tuple(replace(row, seen=()) if row.service in touched else row for row in work.rows)
    return Reviewed(rules=rules, rows=rows)


class _ProvisionIndex:
    """A plan's provisions, to be found by what they say and where they say it."""

    def __init__(self, plan: Plan) -> None:
        self.provisions = {each.id: each for each in plan.provisions}
        self._by_place: dict[object, list[Provision]] = defaultdict(list)
        for each in plan.provisions:
            self._by_place[_place(each)].append(each)

    def holding(self, text: str, like: Provision) -> Provision | None:
        """The provision with these words, of the same kind and under the same heading as one in another plan."""
        words = wording(text)
        near = filter(None, [self.provisions.get(like.id), *self._by_place.get(_place(like), ())])
        is_whole = text == like.text
        for each in near:
            if _place(each) == _place(like) and (
                wording(each.text) == words
                if is_whole
                else any(words in " ".join(part.text.split()) for part in (each, *each.notes))
            ):
                return each
        return None

    def not_in(self, other: "_ProvisionIndex") -> Iterator[Provision]:
        return (each for each in self.provisions.values() if not other.holding(each.text, each))

    def rules_not_in(self, other: "_ProvisionIndex", rule_set: RuleSet) -> Iterator[Rule]:
        for rule in rule_set.rules:
            if rule.origin != "review" and (provision := self.provisions.get(rule.provision_id)):
                source = provision if rule.note is None else provision.notes[rule.note]
                if not other.holding(source.text[rule.start : rule.end], provision):
                    yield rule


def _place(provision: Provision) -> object:
    return provision.kind, wording("".join(provision.heading[-1:])), provision.options, provision.document > 0


def _services_named(rules: Sequence[Rule], vocabulary: Vocabulary) -> Iterator[str]:
    for condition in (condition for rule in rules for condition in rule.when):
        if condition.codes:
            ends = condition.codes.first, condition.codes.last
            yield from (service_of(vocabulary.profile(code), vocabulary).id for code in ends)
        elif condition.prominence != "passing":
            yield from (found.id for name in condition.attributes if (found := service_for(name, vocabulary)))


def _services_in_riders(provisions: Iterator[Provision], vocabulary: Vocabulary) -> Iterator[str]:
    """A new rider's services are looked at again even if no rule was read from it."""
    for mention in (each for one in provisions if one.document for each in vocabulary.mentions(one.text)):
        if found := service_for(mention.attribute, vocabulary):
            yield found.id


def _kinds_by_service(vocabulary: Vocabulary) -> dict[str, list[Profile]]:
    kinds = defaultdict(list)
    for profile in map(vocabulary.profile, vocabulary.sample_codes()):
        kinds[service_of(profile, vocabulary).id].append(profile)
    return kinds


def _reached(reach: Reach, kinds: dict[str, list[Profile]], vocabulary: Vocabulary) -> Collection[Profile]:
    if reach.code:
        return [vocabulary.profile(reach.code)]
    return [each for each in kinds[reach.service] if not reach.kinds or kind_of(each) in reach.kinds]


def _takes_in(condition: Condition, profile: Profile) -> bool:
    codes = condition.codes
    has_all = all(name in profile.true or name in profile.unknown for name in condition.attributes)
    return has_all and (codes is None or in_range(profile.code, codes.first, codes.last))


def _requoted(rule: ReviewedRule, was: _ProvisionIndex, now: _ProvisionIndex) -> ReviewedRule | None:
    """The rule with its quotations in the new plan, if it has them all."""
    moved = {}
    for quote in quotes_of(rule):
        old = was.provisions[quote.provision_id]
        new = now.holding(quote.text or old.text, old)
        texts = quote.text, wording(quote.text)  # Its list number may have changed.
        choices = [Quote(provision_id=new.id, text=text) for text in texts] if new else []
        if (found := next((each for each in choices if located(each, now.provisions)), None)) is None:
            return None
        moved[quote] = found
    return replace(
        rule,
        quote=rule.quote and moved[rule.quote],
        authorization_quote=rule.authorization_quote and moved[rule.authorization_quote],
        limits=rule.limits and tuple(moved[quote] for quote in rule.limits),
    )
