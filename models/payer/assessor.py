"""A request in, and out the finding of its plan together with the payer's lists and policies."""

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.claims.limits import check_limits
from covertrace.models.payer.apply.lookup import PayerDocuments
from covertrace.models.payer.apply.overlay import DocumentOverlay
from covertrace.models.payer.apply.policies import ALL_MET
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
        """The plan's finding with the documents laid over it, and with the request compared with its limits."""
        finding = self._unmet_policy(request, ranking, documents) or self._overlay(
            request, self._by_the_plan.assess(request, ranking), documents
        )
        return check_limits(finding, request)

    def _unmet_policy(self, request: Request, ranking: Ranking, documents: PayerDocuments) -> Finding | None:
        """The escalation for a request which says that criteria are not met, if a policy sets some for it.

        Given that fact, the plan's rules might exclude the service. A policy's unmet criteria go to a clinician.
        """
        if request.facts.get(ALL_MET) is not False or not documents.lists(request.code):
            return None
        other_facts = {name: holds for name, holds in request.facts.items() if name != ALL_MET}
        by_the_plan = self._by_the_plan.assess(replace(request, facts=other_facts), ranking)
        finding = self._overlay(request, by_the_plan, documents)
        return finding if finding.reason == "criteria_unmet" else None
