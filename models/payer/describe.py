"""A list's or policy's contents in a reviewer's words."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from covertrace.models.attributes.codes import in_range
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.payer.apply.lookup import PayerDocuments
from covertrace.models.rules.review.services import service_of
from covertrace.schemas.answers import Check, PayerSource, Role
from covertrace.schemas.payer import CodeStatus, Criterion, Listing

ROLES: dict[Role, str] = {
    "auth_list": "authorization list",
    "exclusion_list": "exclusion list",
    "policy": "medical policy",
}
STATUSES: dict[CodeStatus, str] = {
    "needs_authorization": "needs authorization",
    "needs_no_authorization": "needs no authorization",
    "not_covered": "not covered",
    "has_criteria": "has criteria",
}


def joining(line: Criterion | Check) -> str:
    """How many of the lines under one must be met."""
    return f"at least {line.at_least} of" if line.at_least > 1 else (line.joins or "").replace("_", " ")


def codes_of(listing: Listing) -> list[str]:
    return [span.first if span.first == span.last else f"{span.first}-{span.last}" for span in listing.codes]


def qualifiers_of(listing: Listing) -> list[str]:
    """All that narrows a row."""
    dates = (("From", listing.effective_from), ("Until", listing.effective_to))
    return [
        *(f"{'Only if' if each.requirement else 'Subject to'}: {each.excerpt.text}" for each in listing.only_if),
        *(f"Unless: {each.excerpt.text}" for each in listing.unless),
        *(f"{word} {day}" for word, day in dates if day),
    ]


class ListedCodes(NamedTuple):
    """The codes of one service to which a document gives one status."""

    source: PayerSource
    status: CodeStatus
    codes: tuple[str, ...]

    @property
    def words(self) -> str:
        more = f" and {len(self.codes) - 3} more" if len(self.codes) > 3 else ""
        return f"{self.source.document_id}: {STATUSES[self.status]} ({', '.join(self.codes[:3])}{more})"


def listed_by_service(documents: PayerDocuments, vocabulary: Vocabulary) -> Mapping[str, Sequence[ListedCodes]]:
    """What the documents in force today say of each row of the grid, by its service's id."""
    return _listed_by_service(documents, vocabulary, date.today())


@lru_cache(16)
def _listed_by_service(
    documents: PayerDocuments, vocabulary: Vocabulary, day: date
) -> Mapping[str, Sequence[ListedCodes]]:
    """A range reaches the services of the vocabulary's sample codes that lie in it."""
    found: dict[tuple[str, PayerSource, CodeStatus], set[str]] = defaultdict(set)
    samples = vocabulary.sample_codes() if documents.dated else ()
    for indexed in documents.in_force(day):
        for listing in indexed.document.listings:
            for span, words in zip(listing.codes, codes_of(listing), strict=True):
                inside = () if span.first == span.last else (c for c in samples if in_range(c, span.first, span.last))
                for code in (span.first, *inside):
                    found[service_of(vocabulary.profile(code), vocabulary).id, indexed.source, listing.status].add(
                        words
                    )
    by_service: dict[str, list[ListedCodes]] = {}
    for (service, source, status), codes in found.items():
        by_service.setdefault(service, []).append(ListedCodes(source, status, tuple(sorted(codes))))
    return by_service
