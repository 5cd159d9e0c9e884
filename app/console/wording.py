"""How the pages put things, and how they take what is typed."""

from datetime import UTC, date, datetime
from textwrap import shorten

from markupsafe import Markup

from covertrace.console import clock
from covertrace.console.arbitration import Status
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.schemas.answers import Citation, Finding
from covertrace.schemas.plans import Plan
from covertrace.schemas.requests import Request

MAX_SEARCH_WORDS = 8
_KEYBOARD = str.maketrans("‘’ʼ“”‐‑–—\xa0İ", "'''\"\"---- i")
STATUSES = {
    Status.open: "To review",
    Status.second: "Second look",
    Status.disputed: "Arbitration",
    Status.settled: "Settled",
}
ACTIONS = {
    "agree": "agreed",
    "correct": "corrected",
    "pass_on": "passed on",
    "answer": "answered",
    "withdraw": "withdrew a review",
}
BANDS = {"under50": "Under 50%", "under80": "Under 80%", "under95": "Under 95%", "from95": "95% or more"}
REASONS = {
    "plan_silent": "The plan is silent",
    "rules_conflict": "Rules conflict",
    "retriever_disagrees": "Rules and passages differ",
    "description_mismatch": "Description does not fit",
    "unknown_code": "Unknown code",
    "unknown_plan": "Unknown plan",
    "no_plan_version": "No plan for that date",
    "rules_not_ready": "Rules were not ready",
    "criteria_unmet": "Criteria are not met",
    "reviewer_escalated": "Set by a review",
}
_ABBREVIATIONS = {"BRCA", "COVID", "CPAP", "CT", "EMG", "HIV", "HPV", "MRI", "PET", "PSA", "STI", "TENS", "TMJ"}
KINDS = {"prior_auth": "Prior authorization"}
EFFECTS = {
    "cover": "Covers",
    "exclude": "Excludes",
    "require_auth": "Needs authorization",
    "waive_auth": "Waives authorization",
    "limit": "Limits",
    "escalate": "Escalates",
}


def words(name: str) -> str:
    """A name such as `cosmetic_services`, to be read."""
    text = " ".join(part.upper() if part.upper() in _ABBREVIATIONS else part for part in name.split("_"))
    return REASONS.get(name) or KINDS.get(name) or text[:1].upper() + text[1:]


def coded(request: Request) -> str:
    """A code with its modifiers, such as 27447-RT."""
    return "-".join((request.code, *request.modifiers))


def service(request: Request, vocabulary: Vocabulary) -> str:
    """The request's own description, or else the vocabulary's name for its code."""
    return request.description or words(vocabulary.profile(request.code).label)


def why(finding: Finding) -> str:
    """The reason for an escalation, or the rule that fired."""
    if finding.indication == "excluded" and finding.rule and finding.rule.endswith("_benefit"):
        return words(f"outside_the_{finding.rule}")  # The request fails a term of it, such as an age.
    return words(finding.reason or finding.rule or "")


def whole_percent(confidence: float) -> int:
    """Rounded down, so that no answer looks surer than it is."""
    return int(round(confidence * 100, 6))


def sureness(confidence: float | None) -> str:
    return "–" if confidence is None else f"{whole_percent(confidence)}%"


def for_a_letter(plan: Plan, cited: Citation) -> str:
    """A quotation with all that a reader needs to find it in their own copy of the plan."""
    source = plan.title or plan.plan_id
    if 0 < cited.document < len(plan.documents):
        source += f", {plan.documents[cited.document].name}"
    dated = f", effective {day(plan.effective_from)}" if plan.effective_from else ""
    pages = f"pages {cited.page}–{cited.last_page}" if cited.last_page > cited.page else f"page {cited.page}"
    place = f"page {cited.printed_page} (file {pages})" if cited.printed_page else pages
    edition = f"{source} (version {plan.version[:8]}{dated})"
    parts = (
        f"{cited.source.document_id} (version {cited.source.version[:8]})" if cited.source else edition,
        " › ".join(cited.heading),
        place,
    )
    quoted = f"{cited.lead_in} … {cited.text}" if cited.lead_in else cited.text
    return f"{', '.join(filter(None, parts))}: “{quoted}”"


def search_words(query: str) -> list[str]:
    return query.lower().split()[:MAX_SEARCH_WORDS]


def advice(message: str) -> str:
    """A warning from reading a plan, which names the command line's option, for someone in a browser."""
    return message.replace("with --overrides", "under Provisions")


def without_heading(cited: Citation) -> str:
    """A quotation, less the heading or bullet that it opens with."""
    rest = cited.text.removeprefix(f"{cited.heading[-1]} ") if cited.heading else cited.text
    return (rest if rest[:1].isupper() else cited.text).removeprefix("• ")


def around(text: str, focus: str, size: int = 130) -> str:
    """The opening of a quotation, or the part with the words that name the service if those come later."""
    at = text.find(focus)
    start = text.rfind(" ", 0, at - size // 6) + 1 if at + len(focus) > size // 2 and at > size // 6 else 0
    return "… " * bool(start) + shorten(text[start : start + 2 * size], size, placeholder=" …")


def folded(text: str) -> str:
    """Text as it is searched: with no capitals, and with the quotes and dashes of a keyboard. Offsets still hold."""
    return text.translate(_KEYBOARD).lower()


def holds_words(query: str, *texts: str) -> bool:
    text = folded(" ".join(texts))
    return all(word in text for word in search_words(folded(query)))


def when(time: datetime) -> Markup:
    """A time in UTC, which the page's script turns into the reader's own."""
    time = time.astimezone(UTC)
    return Markup('<time datetime="{:%Y-%m-%dT%H:%M:%SZ}">{:%Y-%m-%d %H:%M:%S} UTC</time>').format(time, time)


def day(value: date) -> str:
    return f"{value.day} {value:%b %Y}"


def left(due_at: int) -> str:
    """The time to a deadline, or past it."""
    minutes = (due_at - clock.now()) // clock.MINUTE
    size = abs(minutes)
    amount = f"{size} min" if size < 60 else f"{size // 60} h" if size < 72 * 60 else f"{round(size / (24 * 60))} days"
    return f"{amount} late" if minutes < 0 else f"in {amount}"


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
