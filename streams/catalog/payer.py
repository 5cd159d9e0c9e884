"""The payers' lists and policies: which versions exist, which plans each serves, and their contents on demand."""

from datetime import UTC, date, datetime
from pathlib import Path
from weakref import WeakValueDictionary

from covertrace.models.documents.versions import check_dates
from covertrace.models.payer.apply.lookup import (
    NO_DOCUMENTS,
    DatedVersion,
    IndexedDocument,
    PayerDocuments,
    documents_version,
)
from covertrace.schemas import codec
from covertrace.schemas.answers import PayerSource
from covertrace.schemas.base import InputError
from covertrace.schemas.payer import PayerDocument, PayerVersion
from covertrace.streams.catalog import blobs
from covertrace.streams.kafka.connection import Connection
from covertrace.streams.memo import Memo
from covertrace.streams.validation import check_id

Key = tuple[str, str]


class PayerCatalog:
    """A version is in memory once, however many plans it serves."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._entries: dict[Key, PayerVersion] = {}
        self._serving: dict[str, tuple[PayerVersion, ...]] = {}
        self._indexed: WeakValueDictionary[Key, IndexedDocument] = WeakValueDictionary()
        self._by_plan: Memo[tuple[tuple[PayerVersion, ...], PayerDocuments]] = Memo(connection.settings.plans_in_memory)

    def apply(self, entries: list[PayerVersion]) -> None:
        """Take in records of the topic. Each table is replaced whole, so that readers need no lock."""
        if entries:
            self._entries = self._entries | {(each.document_id, each.version): each for each in entries}
            serving: dict[str, list[PayerVersion]] = {}
            for entry in self.versions():
                for plan_id in entry.plan_ids:
                    serving.setdefault(plan_id, []).append(entry)
            self._serving = {plan_id: tuple(some) for plan_id, some in serving.items()}

    def versions(self, document_id: str | None = None) -> list[PayerVersion]:
        """The versions of one document or of all, oldest first."""
        entries = (each for each in self._entries.values() if document_id in (None, each.document_id))
        return sorted(entries, key=lambda each: each.added_at)

    def entry(self, document_id: str, version: str) -> PayerVersion | None:
        return self._entries.get((document_id, version))

    def version_serving(self, plan_id: str) -> str:
        """The `documents` version that a plan's answers would have now. Nothing is fetched."""
        return documents_version(
            [
                (
                    PayerSource(document_id=each.document_id, version=each.version, role=each.role),
                    each.effective_from,
                    each.effective_to,
                )
                for each in self._serving.get(plan_id, ())
            ]
        )

    def serving_in_memory(self, plan_id: str) -> PayerDocuments | None:
        """What serves a plan, if nothing must be fetched for it."""
        if (serving := self._serving.get(plan_id)) is None:
            return NO_DOCUMENTS
        kept = self._by_plan.get(plan_id)
        return kept[1] if kept and (kept[0] is serving or kept[0] == serving) else None

    def serving(self, plan_id: str) -> PayerDocuments:
        """What serves a plan."""
        if (documents := self.serving_in_memory(plan_id)) is None:
            serving = self._serving.get(plan_id, ())
            documents = PayerDocuments(
                [DatedVersion(self.indexed(each), each.effective_from, each.effective_to) for each in serving]
            )
            self._by_plan.put(plan_id, (serving, documents))
        return documents

    def indexed(self, entry: PayerVersion) -> IndexedDocument:
        """A version's content, from memory, the disk or the broker."""
        key = entry.document_id, entry.version
        if (indexed := self._indexed.get(key)) is None:
            content = codec.decode(blobs.fetch(self._connection, entry.content).read_bytes(), PayerDocument)
            indexed = self._indexed[key] = IndexedDocument(entry.document_id, content)
        return indexed

    def source(self, entry: PayerVersion) -> Path:
        """A local copy of a version's file."""
        return blobs.fetch(self._connection, entry.source)

    def manifest(
        self,
        document_id: str,
        document: PayerDocument,
        data: bytes,
        plan_ids: tuple[str, ...],
        first: date | None,
        last: date | None,
    ) -> PayerVersion:
        """Store a document and its file, and give the manifest that would publish it.

        A known version keeps its plans, and the dates that are not given. A new one that names no plans serves those of
        the earlier versions, and starts on the date that it states unless another is given.
        """
        check_id("a document's id", document_id)
        earlier = self.versions(document_id)
        if earlier and earlier[0].role != document.role:
            raise InputError(f"{document_id!r} is already another kind of document: give this one an id of its own")
        known = self.entry(document_id, document.version)
        first = first or (known.effective_from if known else document.stated_date)
        last = last or (known.effective_to if known else None)
        check_dates(first, last)
        inherited = () if plan_ids else (plan_id for each in earlier for plan_id in each.plan_ids)
        served = tuple(sorted({*plan_ids, *(known.plan_ids if known and known.plan_ids else inherited)}))
        if not served:
            raise InputError(f"name the plans that {document_id!r} serves")
        for plan_id in served:
            check_id("a plan's id", plan_id)
        return PayerVersion(
            document_id=document_id,
            version=document.version,
            role=document.role,
            file=document.file,
            listings=len(document.listings),
            plan_ids=served,
            added_at=known.added_at if known and known.plan_ids else datetime.now(UTC),
            content=known.content if known else blobs.store(self._connection, codec.encode(document)),
            source=known.source if known else blobs.store(self._connection, data),
            effective_from=first,
            effective_to=last,
        )
