"""The last step of an answer: people's corrections are laid over it, and it says whether it was signed off."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.by_identity import ByIdentity
from covertrace.models.claims.limits import limit_amounts
from covertrace.models.rules.decide.subject import AGE_IN_RANGE, CONDITIONS_MET
from covertrace.models.rules.review.corrections import OPEN_QUESTION, ages, rule_id, rule_name
from covertrace.models.rules.review.quotes import located
from covertrace.models.rules.review.services import kind_of, service_of, services
from covertrace.models.rules.review.signatures import POLICY, answer_digest
from covertrace.schemas.answers import Citation, Finding, Indication
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Network, Request
from covertrace.schemas.reviews import Quote, Reach, Reviewed, ReviewedRule

QUESTION_FACT, AGE_FACT = (name.removeprefix("is_") for name in (CONDITIONS_MET, AGE_IN_RANGE))
"""The names in a request's `facts` that answer a reviewer's own question, and one about age."""

_TERMS = "prior_auth", "prior_auth_tentative", "prior_auth_citation", "limits", "limit_amounts", "criteria", "cost"
_BY_NETWORK = "network_decides"
_REMEMBERED = 4096


class _Place(NamedTuple):
    """Where a code stands in the grid, and the rules that can reach it, the narrowest last."""

    service: str
    kind: str
    rules: tuple[ReviewedRule, ...]


class _Case(NamedTuple):
    """For each rule of a place: whether it may apply to a request, and the (fact, question) pairs still open."""

    place: _Place
    holds: tuple[bool, ...]
    questions: tuple[tuple[tuple[str, str], ...], ...]
    network: Network | None
    condition_met: bool | None


class Reviewer:
    """Applies one plan version's corrections and sign-offs. Requests that they treat alike share one finding."""

    def __init__(self, plan: Plan, work: Reviewed, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._provisions = {each.id: each for each in plan.provisions} if work.rules else {}
        self._rules: dict[str, list[ReviewedRule]] = defaultdict(list)
        for rule in work.rules:
            if not rule.lapsed:
                self._rules[rule.reach.code or rule.reach.service].append(rule)
        self._signed = {row.service: (frozenset(row.seen), row.signature) for row in work.rows}
        self._places = lru_cache(_REMEMBERED)(self._place)
        self._findings = lru_cache(_REMEMBERED)(self._review)

    def __call__(self, request: Request, finding: Finding) -> Finding:
        """The finding as reviewed. A description that names another service is still escalated."""
        if not (self._rules or self._signed) or finding.reason == "description_mismatch":
            return finding
        place = self._places(request.code, request.description)
        if finding.reason == "unknown_code":
            place = place._replace(rules=tuple(rule for rule in place.rules if rule.reach.code))
        tests = [self._test(rule.reach, request) for rule in place.rules]
        holds, questions = tuple(each is not None for each in tests), tuple(each or () for each in tests)
        return self._findings(
            ByIdentity(finding), _Case(place, holds, questions, request.network, request.facts.get(QUESTION_FACT))
        )

    def _place(self, code: str, description: str | None) -> _Place:
        profile = self._vocabulary.profile(code, description)
        service, kind = service_of(profile, self._vocabulary).id, kind_of(profile)
        reaching = [*self._rules.get(service, ()), *self._rules.get(code, ())]
        rules = (rule for rule in reaching if not rule.reach.kinds or kind in rule.reach.kinds)
        return _Place(service, kind, tuple(sorted(rules, key=_narrowness)))

    def _test(self, reach: Reach, request: Request) -> tuple[tuple[str, str], ...] | None:
        """None if the request's age or facts put it outside a reach; otherwise the questions that would tell."""
        tests = []
        if years := ages(reach):
            tests.append((AGE_FACT, f"Is the member {years}?", _is_of_age(request, reach)))
        if reach.fact:
            known, value = self._vocabulary.attributes.get(f"is_{reach.fact}"), self._fact(reach.fact, request)
            question = known.question if known else f"Does this apply: {reach.fact}?"
            tests.append((reach.fact, question, None if value is None else value == reach.fact_holds))
        if any(holds is False for _, _, holds in tests):
            return None
        return tuple((fact, question) for fact, question, holds in tests if holds is None)

    def _fact(self, name: str, request: Request) -> bool | None:
        if name in request.facts:
            return request.facts[name]
        is_the_codes = f"is_{name}" in self._vocabulary.profile(request.code, request.description).true
        return is_the_codes or self._vocabulary.facts(request).get(f"is_{name}")

    def _review(self, given: ByIdentity[Finding], case: _Case) -> Finding:
        finding = self._corrected(given.value, case, case.network or "in_network")
        if case.network is None and case.place.rules:
            outside = given.value
            if outside.out_of_network:
                outside = replace(outside, indication=outside.out_of_network, policy=_BY_NETWORK)
            there = self._corrected(outside, case, "out_of_network").indication
            finding = replace(finding, out_of_network=None if there == finding.indication else there)
        seen, signature = self._signed.get(case.place.service, ((), None))
        is_signed = signature and answer_digest(case.place.kind, case.network, finding) in seen
        return replace(finding, signed_off=signature) if is_signed else finding

    def _corrected(self, finding: Finding, case: _Case, network: Network) -> Finding:
        """A correction that names no network never covers out-of-network care that the plan itself excludes."""
        is_barred = finding.policy == _BY_NETWORK
        for rule, holds, questions in zip(case.place.rules, case.holds, case.questions, strict=True):
            lifts_bar = is_barred and not rule.reach.network and rule.indication in ("covered", "conditional")
            if not holds or rule.reach.network not in (None, network) or lifts_bar:
                continue
            if not questions:
                finding = self._with_terms(self._with_indication(finding, rule, case.condition_met), rule)
            elif rule.indication and (rule.indication != finding.indication or rule.indication == "conditional"):
                finding = self._in_doubt(finding, rule, questions)
        return finding

    def _with_indication(self, finding: Finding, rule: ReviewedRule, condition_met: bool | None) -> Finding:
        if rule.indication is None:
            return finding
        indication: Indication = rule.indication
        if indication == "conditional" and condition_met is not None:
            indication = "covered" if condition_met else "excluded"
        subject = rule.reach.code or services()[rule.reach.service].name.lower()
        if indication == "escalated":
            summary = f"A reviewer found that a person must look at {subject} under this plan."
            return Finding(
                indication=indication,
                summary=summary,
                reason="reviewer_escalated",
                attributes=finding.attributes,
                citations=finding.citations,
                policy=POLICY,
            )
        decided = Finding(
            indication=indication,
            summary=f"A reviewer linked {subject} to this provision.",
            rule=rule_name(rule),
            rule_id=rule_id(rule),
            attributes=finding.attributes,
            citations=self._cited([rule.quote]),
            questions=(rule.question or OPEN_QUESTION,) if indication == "conditional" else (),
            question_facts=(QUESTION_FACT,) if indication == "conditional" else (),
            confidence=1.0,
            policy=POLICY,
        )
        return decided if indication == "excluded" else replace(decided, **{n: getattr(finding, n) for n in _TERMS})

    def _with_terms(self, finding: Finding, rule: ReviewedRule) -> Finding:
        if rule.limits is not None:
            limits = self._cited(rule.limits)
            finding = replace(finding, limits=limits, limit_amounts=limit_amounts(limits))
        if rule.authorization is None:
            return finding
        return replace(
            finding,
            prior_auth=None if rule.authorization == "not_stated" else rule.authorization == "required",
            prior_auth_tentative=False,
            prior_auth_citation=next(iter(self._cited([rule.authorization_quote])), None),
        )

    def _in_doubt(self, finding: Finding, rule: ReviewedRule, questions: Sequence[tuple[str, str]]) -> Finding:
        """The request does not say whether it is within the rule's reach, and the answer turns on that."""
        asked = dict(zip(finding.question_facts, finding.questions, strict=False)) | dict(questions)
        others = () if finding.indication == "escalated" else finding.citations
        cited = tuple(dict.fromkeys((*self._cited([rule.quote]), *others))) or finding.citations
        return replace(
            finding,
            indication="conditional",
            reason=None,
            summary="A reviewer found that the answer turns on a fact that the request does not give.",
            rule=rule_name(rule),
            rule_id=rule_id(rule),
            citations=cited,
            questions=tuple(asked.values()),
            question_facts=tuple(asked),
            policy=POLICY,
        )

    def _cited(self, quotes: Sequence[Quote | None]) -> tuple[Citation, ...]:
        return tuple(filter(None, (located(quote, self._provisions) for quote in quotes if quote)))


def _is_of_age(request: Request, reach: Reach) -> bool | None:
    if request.age is None:
        return request.facts.get(AGE_FACT)
    return (reach.min_age or 0) <= request.age and (reach.max_age is None or request.age <= reach.max_age)


def _narrowness(rule: ReviewedRule) -> tuple[bool, bool, bool]:
    reach = rule.reach
    return bool(reach.network or reach.fact or ages(reach)), bool(reach.code), bool(reach.kinds)
