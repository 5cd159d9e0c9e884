"""A plan's files in, a Plan out."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from covertrace.models.attributes.vocabulary import Vocabulary, load_vocabulary
from covertrace.models.clauses.document import Contents, read_document
from covertrace.models.clauses.folder import ClauseFolder, open_folder
from covertrace.models.clauses.mentions import names_a_service
from covertrace.models.documents.cache import remembered
from covertrace.models.documents.files import about, file_bytes
from covertrace.models.documents.options import names_option
from covertrace.models.documents.pages import OnPage
from covertrace.models.documents.versions import check_dates
from covertrace.models.text_files import decode_text
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.plans import Diagnostic, Document, Plan, Provision

FEWEST = {"benefit": 10, "exclusion": 5}
_SURELY_A_PLAN, _SHARE_IN_A_PLAN, _SURE_TOPIC = 10, 0.4, 0.97
WHOLE_PLAN = 50  # With fewer provisions, a document may be a rider or a summary.


def read_plan(
    path: Path,
    *,
    plan_id: str | None = None,
    pages: str | None = None,
    option: str | None = None,
    riders: Sequence[Path] = (),
    overrides: Path | None = None,
    effective_from: date | None = None,
    effective_to: date | None = None,
    on_page: OnPage | None = None,
    reader: ClauseFolder | None = None,
) -> Plan:
    """Read a plan and its riders. `pages` and `overrides` apply to the plan's own file.

    `reader` is the clause model, by default the one in use.
    """
    check_dates(effective_from, effective_to)
    path = Path(path)
    vocabulary, reader = load_vocabulary(), reader or open_folder()
    read = [_read(path, vocabulary, reader, pages, option, _corrections(overrides), on_page)]
    read += [_read(Path(rider), vocabulary, reader, None, option, "", on_page, is_rider=True) for rider in riders]
    provisions = tuple(each for index, (_, contents) in enumerate(read) for each in _numbered(contents, index))
    options = tuple(dict.fromkeys(name for _, contents in read for name in contents.options))
    chosen = _chosen(option, options)
    return Plan(
        plan_id=plan_id or path.stem,
        version=digest(provisions, [document.sha256 for document, _ in read], chosen, effective_from, effective_to),
        title=read[0][1].title or path.stem,
        provisions=provisions,
        documents=tuple(document for document, _ in read),
        options=options,
        option=chosen,
        effective_from=effective_from,
        effective_to=effective_to,
        diagnostics=(*_diagnostics(read), *(() if pages else _missing(provisions))),
        read_by=reader.version(vocabulary),
        unread=tuple(note for _, contents in read for note in contents.unread),
    )


def _corrections(path: Path | None) -> str:
    if path is None:
        return ""
    with about(path):
        return decode_text(file_bytes(Path(path)))


def _read(
    path: Path,
    vocabulary: Vocabulary,
    reader: ClauseFolder,
    pages: str | None,
    option: str | None,
    corrections: str,
    on_page: OnPage | None,
    is_rider: bool = False,
) -> tuple[Document, Contents]:
    def read() -> Contents:
        from covertrace.models.clauses.model import load_model

        contents = read_document(path.name, data, load_model(vocabulary, reader), pages, option, corrections, on_page)
        if not _is_health_plan(contents, vocabulary, is_vouched_for=is_rider or bool(corrections)):
            raise InputError(
                "no benefits or exclusions for health services were found; "
                "if it is a health plan, mark them with --overrides"
            )
        return contents

    with about(path):
        data = file_bytes(path)
        sha256 = hashlib.sha256(data).hexdigest()
        key = sha256, path.suffix, pages, option, corrections, is_rider, reader.version(vocabulary)
        contents = remembered(key, Contents, read)
    return Document(name=path.name, sha256=sha256, pages=contents.pages), contents


def _is_health_plan(contents: Contents, vocabulary: Vocabulary, is_vouched_for: bool) -> bool:
    """Whether it has many benefits and exclusions that name a service or a code, or else a fair share of its few do.

    Those of a plan's rider, or of a file that the user has marked, need name none.
    """
    working = [each for each in contents.provisions if each.kind in ("benefit", "exclusion", "prior_auth")]
    if is_vouched_for:
        return bool(working)
    naming = (each for each in working if _is_about_care(each, vocabulary))
    count = len(list(islice(naming, _SURELY_A_PLAN)))
    return count == _SURELY_A_PLAN or count > len(working) * _SHARE_IN_A_PLAN


def _is_about_care(provision: Provision, vocabulary: Vocabulary) -> bool:
    is_surely = any(topic.chance >= _SURE_TOPIC for clause in provision.clauses for topic in clause.topics)
    return is_surely or names_a_service(" ".join((*provision.heading[-1:], provision.text)), vocabulary)


def _numbered(contents: Contents, document: int) -> list[Provision]:
    if not document:
        return contents.provisions
    return [replace(each, id=f"r{document}-{each.id}", document=document) for each in contents.provisions]


def _chosen(option: str | None, options: tuple[str, ...]) -> str | None:
    if option is None:
        return None
    for name in options:
        if names_option(option, name):
            return name
    found = f"its options are {', '.join(options)}" if options else "it describes only one"
    raise InputError(f"the plan has no option {option!r}: {found}")


def _diagnostics(read: list[tuple[Document, Contents]]) -> Iterator[Diagnostic]:
    for index, (document, contents) in enumerate(read):
        for each in contents.diagnostics:
            yield replace(each, message=f"{document.name}: {each.message}") if index else each


def _missing(provisions: Sequence[Provision]) -> Iterator[Diagnostic]:
    """A kind is missing, or a whole plan has so few general ones that their section was probably not recognized."""
    for kind, fewest in FEWEST.items():
        found = [each for each in provisions if each.kind == kind]
        general = sum(each.scope == "plan" and not each.within for each in found)
        if not found:
            message = f"The document seems to have no {kind}s. If it has, mark them with --overrides."
            yield Diagnostic(code=f"NO_{kind.upper()}S", message=message)
        elif general < fewest and len(provisions) >= WHOLE_PLAN:
            message = f"Few general {kind}s were found ({general}). If a section was missed, mark it with --overrides."
            yield Diagnostic(code=f"FEW_{kind.upper()}S", message=message)
