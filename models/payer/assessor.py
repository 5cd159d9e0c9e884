"""A request in, and out the finding of its plan together with the payer's lists and policies."""

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.payer.apply.lookup import PayerDocuments
from covertrace.models.payer.apply.overlay import DocumentOverlay
from covertrace.models.rules.assessor import Assessor
from covertrace.models.rules.decide.sharing import Findings
from covertrace.models.rules.review.corrections import reviewed_in
from covertrace.schemas.answers import Finding
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Ranking, Request
from covertrace.schemas.rules import RuleSet


class PayerAssessor:
    """The plan's rules answer first. The documents come with each request, since they change without a rebuild."""

    def __init__(
        self,
        plan: Plan,
        rule_set: RuleSet,
        vocabulary: Vocabulary,
        engine: str = "compiled",
        *,
        findings: Findings | None = None,
    ) -> None:
        corrections = (rule for rule in reviewed_in(rule_set).rules if rule.indication and not rule.lapsed)
        self._by_the_plan = Assessor(plan, rule_set, vocabulary, engine, findings=findings)
        self._overlay = DocumentOverlay(plan, vocabulary, {rule.reach.code for rule in corrections if rule.reach.code})

    def assess(self, request: Request, ranking: Ranking, documents: PayerDocuments) -> Finding:
        return self._overlay(request, self._by_the_plan.assess(request, ranking), documents)
