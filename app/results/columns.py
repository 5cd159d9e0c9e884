"""An answer as the cells of a table."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import zip_longest

from covertrace.models.by_identity import ByIdentity
from covertrace.schemas.answers import Answer, Citation, Finding, Limit

Columns = Mapping[str, Callable[[Answer], str]]

_AUTHORIZATION = {True: "yes", False: "no", None: ""}


def authorization(finding: Finding) -> str:
    """Yes, no or maybe; or nothing where the plan does not say."""
    return "maybe" if finding.prior_auth_tentative else _AUTHORIZATION[finding.prior_auth]


def source_of(citation: Citation) -> str:
    """The rider, list or policy that a quotation is from. It is empty for the plan's own file."""
    if citation.source:
        return citation.source.document_id
    return f"rider {citation.document}" if citation.document else ""


def page_of(citation: Citation) -> str:
    """The file, unless it is the plan's own; its page; and, where it differs, the number printed on that."""
    printed = citation.printed_page
    source = f"{name}, " if (name := source_of(citation)) else ""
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


def _deciding(field: str) -> Callable[[Finding], str]:
    return lambda finding: str(getattr(finding.citations[0], field)) if finding.citations else ""


OF_THE_REQUEST: Columns = {
    "request_id": lambda answer: answer.request.request_id,
    "claim_line": lambda answer: answer.request.claim_line or "",
    "code": lambda answer: answer.request.code,
    "modifiers": lambda answer: " ".join(answer.request.modifiers),
    "description": lambda answer: answer.request.description or "",
}
OF_THE_FINDING: Mapping[str, Callable[[Finding], str]] = {
    "indication": lambda finding: finding.indication,
    "reason": lambda finding: finding.reason or "",
    "prior_auth": lambda finding: authorization(finding),
    "rule": lambda finding: finding.rule or "",
    "summary": lambda finding: finding.summary,
    "questions": lambda finding: " ".join(finding.questions),
    "quotation": _deciding("text"),
    "page": _deciding("page"),
    "printed_page": _deciding("printed_page"),
    "confidence": lambda finding: "" if finding.confidence is None else f"{finding.confidence:.2f}",
    "question_facts": lambda finding: " ".join(finding.question_facts),
    "prior_auth_quotation": lambda finding: _quotations([finding.prior_auth_citation]),
    "limits": lambda finding: _quotations(finding.limits),
    "limit_amounts": lambda finding: "; ".join(map(amount, finding.limit_amounts)),
    "limit_status": lambda finding: finding.limit_status or "",
    "criteria": lambda finding: _quotations(finding.criteria),
    "cost": lambda finding: _quotations(finding.cost),
    "out_of_network": lambda finding: finding.out_of_network or "",
    "policy": lambda finding: finding.policy or "",
    "signed_off": lambda finding: f"{one.by}, {one.at:%Y-%m-%d}" if (one := finding.signed_off) else "",
    "quoted_from": lambda finding: source_of(finding.citations[0]) if finding.citations else "",
}


def cells_of(finding: Finding) -> tuple[str, ...]:
    """A finding's cells, in the order of OF_THE_FINDING. Most lines repeat a finding, so they are kept."""
    return _cells_of(ByIdentity(finding))


@lru_cache(maxsize=4096)
def _cells_of(given: ByIdentity[Finding]) -> tuple[str, ...]:
    return tuple(column(given.value) for column in OF_THE_FINDING.values())
