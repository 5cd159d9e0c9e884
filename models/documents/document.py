"""One file, in any format, read into provisions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from msgspec import Struct
from msgspec.structs import replace

from covertrace.models.documents.blocks import Block, Source
from covertrace.models.documents.charts import Charts
from covertrace.models.documents.context import Context, Draft
from covertrace.models.documents.footnotes import Legends
from covertrace.models.documents.languages import drop_spanish
from covertrace.models.documents.options import names_option, option_in
from covertrace.models.documents.outline import outline
from covertrace.models.documents.overrides import Overrides
from covertrace.models.documents.packing import packed
from covertrace.models.documents.pages import OnPage
from covertrace.models.documents.plain import as_draft, read_subsections, read_text
from covertrace.models.documents.sections import read_section
from covertrace.models.documents.strays import without_strays
from covertrace.models.documents.text import DAMAGED, Text
from covertrace.models.documents.tidy import with_stars_as_bullets, without_contents
from covertrace.models.documents.titles import role_of
from covertrace.models.text_files import decode_text
from covertrace.schemas.base import InputError, digest
from covertrace.schemas.plans import Box, Diagnostic, Note, Provision


class Contents(Struct, kw_only=True):
    """What one file holds."""

    title: str = ""
    pages: int
    provisions: list[Provision]
    options: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()


def read_document(
    name: str, data: bytes, pages: str | None, option: str | None, corrections: str, on_page: OnPage | None
) -> Contents:
    suffix = PurePath(name).suffix.lower()
    if pages is not None and suffix not in (".pdf", ".txt"):
        raise InputError("only a PDF or a text file has pages to choose from")
    if suffix == ".json":
        return _split_already(data, corrections)
    source = _source(suffix, data, pages, on_page)
    overrides, charts = Overrides(corrections, source.pages), Charts(option)
    title = _title(source)
    drop_spanish(source)
    source.flow = with_stars_as_bullets(without_contents(source.flow))
    legends = Legends.take_from(source)
    sections = without_strays(outline(charts.read(source.flow)))
    provisions = list(_finished(read_section(sections, Context(), overrides), legends))
    options = tuple(charts.options or scheduled_options(provisions))
    provisions = list(for_option(provisions, options, option))
    diagnostics = (*source.diagnostics, *_doubts(provisions, overrides))
    return Contents(title=title, pages=source.pages, provisions=provisions, options=options, diagnostics=diagnostics)


def _source(suffix: str, data: bytes, pages: str | None, on_page: OnPage | None) -> Source:
    if suffix == ".pdf":
        from covertrace.models.documents.pdf.read import read_pdf

        return read_pdf(data, pages, on_page)
    if suffix == ".txt":
        return read_text(decode_text(data), pages)
    from covertrace.models.documents import markup

    if suffix == ".docx":
        return markup.read_docx(data)
    if suffix in (".html", ".htm"):
        return markup.read_html(data)
    if suffix in (".md", ".markdown"):
        return markup.read_markdown(decode_text(data))
    raise InputError("a plan must be a .pdf, .docx, .html, .md, .txt or .json file")


def _split_already(data: bytes, corrections: str) -> Contents:
    subsections = read_subsections(data)
    pages = max((subsection.page for subsection, _ in subsections), default=1)
    overrides = Overrides(corrections, pages)
    drafts: list[Draft] = []
    for subsection, context in subsections:
        for title in context.heading:
            context = overrides.for_heading(title, context)
        whole = as_draft(subsection, overrides.for_page(subsection.page, context))
        drafts += packed([whole.text], whole.kind, whole.context)
    provisions = list(_finished(drafts, Legends()))
    return Contents(pages=pages, provisions=provisions, diagnostics=tuple(_doubts(provisions, overrides)))


def _title(source: Source) -> str:
    """The most prominent words near the start. A question, such as "Need help?", is no title."""
    blocks = [part for part in source.flow[:30] if isinstance(part, Block) and 8 < len(part.value) < 150]
    blocks = [block for block in blocks if not block.value.endswith("?")]
    return max(blocks, key=lambda block: block.rank or block.size).value if blocks else ""


def _finished(drafts: Iterable[Draft], legends: Legends) -> Iterator[Provision]:
    """An id comes from a provision's words and headings, so it lasts while they do, wherever the pages fall."""
    seen: Counter[str] = Counter()
    for draft in drafts:
        text, context = draft.text, draft.context
        remarks = list(context.notes)
        if draft.kind in ("benefit", "exclusion", "prior_auth"):
            marked = " ".join((*context.heading[-1:], text.value, *(note.value for _, note in remarks)))
            remarks += [("footnote", legend) for legend in legends.explain(marked, text.boxes[-1].page)]
        name = digest(draft.kind, context.heading, text.value, context.options)[:12]
        seen[name] += 1
        yield Provision(
            id=name if seen[name] == 1 else f"{name}-{seen[name]}",
            kind=draft.kind,
            text=text.value,
            page=text.boxes[0].page,
            last_page=text.boxes[-1].page,
            heading=context.heading,
            lead_in=context.lead_in,
            scope=context.scope,
            within=context.within if draft.kind in ("exclusion", "prior_auth") else "",
            options=context.options,
            notes=tuple(
                Note(role=role, text=note.value, page=note.boxes[0].page, boxes=_drawn(note))
                for role, note in remarks
                if note.value
            ),
            boxes=_drawn(text),
            own_start=draft.own[0],
            own_end=draft.own[1],
        )


def _drawn(text: Text) -> tuple[Box, ...]:
    return tuple(box for box in text.boxes if box.bottom > box.top)


def _doubts(provisions: list[Provision], overrides: Overrides) -> Iterator[Diagnostic]:
    for page in sorted({provision.page for provision in provisions if DAMAGED in provision.text}):
        yield Diagnostic(
            code="DAMAGED_TEXT", message=f"Some characters could not be read, and show as {DAMAGED}.", page=page
        )
    for heading in overrides.unused.values():
        yield Diagnostic(code="OVERRIDE_UNUSED", message=f"No heading reads {heading!r}, so its override did nothing.")


def scheduled_options(provisions: list[Provision]) -> list[str]:
    """The options of a document that gives each its own schedule, under a heading that names it."""
    titles = dict.fromkeys(title for provision in provisions for title in provision.heading)
    names = dict.fromkeys(option_in(title) for title in titles if role_of(title) == "benefit")
    found = [name for name in names if name]
    return found if len(found) > 1 else []


def for_option(provisions: list[Provision], options: tuple[str, ...], asked: str | None) -> Iterator[Provision]:
    """Tie to an option what stands under a heading that names only that one, and drop it if another was asked for."""
    named = {option: re.compile(rf"\b{re.escape(option)}\b") for option in options}
    for provision in provisions:
        titles = [title for title in provision.heading if options and option_in(title) in options]
        own = tuple(option for option in options if titles and named[option].search(titles[-1]))
        if len(own) != 1 or provision.options:
            yield provision
        elif asked is None:
            yield replace(provision, options=own)
        elif names_option(asked, own[0]):
            yield provision
