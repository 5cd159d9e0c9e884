"""The rest of an answer: the limits and criteria that go with its benefit."""

from collections.abc import Sequence

from covertrace.models.rules.decide.evidence import Evidence, Verdict
from covertrace.models.rules.explain.citations import cite_passage, distinct
from covertrace.schemas.answers import Citation
from covertrace.schemas.requests import Passage

_LIKELY_LIMIT = 0.25


def limits(verdict: Verdict, evidence: Evidence) -> tuple[Citation, ...]:
    is_likely = sum(passage.probability for passage in evidence.ranking.limits) >= _LIKELY_LIMIT
    return _quoted(evidence.ranking.limits, verdict, evidence) if is_likely else ()


def criteria(verdict: Verdict, evidence: Evidence) -> tuple[Citation, ...]:
    return _quoted(evidence.ranking.criteria, verdict, evidence) if evidence.has_criteria else ()


def _quoted(passages: Sequence[Passage], verdict: Verdict, evidence: Evidence) -> tuple[Citation, ...]:
    """An excluded service has no limits or criteria."""
    if verdict.indication == "excluded":
        return ()
    return distinct(cite_passage(evidence.provisions[each.provision_id], each) for each in passages)
