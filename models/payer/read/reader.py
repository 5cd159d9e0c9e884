"""A list's or a policy's file in, a PayerDocument out."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path, PurePath

from msgspec.structs import replace

from covertrace.models.documents.blocks import Block, Source, blocks_of
from covertrace.models.documents.files import about, file_bytes
from covertrace.models.documents.layout import misprints, read_source
from covertrace.models.documents.structure.footnotes import Footnotes
from covertrace.models.payer.read import sheets
from covertrace.models.payer.read.assembly import doubting, of_list, of_policy, sections_of
from covertrace.models.payer.read.criteria import FoundStatement, statements
from covertrace.models.payer.read.dates import stated_date
from covertrace.models.payer.read.distant_notes import with_distant_notes
from covertrace.models.payer.read.entries import Entry, entries
from covertrace.models.payer.read.history import removed_codes
from covertrace.models.payer.read.listings import ListingReader
from covertrace.models.payer.read.outline import InContext, outline
from covertrace.models.payer.read.wording import Ruling, product_lines, ruling_of
from covertrace.models.text_files import decode_text
from covertrace.schemas.answers import Role
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.payer import PayerDocument
from covertrace.schemas.plans import Document

WORKBOOKS, DELIMITED = (".xlsx", ".xlsm", ".xls", ".ods"), (".csv", ".tsv")
SUFFIXES = (".pdf", *WORKBOOKS, *DELIMITED, ".docx", ".html", ".htm", ".md", ".txt")
_ITS_CODES = re.compile(r"\bthese codes\b|\b(?:listed|referenced) (?:in this|below)", re.I)
_OPENING_PARTS = 40


def read_payer_document(path: Path, role: Role) -> PayerDocument:
    """Read a list or a policy. A file that lists no code raises InputError."""
    with about(path):
        data = file_bytes(path)
        source = _source(path.name, data)
        opening = [block for block in blocks_of(source.flow[:_OPENING_PARTS]) if block.page == 1]
        legends = Footnotes.take_from(replace(source))
        parts = outline(source, is_policy=role == "policy")
        found = entries(parts, source)
        stated = statements(parts) if role == "policy" else []
        usual = _usual(role, stated, parts)
        found = found if role == "policy" else with_distant_notes(found, parts, usual)
        reader = ListingReader(role, usual, legends.explain, _own_titles(found))
        sections = sections_of(found)
        if role == "policy":
            listings, kept = of_policy(found, reader, sections, stated, parts)
        else:
            listings, kept = of_list(found, reader, sections, removed_codes(parts)), ()
        listings = doubting(listings, source.defaced)
        if not listings:
            raise InputError("it lists no procedure codes, and lists and policies are matched by code only")
    if role == "policy" and not stated and any(each.status == "has_criteria" for each in listings):
        source.warn("NO_CRITERIA", "No criteria were found in the policy, so a reviewer must read it for its codes.")
    source.diagnostics += misprints(source.defaced, [block.text for block in blocks_of(source.flow)])
    sha256 = hashlib.sha256(data).hexdigest()
    return PayerDocument(
        version=digest(role, sha256, listings, [*sections.values()], kept),
        role=role,
        file=Document(name=path.name, sha256=sha256, pages=source.pages),
        listings=tuple(listings),
        sections=tuple(sections.values()),
        statements=kept,
        stated_date=stated_date(block.value[box.start : box.end] for block in opening for box in block.text.boxes),
        diagnostics=tuple(source.diagnostics),
    )


def _source(name: str, data: bytes) -> Source:
    suffix = PurePath(name).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError("a list or policy must be a PDF, XLSX, CSV, Word, HTML, Markdown or text file")
    if suffix in WORKBOOKS:
        return sheets.read_workbook(data)
    if suffix in DELIMITED:
        return sheets.read_csv(decode_text(data))
    if suffix != ".pdf":
        return read_source(suffix, data, None, None)
    from covertrace.models.documents.formats.pdf.read import read_pdf
    from covertrace.models.payer.read.pdf_rows import find_rows

    return read_pdf(data, None, None, find_rows)


def _own_titles(found: Sequence[Entry]) -> set[str]:
    """The titles of the whole document: those over every code that are outermost, or name only whom it is for."""
    headings = [[title.value for title in titles] for titles in {each.context.titles for each in found if each.codes}]
    shared = set(headings[0]).intersection(*headings) if headings else set()
    return {title for title in shared if title == headings[0][0] or product_lines(title)}


def _usual(role: Role, stated: Sequence[FoundStatement], parts: Sequence[InContext]) -> Ruling:
    """What a document says of a code under no lead-in. A policy may do nothing but rule its codes out."""
    if role != "policy":
        return "authorization" if role == "auth_list" else "not_covered"
    prose = (part.value for context, part in parts if isinstance(part, Block) and not context.is_background)
    rules_out = (ruling_of(words) == "not_covered" and _ITS_CODES.search(words) for words in prose)
    return "not_covered" if not stated and any(rules_out) else "covered"
