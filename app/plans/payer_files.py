"""The lists and policies that are given with a plan, as files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from covertrace.models.payer.apply.lookup import DatedVersion, IndexedDocument, PayerDocuments
from covertrace.schemas.answers import Role
from covertrace.schemas.payer import PayerDocument


class DocumentFile(NamedTuple):
    document_id: str
    path: Path
    document: PayerDocument


@dataclass(frozen=True)
class PayerFiles:
    auth_lists: Sequence[str | Path] = ()
    exclusion_lists: Sequence[str | Path] = ()
    policies: Sequence[str | Path] = ()

    def __bool__(self) -> bool:
        return bool(self.auth_lists or self.exclusion_lists or self.policies)

    def read(self) -> Iterator[DocumentFile]:
        """Each document, under its file's name. A second file of that name gets a number."""
        roles: dict[Role, Sequence[str | Path]] = {
            "auth_list": self.auth_lists,
            "exclusion_list": self.exclusion_lists,
            "policy": self.policies,
        }
        taken: set[str] = set()
        for role, path in dict.fromkeys((role, Path(file)) for role, files in roles.items() for file in files):
            from covertrace.models.payer.read.reader import read_payer_document

            names = (path.stem if number == 1 else f"{path.stem}-{number}" for number in count(1))
            taken.add(name := next(name for name in names if name not in taken))
            yield DocumentFile(name, path, read_payer_document(path, role))


def documents_from(documents: Sequence[DocumentFile]) -> PayerDocuments:
    """Documents that are in force from the dates that they state."""
    return PayerDocuments(
        [
            DatedVersion(IndexedDocument(each.document_id, each.document), each.document.stated_date)
            for each in documents
        ]
    )
