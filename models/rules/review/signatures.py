"""What a signature stands for: the answers that the person saw."""

from collections.abc import Hashable, Iterable

from covertrace.models.rules.review.quotes import wording
from covertrace.schemas.answers import Citation, Finding
from covertrace.schemas.base import digest
from covertrace.schemas.requests import Network

POLICY = "reviewer"


def words_of(citations: Iterable[Citation]) -> tuple[str, ...]:
    """What some quotations say, in any order."""
    return tuple(sorted(wording(each.text) for each in citations))


def deciding_words(finding: Finding) -> tuple[str, ...]:
    """An escalation's citations are only the nearest passages, and decide nothing."""
    return words_of(() if finding.indication == "escalated" else finding.citations[:1])


def statement(finding: Finding) -> Hashable:
    """All that an answer says of coverage. Pages, list numbers, confidence and cost may change under a signature."""
    # A generated question may hold a page number, so its fact's name is compared instead.
    questions = finding.questions if finding.policy == POLICY else finding.question_facts
    return (
        finding.indication,
        deciding_words(finding),
        questions,
        finding.prior_auth_in_words,
        words_of(finding.limits),
        words_of(finding.criteria),
    )


def answer_digest(kind: str, network: Network | None, finding: Finding) -> str:
    """A digest of one answer for one kind of service. A request that names no network is taken to be in it."""
    return digest(kind, network == "out_of_network", statement(finding))[:12]
