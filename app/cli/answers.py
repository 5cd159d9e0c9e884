"""Answers as a table that a reviewer can read at a glance, or as JSON lines or CSV."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from textwrap import shorten
from typing import TYPE_CHECKING

from covertrace.cli.output import Columns, Format, Row, print_csv, print_records, progress, say
from covertrace.results import columns
from covertrace.schemas.answers import Answer, answer_row

if TYPE_CHECKING:
    from rich.text import Text

_COLOURS = {"covered": "green", "excluded": "red", "conditional": "yellow", "escalated": "magenta"}
_CELL = 240
_AUTH_NOTES = {"yes": "prior auth", "maybe": "prior auth?"}
_LIMIT_NOTES = {"exceeds": "over limit", "may_exceed": "over limit?"}


def print_answers(answers: Iterable[Answer], form: Format) -> None:
    """Print the answers, then count them by indication on standard error."""
    counts: Counter[str] = Counter()
    answers = _counting(answers, counts)
    if form is Format.jsonl:
        print_records(map(answer_row, answers), form, {})
    elif form is Format.csv:
        print_csv([*columns.OF_THE_REQUEST, *columns.OF_THE_FINDING, "plan_id"], map(_cells, answers))
    else:
        with progress() as bars:
            rows = [{"answer": answer} for answer in bars.track(answers, description="Answering")]
        print_records(rows, form, _TABLE)
    _say_counts(counts)


def counted(answers: Iterable[Answer]) -> Iterator[Answer]:
    """Pass the answers on, then count them by indication on standard error."""
    yield from _counting(answers, counts := Counter[str]())
    _say_counts(counts)


def _counting(answers: Iterable[Answer], counts: Counter[str]) -> Iterator[Answer]:
    for answer in answers:
        counts[answer.finding.indication] += 1
        yield answer


def _say_counts(counts: Counter[str]) -> None:
    parts = ", ".join(f"{counts[indication]} {indication}" for indication in _COLOURS)
    say(f"{counts.total()} answered: {parts}. These support a reviewer; they decide no claim.")


def _cells(answer: Answer) -> list[str]:
    asked = [column(answer) for column in columns.OF_THE_REQUEST.values()]
    return [*asked, *columns.cells_of(answer.finding), answer.request.plan_id]


def _lines(*lines: tuple[str | None, str]) -> "Text":
    """Some texts, each in its style, leaving out those that are empty."""
    from rich.text import Text

    return Text("\n").join(Text(text, style) for text, style in lines if text)


def _service(answer: Answer) -> "Text":
    request = answer.request
    code = "-".join([request.code, *request.modifiers])
    return _lines((code, "bold"), (shorten(request.description or "", 60, placeholder="…"), "dim"))


def _indication(answer: Answer) -> "Text":
    finding = answer.finding
    return _lines(
        (finding.indication, f"bold {_COLOURS[finding.indication]}"),
        (None if finding.confidence is None else f"{finding.confidence:.0%} sure", "dim"),
        (_AUTH_NOTES.get(columns.authorization(finding)), ""),
        (_LIMIT_NOTES.get(finding.limit_status or ""), "bold"),
    )


def _why(answer: Answer) -> "Text":
    finding = answer.finding
    details = {"Limit": finding.limits, "Criteria": finding.criteria, "Cost": finding.cost}
    details["Plan"] = finding.citations[1:] if finding.policy == "document_excludes" else ()
    details["Authorization"] = tuple(each for each in [finding.prior_auth_citation] if each and each.source)
    return _lines(
        (finding.summary, ""),
        *((question, "") for question in columns.questions(finding)),
        (finding.out_of_network and f"Out of network: {finding.out_of_network}", ""),
        *(
            (f"{name}: “{shorten(first.text, _CELL // 2, placeholder=' …')}” {columns.page_of(first)}", "")
            for name, citations in details.items()
            for first in citations[:1]
        ),
        (", ".join(filter(None, (finding.rule, finding.policy))), "dim"),
    )


def _quotation(answer: Answer) -> "Text":
    from rich.text import Text

    if not answer.finding.citations:
        return Text()
    first = answer.finding.citations[0]
    place = " › ".join([columns.page_of(first), *first.heading[-2:]])
    if answer.finding.indication == "escalated" and not first.source:
        return Text(f"Nearest: {place}", "dim")
    quotation = Text(f"“{_excerpt(first.text, first.focus)}”\n")
    quotation.highlight_words([first.focus] if first.focus else [], "bold")
    return quotation.append(place, "dim")


def _excerpt(text: str, focus: str) -> str:
    """As much of a quotation as a cell holds, starting late enough to show the words that name the service."""
    at = text.find(focus)
    if at + len(focus) > _CELL and len(text) > _CELL:
        text = "… " + text[text.rfind(" ", 0, max(0, min(at - _CELL // 4, len(text) - _CELL))) + 1 :]
    return shorten(text, _CELL + _CELL // 10, placeholder=" …")


def _of_row(column: Callable[[Answer], "str | Text"]) -> Callable[[Row], "str | Text"]:
    return lambda row: column(row["answer"])


_SHOWN = {"Service": _service, "Indication": _indication, "Why": _why, "The plan says": _quotation}
_TABLE: Columns = {name: _of_row(column) for name, column in _SHOWN.items()}
