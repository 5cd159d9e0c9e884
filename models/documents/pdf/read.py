"""A PDF, read into paragraphs and table rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing

import pypdfium2 as pdfium

from covertrace.models.documents.blocks import Block, Cell, Row, Source
from covertrace.models.documents.hyphens import Lexicon
from covertrace.models.documents.pages import page_range
from covertrace.models.documents.pdf.columns import arrange
from covertrace.models.documents.pdf.furniture import strip_furniture
from covertrace.models.documents.pdf.grid import Area, Band, find_bands
from covertrace.models.documents.pdf.ocr import can_ocr, ocr_sheet
from covertrace.models.documents.pdf.opening import open_pdf
from covertrace.models.documents.pdf.paragraphs import paragraphs
from covertrace.models.documents.pdf.sheet import Sheet
from covertrace.models.documents.pdf.words import read_sheet
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Diagnostic

FEWEST_LETTERS = 80
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def read_pdf(data: bytes, pages: str | None, on_page: Callable[[int, int], None] | None) -> Source:
    source = Source(flow=[])
    sheets = []
    with open_pdf(data) as document:
        source.pages = len(document)
        numbers = page_range(pages, len(document))
        for number in numbers:
            sheets.append(_read_page(document, number, source.diagnostics))
            if on_page:
                on_page(len(sheets), len(numbers))
        bookmarks = _bookmarks(document)
    if not any(sheet.runs for sheet in sheets) and any(sheet.pictured for sheet in sheets):
        remedy = "scan it again more clearly" if can_ocr() else "install tesseract so that it can be read by OCR"
        raise InputError(f"the PDF is a scan with no readable text: {remedy}")
    _lay_out(sheets, source)
    for block in source.flow:
        if isinstance(block, Block) and len(block.value) < 200:
            block.depth = bookmarks.get((block.page, _key(block.value)))
    return source


def _read_page(document: pdfium.PdfDocument, number: int, diagnostics: list[Diagnostic]) -> Sheet:
    def report(code: str, message: str) -> None:
        diagnostics.append(Diagnostic(code=code, message=message, page=number))

    try:
        page = document[number - 1]
    except pdfium.PdfiumError:
        report("UNREADABLE_PAGE", "The page is damaged and was not read.")
        return Sheet(number=number, width=1, height=1)
    with closing(page):
        sheet = read_sheet(page, number)
        if not _needs_ocr(sheet):
            return sheet
        if not can_ocr():
            report("UNREADABLE_PAGE", "The page has no usable text layer: install tesseract to read it.")
        elif _letters(scanned := ocr_sheet(page, number)) > _letters(sheet):
            report("OCR_PAGE", "The page was read by OCR: check quotations against it.")
            return scanned
        elif not sheet.runs:
            report("UNREADABLE_PAGE", "The page is a picture in which OCR found no text.")
    return sheet


def _letters(sheet: Sheet) -> int:
    return sum(character.isalpha() for run in sheet.runs for character in run.text)


def _needs_ocr(sheet: Sheet) -> bool:
    """Whether a page is a picture with at most a stamp of text, or its fonts give no real characters."""
    length = sum(len(run.text) for run in sheet.runs)
    if length < FEWEST_LETTERS:
        return sheet.pictured
    return sum(run.text.count("\ufffd") + run.text.count("•") for run in sheet.runs) > 0.3 * length


def _key(title: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", title).lower()


def _bookmarks(document: pdfium.PdfDocument) -> dict[tuple[int, str], int]:
    """The depth of each bookmark, by its page and title."""
    targets = ((mark, mark.get_dest()) for mark in document.get_toc())
    return {((target.get_index() or 0) + 1, _key(mark.get_title())): mark.level for mark, target in targets if target}


def _lay_out(sheets: list[Sheet], source: Source) -> None:
    lexicon = Lexicon(run.text for sheet in sheets for run in sheet.runs)
    sizes = Counter(run.size for sheet in sheets for run in sheet.runs if len(run.text) > 30)
    body_size = sizes.most_common(1)[0][0] if sizes else 10
    _tame_pictures(sheets, body_size)
    tables = [find_bands(sheet) for sheet in sheets]
    margins = strip_furniture(sheets, body_size)
    for sheet, bands, margin in zip(sheets, tables, margins, strict=True):
        source.margins += paragraphs(Area(runs=margin), sheet, lexicon)
        cells: dict[int, list[Block]] = {}
        for part in list(_in_order(sheet, bands)):
            if isinstance(part, Area):
                source.flow += paragraphs(part, sheet, lexicon)
            else:
                source.flow.append(_row(part, sheet, lexicon, cells))


def _tame_pictures(sheets: list[Sheet], body_size: float) -> None:
    """Large lettering in the odd picture must not become a heading over the text pages after it."""
    scanned = [sheet for sheet in sheets if sheet.scanned]
    for sheet in scanned if 2 * len(scanned) < len(sheets) else ():
        for run in sheet.runs:
            run.size = min(run.size, body_size + 1)


def _in_order(sheet: Sheet, bands: list[Band]) -> Iterator[Area | Band]:
    runs = sheet.runs
    for band in bands:
        yield from arrange([run for run in runs if run.base < band.top + 3], sheet.across)
        yield band
        runs = [run for run in runs if run.base >= band.top + 3]
    yield from arrange(runs, sheet.across)


def _row(band: Band, sheet: Sheet, lexicon: Lexicon, read: dict[int, list[Block]]) -> Row:
    cells = []
    for area in band.cells:
        spanned = id(area) in read
        if not spanned:
            read[id(area)] = paragraphs(area, sheet, lexicon)
        cells.append(Cell(blocks=read[id(area)], left=area.left, right=area.right, spanned=spanned))
    return Row(cells=cells, page=sheet.number)
