"""Making each kind of review, and applying a case's reviews to its request and its answer."""

from collections.abc import Iterable, Mapping, Sequence
from uuid import uuid4

from msgspec.structs import replace

from covertrace.console import clock
from covertrace.console.arbitration import deciding, held, in_force, line_of, of_line, provision_of, shown, stated
from covertrace.models.claims.facts import check_facts
from covertrace.schemas.answers import Answer, Citation, Finding, Indication, answer
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.requests import Request
from covertrace.schemas.reviews import Action, Reply, Review

MAX_NOTE = 4_000
CRITERIA_FACT = "criteria_met"
CRITERIA_QUESTION = "Are the plan's criteria met?"


def _review(given: Answer, reviewer: str, action: Action, note: str) -> Review:
    if len(note) > MAX_NOTE:
        raise InputError(f"A note can be {MAX_NOTE:,} characters long, and this one has {len(note):,}.")
    request = given.request
    return Review(
        review_id=uuid4().hex,
        answer_id=given.answer_id,
        request_id=request.request_id,
        plan_id=request.plan_id,
        sender=request.sender,
        line=line_of(request),
        had_facts=bool(request.facts),
        plan_version=given.versions.plan,
        code=request.code,
        description=request.description,
        reviewer=reviewer,
        reviewed_at=clock.moment(clock.now()),
        action=action,
        widened=False,
        note=note.strip(),
        shown_indication=given.finding.indication,
        shown_provision_id=provision_of(deciding(given.finding)),
    )


def agree(given: Answer, reviewer: str, note: str = "") -> Review:
    finding, review = given.finding, _review(given, reviewer, "agree", note)
    return replace(review, indication=finding.indication, citation=deciding(finding), reason=finding.reason)


def pass_on(given: Answer, reviewer: str, note: str = "") -> Review:
    return _review(given, reviewer, "pass_on", note)


def correct(
    given: Answer,
    reviewer: str,
    indication: Indication | None,
    citation: Citation | None,
    note: str = "",
    *,
    widened: bool = False,
) -> Review:
    if indication is None:
        raise InputError("Choose the right indication.")
    if indication == "escalated":
        citation = None
    elif citation is None:
        raise InputError("Choose the provision that governs this service.")
    review = _review(given, reviewer, "correct", note)
    review = replace(review, indication=indication, citation=citation, widened=widened)
    if held(review) == shown(review):
        raise InputError("That is what the answer already says. Agree with it instead.")
    return review


def checklist(given: Answer) -> dict[str, str]:
    """The questions that a reviewer can answer, by the name of the fact that does so."""
    finding = given.finding
    asked = dict(zip(finding.question_facts, finding.questions, strict=False))
    if finding.criteria:
        asked.setdefault(CRITERIA_FACT, CRITERIA_QUESTION)
    return {fact: question for fact, question in asked.items() if fact and fact not in given.request.facts}


def reply(given: Answer, reviewer: str, facts: Mapping[str, bool], note: str = "") -> Review:
    asked = checklist(given)
    if not facts or not facts.keys() <= asked.keys():
        raise InputError("Choose Yes or No for at least one of this answer's questions.")
    check_facts(facts)  # If the stream refused them later, every reply after this one would wait.
    replies = tuple(Reply(fact=fact, question=asked[fact], value=value) for fact, value in facts.items())
    return replace(_review(given, reviewer, "answer", note), replies=replies)


def withdraw(given: Answer, reviewer: str, review: Review) -> Review:
    return replace(_review(given, reviewer, "withdraw", ""), withdraws=review.review_id)


def facts_wanted(request: Request, reviews: Iterable[Review]) -> dict[str, bool]:
    """The facts that a request should have: its own, and reviewers' replies, less those that were withdrawn."""

    def facts(some: Sequence[Review]) -> list[tuple[str, bool]]:
        return [(reply.fact, reply.value) for review in some for reply in review.replies]

    ours = of_line(reviews, line_of(request))
    replied = facts(ours)
    return dict(facts(in_force(ours))) | dict(pair for pair in request.facts.items() if pair not in replied)


def as_settled(given: Answer, decision: Review | None) -> Answer:
    """An answer as reviewers left it. Once corrected it keeps nothing of the reasoning that they set aside."""
    if decision is None or decision.indication is None or held(decision) == stated(given):
        return given
    finding = Finding(
        indication=decision.indication,
        summary=f"A reviewer corrected this answer, which was {given.finding.indication}.",
        reason="reviewer_escalated" if decision.indication == "escalated" else None,
        citations=(decision.citation,) if decision.citation else (),
        prior_auth=given.finding.prior_auth,
        prior_auth_tentative=given.finding.prior_auth_tentative,
        prior_auth_citation=given.finding.prior_auth_citation,
    )
    corrected = answer(given.request, given.versions, finding, max(given.answered_at, decision.reviewed_at))
    return replace(corrected, answer_id=digest(given.answer_id, decision.review_id))
