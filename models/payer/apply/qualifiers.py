"""Whether the rows that list a code hold for one request, and what to ask where that is not known."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from covertrace.models.payer.apply.checklist import settled
from covertrace.models.payer.apply.lookup import MatchedRow
from covertrace.models.payer.items import bare_words
from covertrace.models.rules.decide.subject import Truth, all_of
from covertrace.schemas.base import digest
from covertrace.schemas.payer import Criterion
from covertrace.schemas.requests import Request

_MOST_NAMES, _MOST_WORDS = 12, 60


class QualifiedRow(NamedTuple):
    """A row, whether it holds, and if that is open the next question, under the name of the fact that answers it."""

    match: MatchedRow
    holds: Truth
    question: dict[str, str]


def qualified_rows(matches: Sequence[MatchedRow], request: Request, *, is_unlisted: bool) -> list[QualifiedRow]:
    """A row that names one service holds only for it, if the code is unlisted or a policy is ruling the service out."""

    def is_named(match: MatchedRow) -> bool:
        is_narrow = is_unlisted or match.indexed.source.role == "policy"
        return bool(match.listing.name) and is_narrow and match.listing.status != "has_criteria"

    names = list(dict.fromkeys(match.listing.name for match in matches if is_named(match)))
    more = f"; or {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    fact = f"criterion_{digest(request.code, names)[:8]}" if names else ""
    naming = request.facts.get(fact), fact, f"Is the service one of these: “{'; '.join(names[:_MOST_NAMES])}”{more}?"
    found = []
    for match in matches:
        tests = [*([naming] if is_named(match) else ()), *_qualifiers(match, request)]
        holds = all_of(truth for truth, _, _ in tests)
        asked = [(name, question) for truth, name, question in tests if truth is None and holds is None]
        found.append(QualifiedRow(match, holds, dict(asked[:1])))
    return found


def _qualifiers(match: MatchedRow, request: Request) -> Iterator[tuple[Truth, str, str]]:
    for each in match.listing.only_if:
        asking = "Does this describe the request" if each.requirement else "Does the row still apply, given its remark"
        yield settled(each, request), each.fact, f"{asking}: {quoted(each)}?"
    for each in match.listing.unless:
        excepted = settled(each, request)
        yield None if excepted is None else not excepted, each.fact, f"Does this exception apply: {quoted(each)}?"


def quoted(criterion: Criterion) -> str:
    words = bare_words(criterion.excerpt.text).lstrip(" *†‡—–").split()
    return f"“{' '.join(words[:_MOST_WORDS])}{' …' if len(words) > _MOST_WORDS else ''}”"
