"""A file in, its layout out: every word as a person sees it, with no opinion on what is covered."""

from collections.abc import Iterator
from pathlib import PurePath

from covertrace.models.documents.blocks import Source, blocks_of
from covertrace.models.documents.elements import Element, Layout, RowCell
from covertrace.models.documents.options import mark_options
from covertrace.models.documents.pages import OnPage
from covertrace.models.documents.structure.accounting import unaccounted
from covertrace.models.documents.structure.assembly import assemble
from covertrace.models.documents.structure.boxes import read_boxes
from covertrace.models.documents.structure.contents import take_contents
from covertrace.models.documents.structure.footnotes import Footnotes
from covertrace.models.documents.structure.languages import drop_spanish
from covertrace.models.documents.structure.outline import outline
from covertrace.models.documents.structure.paragraphs import mended, with_stars_as_bullets
from covertrace.models.documents.structure.title import title_of
from covertrace.models.documents.tables.rows import read_tables
from covertrace.models.documents.text import DAMAGED, Text
from covertrace.models.text_files import decode_text
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Diagnostic

__all__ = ["Element", "Layout", "RowCell", "misprints", "read_layout", "read_source"]


def read_layout(name: str, data: bytes, pages: str | None = None, on_page: OnPage | None = None) -> Layout:
    """The layout of a file, in the format that the suffix of its name gives."""
    source = read_source(PurePath(name).suffix.lower(), data, pages, on_page)
    drop_spanish(source)
    title = title_of(source)
    take_contents(source)
    source.flow = with_stars_as_bullets(source.flow)
    read_boxes(source)
    words = [block.text for block in blocks_of(source.flow)]
    footnotes = Footnotes.take_from(source)
    parts, repeats = read_tables(source)
    passages = outline(mended(parts), source, repeats)
    elements = assemble(passages, footnotes)
    layout = Layout(title=title, pages=source.pages, elements=elements, printed_pages=source.printed_pages)
    layout.options = mark_options(elements, source.margins)
    unread = [*source.unread, *unaccounted(words, elements, repeats)]
    layout.unread = [*unread, *source.unsettled, *source.defaced, *source.clipped]
    layout.diagnostics = (
        *source.diagnostics,
        *_doubts("UNREAD_TEXT", "Some words could not be placed, and were not read", unread),
        *_doubts("UNCLEAR_MARK", "A mark or a field is blank, or is a picture with no description", source.unsettled),
        *_doubts("UNCLEAR_MARK", "Some words were read that the page does not show", source.clipped),
        *misprints(source.defaced, words),
    )
    return layout


def read_source(suffix: str, data: bytes, pages: str | None, on_page: OnPage | None) -> Source:
    """A file's paragraphs and table rows, as they come. Each format's library is imported only when it is needed."""
    if suffix == ".pdf":
        from covertrace.models.documents.formats.pdf.read import read_pdf

        return read_pdf(data, pages, on_page)
    if suffix == ".txt":
        from covertrace.models.documents.formats.plain_text import read_text

        return read_text(decode_text(data), pages)
    if pages is not None:
        raise InputError("only a PDF or a text file has pages to choose from")
    if suffix == ".docx":
        from covertrace.models.documents.formats.word.read import read_docx

        return read_docx(data)
    if suffix not in (".html", ".htm", ".md", ".markdown"):
        raise InputError("a plan must be a .pdf, .docx, .html, .md, .txt or .json file")
    from covertrace.models.documents.formats.html import from_markdown, html_flow

    source, text = Source(flow=[]), decode_text(data)
    source.flow = html_flow(text if suffix.startswith(".htm") else from_markdown(text), source)
    return source


def misprints(defaced: list[Text], texts: list[Text]) -> Iterator[Diagnostic]:
    """Warnings of the words that are crossed or typed over, and of the lines with a character that cannot be read."""
    yield from _doubts("UNCLEAR_MARK", "Some words are crossed or typed over, and may no longer hold", defaced)
    lines = (text.cut(box.start, box.end) for text in texts if DAMAGED in text.value for box in text.boxes)
    damaged = [line for line in lines if DAMAGED in line.value]
    yield from _doubts("DAMAGED_TEXT", f"Some characters could not be read, and show as {DAMAGED}", damaged)


def _doubts(code: str, message: str, texts: list[Text]) -> Iterator[Diagnostic]:
    """One warning for each page, which quotes the first of its texts."""
    firsts = {text.boxes[0].page: text for text in reversed(texts)}
    for page in sorted(firsts):
        yield Diagnostic(code=code, message=f"{message}: {firsts[page].value[:80]!r}.", page=page)
