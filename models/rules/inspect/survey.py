"""What a plan's own rules say across the whole code space, through the same retriever and assessor as any request."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.inspect.kinds import kind_codes
from covertrace.models.rules.review.corrections import with_reviewed
from covertrace.schemas.answers import Finding
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Ranking, Request
from covertrace.schemas.reviews import Reviewed
from covertrace.schemas.rules import RuleSet

OnProgress = Callable[[int, int], None]
"""Told how many codes have been ranked, and of how many."""


class Ranks(Protocol):
    def rank(self, plan: Plan, queries: Sequence[tuple[str, str | None]]) -> Iterable[Ranking]: ...


class Survey:
    """Answers bare codes under a rule set, leaving out people's corrections. Threads may share one."""

    def __init__(self, plan: Plan, rule_set: RuleSet, vocabulary: Vocabulary, retriever: Ranks) -> None:
        self.plan, self.rule_set, self.vocabulary = plan, with_reviewed(rule_set, plan, Reviewed()), vocabulary
        self._assessor = Assessor(plan, self.rule_set, vocabulary)
        self._retriever, self._assessing = retriever, threading.Lock()
        self._rankings: dict[str, Ranking] = {}

    def prepare(self, codes: Iterable[str], on_progress: OnProgress | None = None) -> None:
        """Rank many codes at once, which is the slow part."""
        missing = [code for code in dict.fromkeys(codes) if code not in self._rankings]
        rankings = self._retriever.rank(self.plan, [(code, None) for code in missing])
        for done, (code, ranking) in enumerate(zip(missing, rankings, strict=True), 1):
            self._rankings[code] = ranking
            if on_progress:
                on_progress(done, len(missing))

    def request(self, code: str) -> Request:
        """A request that gives nothing but a code."""
        return Request(request_id=code, plan_id=self.plan.plan_id, code=code)

    def ranking(self, code: str) -> Ranking:
        if code not in self._rankings:
            self.prepare([code])
        return self._rankings[code]

    def assess(self, request: Request) -> Finding:
        ranking = self.ranking(request.code)
        with self._assessing:
            return self._assessor.assess(request, ranking)

    def findings(self, codes: Sequence[str]) -> dict[str, Finding]:
        """A finding for each code."""
        self.prepare(codes)
        return {code: self.assess(self.request(code)) for code in codes}


def surveyed_codes(vocabulary: Vocabulary, *rule_sets: RuleSet) -> list[str]:
    """One code of each kind that the vocabulary tells apart, and the first of each range that the rules name."""
    return sorted({*kind_codes(vocabulary), *listed_codes(*rule_sets)})


def listed_codes(*rule_sets: RuleSet) -> Iterator[str]:
    for rule_set in rule_sets:
        yield from (condition.codes.first for rule in rule_set.rules for condition in rule.when if condition.codes)
