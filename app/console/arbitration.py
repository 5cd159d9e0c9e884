"""Where the reviews of one answer leave it. Two reviewers who disagree are heard by a third, who decides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from covertrace.schemas.answers import Answer, Citation, Finding
from covertrace.schemas.base import digest
from covertrace.schemas.reviews import Review


class Status(StrEnum):
    open = "open"
    second = "second"
    disputed = "disputed"
    settled = "settled"


def deciding(finding: Finding) -> Citation | None:
    """The citation that an answer rests on. Those of an escalation are only the nearest passages."""
    return finding.citations[0] if finding.citations and finding.indication != "escalated" else None


def provision_of(citation: Citation | None) -> str | None:
    return citation.provision_id if citation else None


# A statement is a digest of what someone says of a code in a plan version: an indication and a provision. Two people
# agree when their statements are equal, and a review counts for every answer to its request that makes the same one.
def stated(answer: Answer) -> str:
    """The statement that an answer makes."""
    request, finding = answer.request, answer.finding
    provision = provision_of(deciding(finding))
    return digest(request.plan_id, answer.versions.plan, request.code, finding.indication, provision)


def shown(review: Review) -> str:
    """The statement that a reviewer was shown."""
    return digest(review.plan_id, review.plan_version, review.code, review.shown_indication, review.shown_provision_id)


def held(review: Review) -> str:
    """The statement that a reviewer holds to be right."""
    return digest(review.plan_id, review.plan_version, review.code, review.indication, provision_of(review.citation))


@dataclass(frozen=True)
class Standing:
    """`views` holds each reviewer's last word, oldest first. Reviewers in `overruled` have no further say."""

    status: Status = Status.open
    views: dict[str, Review] = field(default_factory=dict)
    overruled: frozenset[str] = frozenset()

    @property
    def decision(self) -> Review | None:
        """The review that settled the answer, if one has."""
        return next(reversed(self.views.values())) if self.status is Status.settled else None

    def after(self, review: Review, quorum: int) -> "Standing":
        """The standing once this review is heard. A correction needs `quorum` reviewers; agreement needs one."""
        if review.reviewer in self.overruled:
            return self
        if review.action == "pass_on" or review.indication is None:
            return replace(self, status=Status.second) if self.status is Status.open else self
        others = {name: view for name, view in self.views.items() if name != review.reviewer}
        against = {name for name, view in others.items() if held(view) != held(review)}
        if self.status is Status.disputed and review.reviewer not in self.views:
            upheld = {name: view for name, view in others.items() if name not in against}
            return Standing(Status.settled, upheld | {review.reviewer: review}, self.overruled | against)
        views = others | {review.reviewer: review}
        if against:
            return replace(self, status=Status.disputed, views=views)
        repeated = self.decision is not None and held(self.decision) == held(review)
        enough = repeated or review.action == "agree" or len(views) >= quorum
        return replace(self, status=Status.settled if enough else Status.second, views=views)


def standing(history: Iterable[Review], statement: str, quorum: int) -> Standing:
    """Hear those of a request's reviews that are about one statement, oldest first."""
    result = Standing()
    for review in history:
        if shown(review) == statement:
            result = result.after(review, quorum)
    return result


def case_standing(history: Sequence[Review], statement: str, quorum: int) -> Standing:
    """The standing of a request's latest answer. One that says what reviewers last settled on needs no review."""
    if history and (before := shown(history[-1])) != statement:
        earlier = standing(history, before, quorum)
        if earlier.decision and held(earlier.decision) == statement:
            return earlier
    return standing(history, statement, quorum)
