"""HTML, and Markdown by way of it, read into paragraphs and table rows."""

import re
from collections.abc import Iterator
from itertools import chain

import tinycss2
from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag
from markdown_it import MarkdownIt
from msgspec.structs import replace

from covertrace.models.documents.blocks import BULLET, Block, Cell, Row, Source
from covertrace.models.documents.formats.css import Styles
from covertrace.models.documents.formats.lines import BREAK, STEP, Span, after, counted, heading_rank, number, paragraph
from covertrace.models.documents.formats.plain_text import read_text
from covertrace.models.documents.formats.symbols import icon_named, in_font
from covertrace.models.documents.formats.tables import cell_of, holds_table
from covertrace.models.documents.formats.visibility import is_faint, is_gone, is_panel
from covertrace.models.documents.text import Text, plain, raised, unplaced
from covertrace.schemas.base import InputError

DEEPEST = 150
MOST_COLUMNS = 50
_HEADINGS = {f"h{level}": heading_rank(level) for level in range(1, 7)}
_NOT_TEXT = frozenset(["script", "style", "head", "nav", "template", "noscript", "datalist"])
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|fieldset|figcaption|figure|footer|form"
    "|h[1-6r]|header|html|legend|li|main|[ou]l|p|pre|section|summary|table|tbody|t[dhr]|textarea|tfoot|thead"
)
_COLUMNS = ("flex", "inline-flex", "grid", "inline-block", "table-cell")
_WEIGHTS = ("bold", "bolder", "600", "700", "800", "900")
_NUMBER_FORMS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_EMBEDDING = frozenset(("iframe", "object", "embed"))
_PICTURES = "img, svg, i[class]:empty, span[class]:empty"  # An icon font's is an empty element with a class.
_ROLES = {"table": "table", "rowgroup": "tbody", "row": "tr", "columnheader": "th", "rowheader": "td", "cell": "td"}
_TILDES = re.compile(r"(?<![~\w{])(~~?)([A-Za-z][^~\n]*)\1(?<! ~)(?![~\d$])")
_GRID = re.compile(r"^\+[-=+:]+\+\n(?:[+|].*\n?)+", re.MULTILINE)
_FOOTNOTE = re.compile(r"\[\^([\w-]+)\](?:(:)(?= ))?")


def from_markdown(text: str) -> str:
    """Markdown as HTML. The library does not know GitHub's single tildes and footnotes, or Pandoc's grid tables."""
    numbers: dict[str, int] = {}

    def footnote(found: re.Match[str]) -> str:
        mark = raised(str(numbers.setdefault(found[1], len(numbers) + 1)))
        return f"\n{mark}" if found[2] and text[found.start() - 1] == "\n" else mark + (found[2] or "")

    text = _GRID.sub(r"```\n\g<0>\n```\n", text.replace("\xa0", " ").replace("\r\n", "\n"))
    page = _TILDES.sub(r"<del>\2</del>", _FOOTNOTE.sub(footnote, text))
    return str(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(page))


def html_flow(page: str, source: Source, depth: int = 0) -> list[Block | Row]:
    """The flow of a page, which may be embedded in another file. Its warnings go to `source`."""
    soup = BeautifulSoup(page, "lxml")
    return list(_Reader(soup, source).flow(soup, Block(text=Text()), depth))


def _stand_in(tag: Tag) -> str | None:
    """The words that a picture, an icon, a form's control or a footnote's mark shows."""
    if tag.name == "input":
        kind = str(tag.get("type", "text")).lower()
        box = "☒ " if tag.has_attr("checked") else "☐ "
        return box if kind in ("checkbox", "radio") else str(tag.get("value", "")) if kind in ("text", "number") else ""
    if tag.get("role") in ("checkbox", "radio", "switch"):
        return f"{'☒' if tag.get('aria-checked') == 'true' else '☐'} {tag.get_text()}"
    if tag.name == "select":
        return ", ".join(each.get_text() for each in tag.select("option[selected]") or tag("option", limit=1))
    if tag.name == "sup" and tag.get_text().strip("[] ").isdecimal():
        return raised(tag.get_text().strip("[]"))
    label = tag.get("alt") or tag.get("aria-label") or tag.get("title") or ""
    if tag.name == "svg":
        return f" {label or tag.get_text(' ')} "
    if not label and tag.name in ("i", "span"):  # An icon font's picture is named by a class, such as "fa-check".
        label = next(filter(None, (icon_named(name.partition("-")[2]) for name in tag.get_attribute_list("class"))), "")
    return f" {label} " if label and not tag.get_text(strip=True) else None


