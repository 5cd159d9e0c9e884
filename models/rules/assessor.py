"""A request and its ranking in, a finding out."""

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.claims.limits import limit_amounts
from covertrace.models.clauses.retyping import current
from covertrace.models.rules.decide.authorization import authorization
from covertrace.models.rules.decide.circumstances import out_of_network
from covertrace.models.rules.decide.evidence import Evidence, RuleIndex, Verdict
from covertrace.models.rules.decide.precedence import decide
from covertrace.models.rules.decide.sharing import Findings, Fingerprints, of_the_service
from covertrace.models.rules.decide.subject import Subject, ruled_out
from covertrace.models.rules.explain import details, summary
from covertrace.models.rules.explain.applicable import narrowed
from covertrace.models.rules.explain.citations import Citer, cite_passage, distinct
from covertrace.models.rules.explain.costs import Costs
from covertrace.models.rules.explain.questions import questions
from covertrace.models.rules.review.applying import Reviewer
from covertrace.models.rules.review.corrections import reviewed_in
from covertrace.models.rules.write.rule_sets import is_stale
from covertrace.schemas.answers import Finding
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Ranking, Request
from covertrace.schemas.rules import RuleSet

_NEAREST, _MOST_VARIANTS, _REMEMBERED = 3, 64, 8192


class Assessor:
    """Applies one rule set to requests. Plans from one template share findings if their assessors share `findings`."""

    def __init__(
        self,
        plan: Plan,
        rule_set: RuleSet,
        vocabulary: Vocabulary,
        engine: str = "compiled",
        *,
        findings: Findings | None = None,
    ) -> None:
        if plan.read_by != rule_set.read_by and not is_stale(rule_set, vocabulary):
            plan = current(plan, vocabulary)  # Rules name clauses by number, as today's model reads them.
        self._vocabulary, self._citer, self._costs = vocabulary, Citer(plan, vocabulary), Costs(plan)
        self._rules = RuleIndex(rule_set.rules, self._citer.provisions, engine)
        self._reviewed = Reviewer(plan, reviewed_in(rule_set), vocabulary)
        self._findings = findings or Findings(_REMEMBERED)
        self._fingerprints = Fingerprints(plan.provisions, rule_set.rules, self._rules, self._costs.beside)

    def assess(self, request: Request, ranking: Ranking) -> Finding:
        """The indication for one request, with its reasons. Requests that no rule tells apart share one finding."""
        return self._reviewed(request, self._by_the_plan(request, ranking))

    def _by_the_plan(self, request: Request, ranking: Ranking) -> Finding:
        vocabulary = self._vocabulary
        profile = vocabulary.profile(request.code, request.description)
        implied = {**vocabulary.facts(request), **ruled_out(request)}
        given = {f"is_{name}": holds for name, holds in request.facts.items()}
        service = of_the_service(implied, profile, vocabulary), frozenset(given.items())
        is_blank = not profile.true or (profile.unlisted and not request.description)
        stated = sorted(name for facts in service for name, holds in facts if holds)
        key = (
            is_blank and request.code,
            tuple(profile.true.items()),
            tuple(profile.unknown.items()),
            profile.contradiction,
            service,
            ranking,
            self._fingerprints.of(profile, stated, ranking),
        )
        if (known := self._findings.get(key)) is None:
            subject = Subject(profile, vocabulary, dict(sorted(service[0])), given)
            known = self._findings.add(key, self._rules.evidence(subject, ranking))
        circumstances = known.tested.among(implied), known.tested.youngest_like(request.age), request.network
        if (finding := known.findings.get(circumstances)) is None:
            if len(known.findings) >= _MOST_VARIANTS:
                known.findings.clear()
            facts, age, network = circumstances
            subject = Subject(profile, vocabulary, dict(sorted(service[0] | facts)), given, age, network)
            evidence = known.evidence.to(subject)._replace(provisions=self._citer.provisions)
            finding = known.findings[circumstances] = self._findings.one_like(self._find(evidence, is_blank))
        return finding

    def _find(self, evidence: Evidence, is_blank: bool) -> Finding:
        profile = evidence.subject.profile
        if profile.contradiction:
            return self._escalation(Verdict("escalated", "unclear_request", 0, reason="description_mismatch"), evidence)
        if is_blank and not any(match.lists_code for match in evidence.about_service("cover", "exclude")):
            return self._escalation(Verdict("escalated", "unclear_request", 0, reason="unknown_code"), evidence)
        verdict = decide(evidence)
        return self._escalation(verdict, evidence) if verdict.reason else self._rationale(verdict, evidence)

    def _rationale(self, verdict: Verdict, evidence: Evidence) -> Finding:
        first, subject = verdict.matches[0], evidence.subject
        quoted = list(map(self._citer.match, verdict.matches))
        set_aside = [self._citer.match(match) for match in verdict.overrode if not match.covers]
        outside = None if subject.network else out_of_network(verdict, evidence)
        outside = outside if outside and outside.indication != verdict.indication else None
        refusal = [self._citer.match(outside.matches[0])] if outside else []
        evidence = narrowed(verdict, evidence)
        limits, criteria = details.limits(verdict, evidence), details.criteria(verdict, evidence)
        asked, asking = questions(verdict, quoted, criteria), authorization(verdict, evidence)
        return Finding(
            indication=verdict.indication,
            summary=summary.summary(verdict) + (f" Out of network it is {outside.indication}." if outside else ""),
            confidence=verdict.confidence,
            policy=verdict.policy,
            rule=summary.rule_name(first),
            rule_id=first.rule.id,
            attributes=summary.attributes(verdict, subject),
            citations=distinct([*quoted, *self._citer.conditions(first.rule), *set_aside, *refusal]),
            questions=tuple(asked.values()),
            question_facts=tuple(asked),
            overrode=tuple(map(summary.rule_name, verdict.overrode)),
            prior_auth=asking.rule.effect == "require_auth" if asking else None,
            prior_auth_tentative=bool(asking and asking.rule.tentative),
            prior_auth_citation=self._citer.match(asking) if asking else None,
            limits=limits,
            limit_amounts=limit_amounts(limits),
            criteria=criteria,
            cost=self._costs.of(verdict, evidence),
            out_of_network=outside.indication if outside else None,
        )

    def _escalation(self, verdict: Verdict, evidence: Evidence) -> Finding:
        subject, reason = evidence.subject, verdict.reason or "plan_silent"
        nearest = (cite_passage(evidence.provisions[each.provision_id], each) for each in evidence.ranking.nearest)
        return Finding(
            indication="escalated",
            reason=reason,
            summary=subject.profile.contradiction or summary.escalation(reason, subject),
            confidence=verdict.confidence,
            policy=verdict.policy,
            attributes=summary.attributes(verdict, subject),
            citations=distinct([*map(self._citer.match, verdict.matches), *nearest])[:_NEAREST],
        )
