"""An answer as the cells of a table."""

from collections.abc import Callable, Iterable, Mapping
from itertools import zip_longest

from covertrace.schemas.answers import Answer, Citation, Finding, Limit

Columns = Mapping[str, Callable[[Answer], str]]

_AUTHORIZATION = {True: "yes", False: "no", None: ""}


def authorization(finding: Finding) -> str:
    """Yes, no or maybe; or nothing where the plan does not say."""
    return "maybe" if finding.prior_auth_tentative else _AUTHORIZATION[finding.prior_auth]


def page_of(citation: Citation) -> str:
    """The file's page and, where it differs, the number printed on it."""
    printed = citation.printed_page
    source = f"{citation.source.document_id}, " if citation.source else ""
    return f"{source}p. {citation.page}" + (f" (printed {printed})" if printed not in ("", str(citation.page)) else "")


def questions(finding: Finding) -> list[str]:
    """Each question, with the fact that answers it."""
    pairs = zip_longest(finding.questions, finding.question_facts[: len(finding.questions)])
    return [f"{question} [{fact}=yes|no]" if fact else question for question, fact in pairs]


def amount(limit: Limit) -> str:
    """Such as "20 visits per year"."""
    number = f"{limit.number:,.2f}".removesuffix(".00")
    size = f"${number}" if limit.unit == "dollars" else f"{number} {limit.unit[:-1] if number == '1' else limit.unit}"
    return f"{size} per {limit.period}" if limit.period else size


def _quotations(citations: Iterable[Citation | None]) -> str:
    return "\n".join(f"“{citation.text}” {page_of(citation)}" for citation in citations if citation)


def _deciding(field: str) -> Callable[[Answer], str]:
    return lambda answer: str(getattr(answer.finding.citations[0], field)) if answer.finding.citations else ""


def _quoted_from(answer: Answer) -> str:
    """The list or policy that the deciding quotation is from, if it is not the plan's."""
    return next((first.source.document_id for first in answer.finding.citations[:1] if first.source), "")


OF_THE_REQUEST: Columns = {
    "request_id": lambda answer: answer.request.request_id,
    "claim_line": lambda answer: answer.request.claim_line or "",
    "code": lambda answer: answer.request.code,
    "modifiers": lambda answer: " ".join(answer.request.modifiers),
    "description": lambda answer: answer.request.description or "",
}
OF_THE_FINDING: Columns = {
    "indication": lambda answer: answer.finding.indication,
    "reason": lambda answer: answer.finding.reason or "",
    "prior_auth": lambda answer: authorization(answer.finding),
    "rule": lambda answer: answer.finding.rule or "",
    "summary": lambda answer: answer.finding.summary,
    "questions": lambda answer: " ".join(answer.finding.questions),
    "quotation": _deciding("text"),
    "page": _deciding("page"),
    "printed_page": _deciding("printed_page"),
    "confidence": lambda answer: "" if answer.finding.confidence is None else f"{answer.finding.confidence:.2f}",
    "question_facts": lambda answer: " ".join(answer.finding.question_facts),
    "prior_auth_quotation": lambda answer: _quotations([answer.finding.prior_auth_citation]),
    "limits": lambda answer: _quotations(answer.finding.limits),
    "limit_amounts": lambda answer: "; ".join(map(amount, answer.finding.limit_amounts)),
    "limit_status": lambda answer: answer.finding.limit_status or "",
    "criteria": lambda answer: _quotations(answer.finding.criteria),
    "cost": lambda answer: _quotations(answer.finding.cost),
    "out_of_network": lambda answer: answer.finding.out_of_network or "",
    "policy": lambda answer: answer.finding.policy or "",
    "plan_id": lambda answer: answer.request.plan_id,
    "signed_off": lambda answer: f"{one.by}, {one.at:%Y-%m-%d}" if (one := answer.finding.signed_off) else "",
    "quoted_from": _quoted_from,
}