class _Reader:
    def __init__(self, soup: BeautifulSoup, source: Source) -> None:
        self._source, self._styles = source, Styles(soup)
        self._opened = {name for tag in soup.select("[aria-controls]") for name in str(tag["aria-controls"]).split()}
        for tag in soup(role=list(_ROLES)):
            tag.name = _ROLES[str(tag["role"])]

    def flow(self, element: Tag, like: Block, depth: int) -> Iterator[Block | Row]:
        """The blocks inside an element, in the manner of `like`. A list item's marker goes to the first."""
        spans: list[Span] = []
        for piece in [*self._pieces(element, depth), None]:
            if isinstance(piece, Span):
                spans.append(piece)
                continue
            parts: list[Block | Row] = [*paragraph(spans, like)]
            parts += self._block(piece, after(like, bool(parts)), depth + 1) if piece else ()
            like, spans = after(like, bool(parts)), []
            yield from parts

    def _pieces(self, element: Tag, depth: int) -> Iterator[Span | Tag]:
        """An element's words, and the block elements among them."""
        if depth > DEEPEST:
            raise InputError(f"the document is nested more than {DEEPEST} deep")
        style = self._styles.of(element)
        font, is_bold = style.get("font-family", "").split(",")[0].strip("'\" "), style.get("font-weight") in _WEIGHTS
        gap = " " if style.get("display") in _COLUMNS else ""
        if opening := self._added(element, "marker") + self._added(element, "before"):
            yield Span(opening, is_bold)
        for child in element.children:
            if type(child) is NavigableString and child.strip() and is_faint(element, self._styles):
                self._source.warn_of_struck()
            elif type(child) is NavigableString:
                yield Span(in_font(str(child), font), is_bold)
            elif isinstance(child, Tag) and self._is_live(child):
                yield from self._inside(child, depth + 1)
                yield from [Span(gap, is_bold)] if gap else []
        if closing := self._added(element, "after") + gap:
            yield Span(closing, is_bold)

    def _inside(self, tag: Tag, depth: int) -> Iterator[Span | Tag]:
        style = self._styles.of(tag)
        is_block = _BLOCK.fullmatch(tag.name) and not (tag.name in ("div", "p") and style.get("display") == "inline")
        if tag.name == "br":
            yield BREAK
        elif tag.name not in _EMBEDDING and (words := _stand_in(tag)) is not None:
            yield Span(words, style.get("font-weight") in _WEIGHTS)
        elif is_block or tag.name in _EMBEDDING or style.get("display") == "block":
            yield tag
        else:
            yield from self._pieces(tag, depth)

    def _is_live(self, tag: Tag) -> bool:
        if tag.name in _NOT_TEXT:
            return False
        style = self._styles.of(tag)
        is_open = bool(_BLOCK.fullmatch(tag.name)) and (tag.get("id") in self._opened or is_panel(tag, style))
        if (gone := is_gone(tag, style, is_open)) and plain(tag.get_text(strip=True)):
            self._source.warn_of_struck()
        return not gone

    def _added(self, tag: Tag, part: str) -> str:
        """The words that CSS puts before or after an element, or makes its marker. An icon font's are no words."""
        content = self._styles.of(tag, part).get("content", "")
        if part == "marker" and tag.name == "li":
            content = content or self._styles.of(tag).get("list-style-type", "")
        words = ""
        for token in tinycss2.parse_component_value_list(content) if content else ():
            if token.type == "function" and token.lower_name == "attr":
                words += str(tag.get(tinycss2.serialize(token.arguments).strip(), ""))
            elif token.type == "string" and token.value.isprintable():
                words += token.value
        return words

    def _block(self, element: Tag, like: Block, depth: int) -> Iterator[Block | Row]:
        if element.name == "table":
            yield from self._rows(element, depth)
        elif element.name in ("pre", "textarea"):
            pieces = self._pieces(element, depth)
            text = "".join(each.words if isinstance(each, Span) else f"\n{each.get_text()}\n" for each in pieces)
            yield from read_text(text, None).flow
        elif element.has_attr("srcdoc"):
            yield from html_flow(str(element["srcdoc"]), self._source, depth + DEEPEST // 5)
        elif element.name in ("ul", "ol"):
            yield from self._items(element, replace(like, marker=""), depth)
        else:
            if element.name in _EMBEDDING:
                self._source.warn_of_object()
            yield from self.flow(element, replace(like, rank=_HEADINGS.get(element.name, like.rank)), depth)

    def _items(self, element: Tag, like: Block, depth: int) -> Iterator[Block | Row]:
        count, form = number(str(element.get("start")), 1) - 1, _NUMBER_FORMS.get(str(element.get("type")), "")
        for piece in self._pieces(element, depth):
            if isinstance(piece, Span):
                yield from paragraph([piece], like)
            elif piece.name == "li":
                count = number(str(piece.get("value")), count + 1)
                marker = BULLET if element.name == "ul" else f"{counted(count, form)}."
                yield from self.flow(piece, replace(like, marker=marker), depth + 1)
            else:
                yield from self._block(piece, replace(like, indent=like.indent + STEP), depth + 1)

    def _rows(self, table: Tag, depth: int) -> Iterator[Block | Row]:
        """A table's rows. A row of one cell is ordinary text."""
        reaching: dict[float, tuple[Cell, int]] = {}
        for row in self._tags(table, depth):
            tags = list(row.find_all(("td", "th"), recursive=False))
            if len(tags) < 2 and not reaching:
                yield from self.flow(row, Block(text=Text()), depth + 1)
                continue
            tags = [tag for tag in tags if self._styles.of(tag).get("display") != "none" or self._is_live(tag)]
            flows = [self._in_cell(tag, depth) for tag in tags]
            if any(map(holds_table, flows)):
                yield from chain(*flows)
                continue
            cells = [replace(cell, spanned=True) for cell, _ in reaching.values()]
            taken, reaching = reaching, {left: (cell, rows - 1) for left, (cell, rows) in reaching.items() if rows > 1}
            left = 0.0
            for tag, flow in zip(tags, flows, strict=True):
                while left in taken:
                    left = taken[left][0].right
                wide, high = (min(number(str(tag.get(name))) or 1, MOST_COLUMNS) for name in ("colspan", "rowspan"))
                cells.append(cell_of(flow, left, wide, bool(tag.select_one(_PICTURES))))
                reaching |= {left: (cells[-1], high - 1)} if high > 1 else {}
                left = cells[-1].right
            is_header = bool(tags) and all(tag.name == "th" for tag in tags)
            yield from [Row(cells=sorted(cells, key=lambda cell: cell.left), page=1, header=is_header)] * bool(cells)

    def _in_cell(self, cell: Tag, depth: int) -> list[Block | Row]:
        """What a cell holds or, if it is empty, its own description."""
        flow = list(self.flow(cell, Block(text=Text()), depth + 1)) if self._is_live(cell) else []
        return flow or ([Block(text=icon)] if (icon := unplaced(_stand_in(cell) or "")).value else [])

    def _tags(self, group: Tag, depth: int) -> Iterator[Tag]:
        """The rows and captions of a table, or of a group of its rows."""
        for tag in (piece for piece in self._pieces(group, depth) if isinstance(piece, Tag)):
            yield from self._tags(tag, depth + 1) if tag.name in ("thead", "tbody", "tfoot", "form") else [tag]
