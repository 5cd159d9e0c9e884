"""A PDF, read into paragraphs and table rows."""

import re
from contextlib import closing
from statistics import median_low

import pypdfium2 as pdfium
from msgspec.structs import replace

from covertrace.models.documents.blocks import BULLET, Source
from covertrace.models.documents.formats.pdf.bookmarks import bookmarks, heading_tags
from covertrace.models.documents.formats.pdf.defaced import passages_at
from covertrace.models.documents.formats.pdf.flow import FindBands, lay_out
from covertrace.models.documents.formats.pdf.grid import find_bands
from covertrace.models.documents.formats.pdf.hidden import set_drawn
from covertrace.models.documents.formats.pdf.ocr import can_ocr, looks_printed, ocr_figures, ocr_sheet
from covertrace.models.documents.formats.pdf.opening import open_pdf
from covertrace.models.documents.formats.pdf.sheet import Sheet
from covertrace.models.documents.formats.pdf.words import read_sheet
from covertrace.models.documents.pages import OnPage, page_range
from covertrace.models.documents.text import DAMAGED
from covertrace.schemas.base import InputError

FEWEST_LETTERS = 80
FEWEST_WORDS = 5  # With fewer, a picture is a logo.
BOOKLET = 10  # With so many pages, the first is a cover.
_TERMS = re.compile(r"\b(?:cover(?:ed|s)?\b|exclu|you pay|plan pays|authoriz)", re.IGNORECASE)
FEWEST_BOOKMARKS = 10  # With fewer, the tags are read too.


def read_pdf(data: bytes, pages: str | None, on_page: OnPage | None, find_rows: FindBands = find_bands) -> Source:
    """`find_rows` takes a page's table rows off its sheet: by default, those with ruled walls."""
    source = Source(flow=[])
    sheets = []
    with open_pdf(data) as document:
        document.init_forms()
        source.pages = len(document)
        numbers = page_range(pages, len(document))
        marks = bookmarks(document)
        for number in numbers:
            sheets.append(_read_page(document, number, source, len(marks) < FEWEST_BOOKMARKS))
            if on_page:
                on_page(len(sheets), len(numbers))
        labels = {number: document.get_page_label(number - 1) for number in numbers}
    if not any(sheet.runs for sheet in sheets) and any(sheet.pictured for sheet in sheets):
        remedy = "scan it again more clearly" if can_ocr() else "install tesseract so that it can be read by OCR"
        raise InputError(f"the PDF is a scan with no readable text: {remedy}")
    source.outlines, source.tagged = [marks], [heading for sheet in sheets for heading in sheet.tagged]
    lay_out(sheets, source, find_rows)
    source.defaced += passages_at({sheet.number: sheet.defaced for sheet in sheets}, source)
    source.clipped += passages_at({sheet.number: sheet.clipped for sheet in sheets}, source)
    source.printed_pages = source.printed_pages or {number: label for number, label in labels.items() if label}
    return source


def _read_page(document: pdfium.PdfDocument, number: int, source: Source, with_tags: bool) -> Sheet:
    try:
        page = document[number - 1]
    except pdfium.PdfiumError:
        source.warn("UNREADABLE_PAGE", "The page is damaged and was not read.", number)
        return Sheet(number=number, width=1, height=1)
    with closing(page):
        sheet = first = read_sheet(page, number, heading_tags(page, number) if with_tags else {})
        if first.buried:  # PDFium mixes up the letters of old and new words that stand in one place.
            set_drawn(first.buried, False)
            sheet = read_sheet(page, number, heading_tags(page, number) if with_tags else {})
        if sheet.has_struck or first.buried:
            source.warn_of_struck(number)
        if not _needs_ocr(sheet):
            _read_figures(page, number, sheet, source)
        elif not can_ocr():
            source.warn("UNREADABLE_PAGE", "The page has no usable text layer: install tesseract to read it.", number)
        elif _letters(scanned := ocr_sheet(page, number)) > _letters(sheet):
            source.warn("OCR_PAGE", "The page was read by OCR: check quotations against it.", number)
            return scanned
        elif not sheet.runs:
            source.warn("UNREADABLE_PAGE", "The page is a picture in which OCR found no text.", number)
    return sheet


def _read_figures(page: pdfium.PdfPage, number: int, sheet: Sheet, source: Source) -> None:
    """Add the words of a picture on a page of text, if they are the plan's terms and not, say, a sample card's."""
    if sheet.turns or not sheet.runs or (number == 1 and source.pages >= BOOKLET):
        return
    printed = [figure for figure in sheet.figures if looks_printed(page, figure)]
    if printed and not can_ocr():
        source.warn("UNREADABLE_PAGE", "A picture on the page may hold text: install tesseract to read it.", number)
        return
    runs = ocr_figures(page, number, printed) if printed else []
    words = " ".join(run.text for run in runs)
    if _TERMS.search(words):
        source.warn("OCR_PAGE", "A picture on the page was read by OCR: check quotations against it.", number)
        usual = median_low(run.size for run in sheet.runs)
        sheet.runs += [replace(run, size=min(run.size, usual)) for run in runs]
    elif len(words.split()) >= FEWEST_WORDS:
        source.warn("UNREAD_OBJECT", "A picture with words, such as a card or a chart, was not read.", number)


def _letters(sheet: Sheet) -> int:
    return sum(character.isalpha() for run in sheet.runs for character in run.text)


def _needs_ocr(sheet: Sheet) -> bool:
    """Whether a page is a picture with at most a stamp of text, or its fonts give no real characters."""
    length = sum(len(run.text) for run in sheet.runs)
    if length < FEWEST_LETTERS:
        return sheet.pictured
    return sum(run.text.count(DAMAGED) + run.text.count(BULLET) for run in sheet.runs) > 0.3 * length
