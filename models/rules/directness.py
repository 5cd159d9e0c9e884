"""Choosing, among rules that agree, the one that a reviewer would cite."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from covertrace.models.rules.match import Match
from covertrace.models.rules.roles import ADMISSION, CHILD, GENERAL_SETTINGS, TOO_BROAD
from covertrace.schemas.requests import Ranking

Relevance = Mapping[str, float]
"""The retriever's logit for each provision that it ranked, less the best one's."""

_FLOOR = -8.0
_MOST_ORDER, _MOST_BREADTH = 6, 4

# Fitted by `python -m benchmarks.citations`: each is in log-odds that the benefit is one that a key cites.
WEIGHTS = {
    "steps": -0.4,
    "order": -0.8,
    "by_name": 1.2,
    "own_name": 0.4,
    "staple": -0.7,
    "too_broad": -0.7,
    "title": 1.2,
    "passing": -1.1,
    "late": -0.5,
    "breadth": 0.7,
    "hosted": 1.2,
    "shared_host": -0.6,
    "general_host": 0.3,
    "foreign": -0.9,
    "confined": -1.6,
    "unsure": -0.3,
    "open": -0.1,
    "out_of_scope": -1.7,
    "outlying": -1.0,
    "granting": 1.0,
    "program": 0.2,
    "special": -0.4,
    "outpatient": -0.4,
    "inpatient": -0.8,
    "pediatric": -0.2,
    "relevance": 1.0,
    "listed": 1.4,
    "facility": -1.5,
    "professional": 0.7,
    "summary": -2.7,
    "comment": -1.2,
}


def relevance_of(ranking: Ranking) -> Relevance:
    """How far behind the retriever's first choice each of its others is."""
    return {passage.provision_id: passage.logit - ranking.nearest[0].logit for passage in ranking.nearest}


def benefits_in_order(benefits: Sequence[Match], relevance: Relevance) -> list[Match]:
    """The benefits, the most direct first. Ties keep the plan's order."""
    scores = [
        sum(WEIGHTS.get(name, 0.0) * value for name, value in row.items()) for row in features(benefits, relevance)
    ]
    return [match for match, _ in sorted(zip(benefits, scores, strict=True), key=lambda pair: -pair[1])]


def features(benefits: Sequence[Match], relevance: Relevance) -> Iterator[dict[str, float]]:
    """What makes each benefit a better or worse citation."""
    breadth = Counter(provision for provision, _ in {(match.rule.provision_id, match.attribute) for match in benefits})
    order = {name: index for index, name in enumerate(benefits[0].subject.profile.true)} if benefits else {}
    for match in benefits:
        subject, rule = match.subject, match.rule
        is_admission = bool(subject.value(ADMISSION))
        yield {
            "steps": match.steps,
            "order": min(order.get(match.attribute, 2), _MOST_ORDER),
            "by_name": match.by_name,
            "own_name": match.by_name and match.steps <= 0,
            "staple": match.is_staple,
            "too_broad": match.attribute in TOO_BROAD,
            "title": match.condition.prominence == "title",
            "service_title": match.condition.prominence == "title" and match.by_name,
            "passing": match.is_passing,
            "late": rule.start > 0,
            "breadth": min(breadth[rule.provision_id], _MOST_BREADTH),
            "hosted": subject.has_any(rule.within),
            "own_host": any(name in subject.steps and subject.kind(name) == "service" for name in rule.within),
            "shared_host": any(name not in subject.steps for name in rule.within),
            "general_host": not GENERAL_SETTINGS.isdisjoint(rule.within) and not subject.has_any(rule.within),
            "foreign": match.is_foreign and (subject.is_ordinary or match.is_staple),
            "confined": match.is_confined and subject.is_ordinary,
            "unsure": not match.sure,
            "open": match.required is not True,
            "out_of_scope": not match.in_scope,
            **dict.fromkeys(rule.traits, True),
            "outpatient": "outpatient" in rule.traits and is_admission,
            "inpatient": "inpatient" in rule.traits and not is_admission,
            "pediatric": "pediatric" in rule.traits and not subject.value(CHILD),
            "relevance": max(relevance.get(rule.provision_id, _FLOOR), _FLOOR),
        }


def exclusions_in_order(exclusions: Sequence[Match], relevance: Relevance) -> list[Match]:
    """The exclusions, the surest and most specific first. A general one goes before one inside another benefit."""

    def remoteness(match: Match) -> tuple[object, ...]:
        is_local = bool(match.rule.within) or "local" in match.rule.traits
        return (
            not match.sure,
            match.required is not True,
            match.steps + (not match.by_name) * (1 + is_local) + match.is_foreign,
            match.condition.prominence != "title",
            -relevance.get(match.rule.provision_id, _FLOOR),
            is_local,
        )

    return sorted(exclusions, key=remoteness)
