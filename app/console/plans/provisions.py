"""Finding a plan's provisions, to browse them or to pick the right one."""

import re
from collections.abc import Iterable
from itertools import accumulate, pairwise

from covertrace.console.wording import folded, search_words
from covertrace.models.attributes.vocabulary import Profile
from covertrace.models.rules.explain.citations import cite
from covertrace.schemas.answers import Citation, Finding
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Plan, Provision
from covertrace.schemas.rules import RuleSet

EXCERPT = 160


def cite_by_id(plan: Plan, provision_id: str) -> Citation:
    for one in plan.provisions:
        if one.id == provision_id:
            return cite(one)
    raise InputError("This version of the plan has no such provision.")


def search(provisions: Iterable[Provision], query: str) -> list[Provision]:
    """Those that hold every word: benefits and exclusions first, then the sooner the words come the better."""
    words, found = search_words(folded(query)), []
    for one in provisions:
        text = folded(" ".join((*one.heading[-1:], one.text, *one.heading[:-1])))
        places = [text.find(word) for word in words]
        if -1 not in places:
            found.append(((one.kind not in ("benefit", "exclusion"), sum(places)) if words else (), one))
    return [one for _, one in sorted(found, key=lambda pair: pair[0])]


def suggestions(plan: Plan, rule_set: RuleSet, finding: Finding, profile: Profile) -> list[Provision]:
    """The cited provisions, those with a rule near to the code, and then the other benefits and exclusions."""
    steps = {**profile.unknown, **profile.true}
    nearness: dict[str, float] = {}
    for rule in rule_set.rules:
        for name in {name for condition in rule.when for name in condition.attributes} & steps.keys():
            nearness[rule.provision_id] = min(steps[name], nearness.get(rule.provision_id, steps[name]))
    for place, cited in enumerate(reversed(finding.citations)):
        nearness[cited.provision_id] = -1 - place
    listed = [one for one in plan.provisions if one.id in nearness or one.kind in ("benefit", "exclusion")]
    return sorted(listed, key=lambda one: nearness.get(one.id, float("inf")))


def excerpt(text: str, query: str) -> list[str]:
    """The part of a text around the first word searched for, in pieces of which every second one is a match."""
    pattern = re.compile(f"({'|'.join(map(re.escape, search_words(folded(query)))) or '(?!)'})")
    first = pattern.search(folded(text))
    start = text.rfind(" ", 0, first.start() - EXCERPT // 4) + 1 if first and first.start() > EXCERPT // 2 else 0
    end = start + EXCERPT
    part = text[start:] if end >= len(text) else text[start:end].rsplit(" ", 1)[0] + " …"
    part = ("… " if start else "") + part
    ends = accumulate(map(len, pattern.split(folded(part))), initial=0)
    return [part[left:right] for left, right in pairwise(ends)]
