"""A case's status, worked out from its reviews. When two reviewers disagree, a third decides."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from covertrace.schemas.answers import Answer, Citation, Finding
from covertrace.schemas.base import digest
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Review


class Status(StrEnum):
    open = "open"
    second = "second"
    disputed = "disputed"
    settled = "settled"


def person(name: str) -> str:
    """A reviewer's name, the same however its capitals and spaces were typed."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def deciding(finding: Finding) -> Citation | None:
    """The citation that an answer rests on. Those of an escalation are only the nearest passages."""
    return finding.citations[0] if finding.citations and finding.indication != "escalated" else None


def provision_of(citation: Citation | None) -> str | None:
    return citation.provision_id if citation else None


def line_of(request: Request) -> str:
    """A digest of the service line that a request describes. Two requests with one id clash if theirs differ."""
    service = request.code, request.modifiers, request.description, request.units and float(request.units)
    setting = request.service_date, request.place_of_service, request.network
    return digest(*service, *setting, request.diagnoses, request.age, request.claim_line)


# A statement is a digest of what someone says of a code in a plan version: an indication and a provision. Two people
# agree when their statements are equal.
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
class Arbitration:
    """A third reviewer's `ruling` on the views of those who differed."""

    ruling: Review
    parties: tuple[Review, ...]

    @property
    def overruled(self) -> list[Review]:
        return [view for view in self.parties if held(view) != held(self.ruling)]


@dataclass(frozen=True)
class Hearing:
    """The reviews of one answer, and of any later answer that says what one of them showed or held.

    So a hearing goes on across the new answer that its own correction causes. `statements` holds all that was shown or
    held, the first answer's first. `views` holds each reviewer's last word, oldest first. `correction` is the review
    whose correction was accepted for every request for the code.
    """

    statements: tuple[str, ...] = ()
    status: Status = Status.open
    views: dict[str, Review] = field(default_factory=dict)
    arbitrations: tuple[Arbitration, ...] = ()
    correction: Review | None = None

    @property
    def decision(self) -> Review | None:
        """The review that settled the case, if one has."""
        return next(reversed(self.views.values())) if self.status is Status.settled else None

    def binds(self, reviewer: str) -> bool:
        """Whether a third reviewer has ruled on this one's view, which leaves them no further say."""
        return any(person(view.reviewer) == person(reviewer) for one in self.arbitrations for view in one.parties)

    def after(self, review: Review, quorum: int) -> "Hearing":
        """The hearing once this review is heard. A correction needs `quorum` reviewers; agreement needs one."""
        if self.binds(review.reviewer):
            return self
        if review.action == "pass_on":
            status = Status.second if self.status is Status.open else self.status
            return replace(self, statements=(*self.statements, shown(review)), status=status)
        name = person(review.reviewer)
        others = {other: view for other, view in self.views.items() if other != name}
        heard = replace(self, statements=(*self.statements, shown(review), held(review)), views=others | {name: review})
        if self.status is Status.disputed and name not in self.views:
            arbitrations = *self.arbitrations, Arbitration(review, tuple(others.values()))
            return replace(heard, views={name: review}, arbitrations=arbitrations)._settled(needed=1)
        if any(held(view) != held(review) for view in others.values()):
            return replace(heard, status=Status.disputed)
        if self.arbitrations and person(self.arbitrations[-1].ruling.reviewer) == name:
            arbitrations = *self.arbitrations[:-1], replace(self.arbitrations[-1], ruling=review)
            return replace(heard, arbitrations=arbitrations)._settled(needed=1)
        repeated = self.decision is not None and held(self.decision) == held(review)
        if repeated or review.action == "agree" or len(heard.views) >= quorum:
            return heard._settled(needed=quorum)
        return replace(heard, status=Status.second)

    def _settled(self, needed: int) -> "Hearing":
        """Settle on the latest review. It corrects the code if `needed` reviewers widened it."""
        *_, decision = self.views.values()
        widening = [view for view in self.views.values() if view.action == "correct" and view.widened]
        if decision in widening and len(widening) >= needed:
            return replace(self, status=Status.settled, correction=decision)
        # An earlier correction of the code lasts only if the decision says the same.
        upheld = self.correction is not None and held(self.correction) == held(decision)
        return replace(self, status=Status.settled, correction=self.correction if upheld else None)


def in_force(reviews: Sequence[Review]) -> list[Review]:
    """The reviews that have not been withdrawn."""
    withdrawn = {review.withdraws for review in reviews}
    return [review for review in reviews if review.action != "withdraw" and review.review_id not in withdrawn]


def of_line(reviews: Iterable[Review], line: str) -> list[Review]:
    """A case's reviews, without those of another service line that had its id. Reviews by 0.1.0 name no line."""
    return [review for review in reviews if review.line in (line, "")]


def hearings(reviews: Sequence[Review], quorum: int) -> list[Hearing]:
    """Group a case's reviews, given oldest first, into hearings. The hearing with the latest review is last."""
    found: list[tuple[str, Hearing]] = []
    for review in in_force(reviews):
        if review.action != "answer":
            ours = [pair for pair in found if pair[0] in (review.line, "") and shown(review) in pair[1].statements]
            if ours:
                found.remove(ours[-1])
            found.append((review.line, (ours[-1][1] if ours else Hearing()).after(review, quorum)))
    return [hearing for _, hearing in found]


def hearing_of(reviews: Iterable[Review], line: str, statement: str, quorum: int) -> Hearing:
    """Where a case stands, given its latest answer. An answer that no review showed or held starts afresh."""
    ours = [hearing for hearing in hearings(of_line(reviews, line), quorum) if statement in hearing.statements]
    return ours[-1] if ours else Hearing()
