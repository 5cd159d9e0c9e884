"""The lists and policies that serve one plan, looked up by code and day."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import groupby
from os.path import commonprefix
from typing import NamedTuple

from covertrace.models.attributes.codes import in_range
from covertrace.models.documents.versions import version_on
from covertrace.schemas.answers import Citation, PayerSource
from covertrace.schemas.base import digest
from covertrace.schemas.payer import Excerpt, Listing, PayerDocument, Section
from covertrace.schemas.plans import Kind

_REMEMBERED = 1 << 14


class IndexedDocument:
    """One version of a document, with its rows by code. Every plan that it serves can share it."""

    def __init__(self, document_id: str, document: PayerDocument) -> None:
        self.document = document
        self.source = PayerSource(document_id=document_id, version=document.version, role=document.role)
        self._singles: dict[str, list[Listing]] = defaultdict(list)
        # A range is filed under what its two ends start with, so that a code is compared with few of them.
        self._ranges: dict[str, list[tuple[str, str, Listing]]] = defaultdict(list)
        for listing in document.listings:
            for span in listing.codes:
                if span.first == span.last:
                    self._singles[span.first].append(listing)
                else:
                    stem = commonprefix([span.first, span.last])  # noqa: RUF071  (They are codes, not paths.)
                    self._ranges[stem].append((span.first, span.last, listing))

    def listings(self, code: str) -> list[Listing]:
        """The rows that name a code; failing any, those whose ranges hold it."""
        near = (ranged for length in range(len(code)) for ranged in self._ranges.get(code[:length], ()))
        return self._singles.get(code) or [each for first, last, each in near if in_range(code, first, last)]

    def cite(self, excerpt: Excerpt, kind: Kind, *, focus: str = "", lead_in: str = "") -> Citation:
        return Citation(
            text=excerpt.text,
            page=excerpt.boxes[0].page,
            last_page=excerpt.boxes[-1].page,
            heading=excerpt.heading,
            kind=kind,
            provision_id="",
            boxes=tuple(box for box in excerpt.boxes if box.right),
            focus=focus if focus in excerpt.text else "",
            lead_in=lead_in,
            source=self.source,
        )


class DatedVersion(NamedTuple):
    """A version, and the days on which it is in force."""

    indexed: IndexedDocument
    effective_from: date | None = None
    effective_to: date | None = None


class MatchedRow(NamedTuple):
    """A row that lists a code."""

    indexed: IndexedDocument
    listing: Listing

    @property
    def section(self) -> Section:
        return self.indexed.document.sections[self.listing.section]

    def cite(self, code: str) -> Citation:
        kinds: dict[str, Kind] = {"not_covered": "exclusion", "has_criteria": "other"}
        kind = kinds.get(self.listing.status, "prior_auth")
        return self.indexed.cite(self.listing.excerpt, kind, focus=code, lead_in=self.section.lead_in)


def documents_version(dated: list[tuple[PayerSource, date | None, date | None]]) -> str:
    """A digest of some documents' versions, each with its first and last day. It is empty if there are none."""
    return digest(dated) if dated else ""


class PayerDocuments:
    """The lists and policies of one plan. Of a document's versions in force on a day, the last to start answers."""

    def __init__(self, dated: Sequence[DatedVersion] = ()) -> None:
        self.dated = tuple(dated)
        self.version = documents_version([(each.indexed.source, *each[1:]) for each in dated])
        self._versions = [list(group) for _, group in groupby(sorted(dated, key=_id), _id)]
        self._listing = lru_cache(_REMEMBERED)(self._documents_listing)

    def lists(self, code: str) -> bool:
        """Whether any version of any document lists a code."""
        return bool(self.dated and self._listing(code))

    def matches(self, code: str, day: date) -> Iterator[MatchedRow]:
        """The rows that are in force for a code."""
        for versions in self._listing(code):
            if dated := version_on(versions, day):
                yield from (
                    MatchedRow(dated.indexed, each) for each in dated.indexed.listings(code) if version_on([each], day)
                )

    def in_force(self, day: date) -> list[IndexedDocument]:
        return [dated.indexed for versions in self._versions if (dated := version_on(versions, day))]

    def out_of_force(self, code: str, day: date) -> list[IndexedDocument]:
        """The documents that list a code, but have no version for the day."""
        return [versions[-1].indexed for versions in self._listing(code) if not version_on(versions, day)]

    def _documents_listing(self, code: str) -> list[list[DatedVersion]]:
        return [versions for versions in self._versions if any(each.indexed.listings(code) for each in versions)]


def _id(dated: DatedVersion) -> str:
    return dated.indexed.source.document_id


NO_DOCUMENTS = PayerDocuments()
