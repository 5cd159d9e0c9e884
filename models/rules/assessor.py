"""A request and its retrieved passages in, a finding out."""

from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import NamedTuple

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.rules import explain
from covertrace.models.rules.bearing import Facts, Tested, of_the_service
from covertrace.models.rules.citations import Citer
from covertrace.models.rules.cross_check import CrossCheck
from covertrace.models.rules.directness import relevance_of
from covertrace.models.rules.engine import load_engine
from covertrace.models.rules.match import Match
from covertrace.models.rules.precedence import Verdict, decide
from covertrace.models.rules.questions import questions
from covertrace.models.rules.review.applying import Reviewer
from covertrace.models.rules.review.corrections import reviewed_in
from covertrace.models.rules.subject import Subject
from covertrace.models.rules.terms import Terms, is_tentative
from covertrace.schemas.answers import Citation, Finding, Reason
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Ranking, Request
from covertrace.schemas.rules import RuleSet

_NEAREST, _SET_ASIDE = 3, 2


def facts_key(request: Request) -> Hashable:
    """Everything of a request that can change its finding."""
    return (
        request.code,
        request.description,
        request.modifiers,
        request.diagnoses,
        request.age,
        request.place_of_service,
        request.network,
        tuple(request.facts.items()),
    )


class _Asked(NamedTuple):
    code: str
    description: str | None
    facts: Facts


class Assessor:
    """Applies one rule set to requests, and keeps the `remembered` most recent findings."""

    def __init__(
        self, plan: Plan, rule_set: RuleSet, vocabulary: Vocabulary, engine: str = "compiled", *, remembered: int = 1024
    ) -> None:
        self._rules, self._vocabulary = rule_set.rules, vocabulary
        self._engine = load_engine(engine, rule_set.rules)
        self._citer = Citer(plan, vocabulary)
        self._cross_check = CrossCheck(rule_set.rules, self._citer.provisions)
        self._terms = Terms(rule_set.rules, plan.provisions)
        self._reviewed = Reviewer(plan, reviewed_in(rule_set), vocabulary)
        self._tested = lru_cache(remembered)(self._test)
        self._findings = lru_cache(remembered)(self._find)

    def assess(self, request: Request, ranking: Ranking) -> Finding:
        """The indication for one request, with its reasons.

        Requests that no rule tells apart share one finding.
        """
        return self._reviewed(request, self._by_the_plan(request, ranking))

    def _by_the_plan(self, request: Request, ranking: Ranking) -> Finding:
        facts = self._vocabulary.facts(request)
        profile = self._vocabulary.profile(request.code, request.description)
        asked = _Asked(request.code, request.description, of_the_service(facts, profile, self._vocabulary))
        if not facts and request.age is None:
            return self._findings(asked, None, ranking)
        tested = self._tested(asked)
        asked = asked._replace(facts=asked.facts | tested.among(facts))
        return self._findings(asked, tested.youngest_like(request.age), ranking)

    def _subject(self, asked: _Asked, age: int | None) -> Subject:
        profile = self._vocabulary.profile(asked.code, asked.description)
        return Subject(profile, dict(sorted(asked.facts)), age, self._vocabulary)

    def _test(self, asked: _Asked) -> Tested:
        return Tested.by(self.matches(self._subject(asked, None)))

    def _find(self, asked: _Asked, age: int | None, ranking: Ranking) -> Finding:
        subject = self._subject(asked, age)
        profile = subject.profile
        if profile.contradiction:
            return self._escalation("description_mismatch", profile.contradiction, subject, ranking)
        matches = self.matches(subject)
        is_blank = not profile.true or (profile.unlisted and not asked.description)
        if is_blank and not any(match.kind == "code" for match in matches):
            return self._escalation("unknown_code", explain.escalation("unknown_code", subject), subject, ranking)
        verdict = decide(matches, subject, relevance_of(ranking))
        verdict = self._cross_check(verdict, ranking)
        if verdict.reason:
            summary = explain.escalation(verdict.reason, subject)
            return self._escalation(verdict.reason, summary, subject, ranking, verdict)
        return self._rationale(verdict, matches, subject)

    def matches(self, subject: Subject) -> list[Match]:
        """Every rule that fires for a subject."""
        return [
            Match(self._rules[position], self._rules[position].when[index], subject)
            for position, index in self._engine.fire(subject.code, subject.steps)
        ]

    def _rationale(self, verdict: Verdict, matches: list[Match], subject: Subject) -> Finding:
        first = verdict.matches[0]
        authorization = self._terms.authorization(verdict, matches)
        asked = self._citer.rule(authorization) if authorization else None
        is_required = authorization.effect == "require_auth" if authorization else None
        quoted = list(map(self._citer.match, verdict.matches))
        set_aside = [match for match in verdict.overrode if match.rule.effect == "exclude" and match.is_firm]
        further = [*self._citer.conditions(first.rule), *map(self._citer.match, set_aside[:_SET_ASIDE])]
        limits = map(self._citer.rule, self._terms.limits(verdict, matches))
        return Finding(
            indication=verdict.indication,
            summary=explain.summary(verdict, subject),
            rule=first.rule.name,
            rule_id=first.rule.id,
            attributes=explain.attributes(verdict, subject),
            citations=_distinct([*quoted, *further]),
            questions=questions(verdict.matches, quoted) if verdict.indication == "conditional" else (),
            overrode=tuple(
                dict.fromkeys(match.rule.name for match in verdict.overrode if match.rule.name != first.rule.name)
            ),
            prior_auth=is_required,
            prior_auth_tentative=bool(is_required and asked and is_tentative(asked.text)),
            prior_auth_citation=asked,
            limits=_distinct(limits),
        )

    def _escalation(
        self, reason: Reason, summary: str, subject: Subject, ranking: Ranking, verdict: Verdict | None = None
    ) -> Finding:
        disputed = list(map(self._citer.match, verdict.matches)) if verdict else []
        shown = {citation.provision_id for citation in disputed}
        nearest = [found.provision_id for found in ranking.nearest if found.provision_id not in shown]
        return Finding(
            indication="escalated",
            reason=reason,
            summary=summary,
            attributes={name: subject.value(name) for name, steps in subject.steps.items() if steps == 0},
            citations=(*disputed, *map(self._citer.opening, nearest[:_NEAREST])),
        )


def _distinct(citations: Iterable[Citation]) -> tuple[Citation, ...]:
    """Each wording once: a chart repeats a cell for each of the plan's options, and quotes its row's cells."""
    kept: list[Citation] = []
    for citation in citations:
        if not any(citation.text in earlier.text and citation.page == earlier.page for earlier in kept):
            kept.append(citation)
    return tuple(kept)
