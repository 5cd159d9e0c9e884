"""HTML, and Markdown by way of it, read into paragraphs and table rows."""

import re
from collections.abc import Iterator
from itertools import chain

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag
from markdown_it import MarkdownIt
from msgspec.structs import replace

from covertrace.models.documents.blocks import BULLET, Block, Cell, Row, Source
from covertrace.models.documents.formats.css import apply_style_sheets, is_unseen, style_of
from covertrace.models.documents.formats.lines import BREAK, STEP, Span, counted, heading_rank, paragraph
from covertrace.models.documents.formats.plain_text import read_text
from covertrace.models.documents.formats.symbols import icon_named, in_font
from covertrace.models.documents.formats.tables import cell_of, holds_table
from covertrace.models.documents.text import Text, plain, unplaced
from covertrace.schemas.base import InputError

DEEPEST = 150
MOST_COLUMNS = 50
_HEADINGS = {f"h{level}": heading_rank(level) for level in range(1, 7)}
_NOT_TEXT = frozenset(["script", "style", "head", "nav", "template", "noscript", "datalist"])
_STRUCK = frozenset(("del", "s", "strike"))
_BOLD = frozenset(("b", "strong", "th", "dt", "summary"))
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|caption|center|d[dlt]|details|div|fieldset|figcaption|figure|footer|form"
    "|h[1-6r]|header|html|legend|li|main|[ou]l|p|pre|section|summary|table|tbody|t[dhr]|tfoot|thead"
)
_COLUMNS = ("flex", "inline-flex", "grid")
_WEIGHTS = ("bold", "bolder", "600", "700", "800", "900")
_NUMBER_FORMS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_EMBEDDING = frozenset(("iframe", "object", "embed"))
_TABLE_ROLES = {
    "table": "table",
    "rowgroup": "tbody",
    "row": "tr",
    "columnheader": "th",
    "rowheader": "td",
    "cell": "td",
}
_PANEL = re.compile(r"\b(?:tabpanel|tab-pane|collapse|accordion|until-found)\b")


def read_markdown(text: str) -> Source:
    return read_html(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text.replace("\xa0", " ")))


def read_html(page: str) -> Source:
    source = Source(flow=[])
    source.flow = html_flow(page, source)
    return source


def html_flow(page: str, source: Source, depth: int = 0) -> list[Block | Row]:
    """The flow of a page, which may be embedded in another file. Its warnings go to `source`."""
    soup = BeautifulSoup(page, "lxml")
    apply_style_sheets(soup)
    _as_shown(soup)
    return list(_Reader(source).flow(soup, Block(text=Text()), False, depth))


def _as_shown(soup: BeautifulSoup) -> None:
    """Open the panels that a click would, give a table made of other elements its tags, and draw picture fonts."""
    tags = [tag for tag in soup.find_all(True) if tag.attrs]
    controlled = {name for tag in tags for name in str(tag.get("aria-controls", "")).split()}
    for tag in tags:
        role, is_block = str(tag.get("role", "")), _BLOCK.fullmatch(tag.name)
        is_panel = tag.get("id") in controlled or _PANEL.search(f"{role} {tag.get('class')} {tag.get('hidden')}")
        if is_panel and is_block:
            del tag["hidden"]
            tag["style"] = f"{tag.get('style', '')};display:block"
        tag.name = _TABLE_ROLES.get(role, tag.name)
        for column in tag(True, recursive=False) if style_of(tag).get("display") in _COLUMNS else ():
            column.insert_after(" ")
        font = style_of(tag).get("font-family", str(tag.get("face", ""))).split(",")[0].strip("'\" ")
        for words in [each for each in tag.children if type(each) is NavigableString] if font else ():
            words.replace_with(in_font(words, font))


def _stand_in(tag: Tag) -> str | None:
    """The words that a picture, an icon or a form's control shows."""
    if tag.name == "input":
        kind = tag.get("type", "text")
        box = "☒ " if tag.has_attr("checked") else "☐ "
        return box if kind in ("checkbox", "radio") else str(tag.get("value", "")) if kind in ("text", "number") else ""
    if tag.get("role") in ("checkbox", "radio", "switch"):
        return f"{'☒' if tag.get('aria-checked') == 'true' else '☐'} {tag.get_text()}"
    if tag.name == "select":
        return ", ".join(each.get_text() for each in tag.select("option[selected]") or tag("option", limit=1))
    label = tag.get("alt") or tag.get("aria-label") or tag.get("title") or ""
    if tag.name == "svg":
        return f" {label or tag.get_text(' ')} "
    if not label and tag.name in ("i", "span"):  # An icon font's picture is named by a class, such as "fa-check".
        label = next(filter(None, (icon_named(name.partition("-")[2]) for name in tag.get_attribute_list("class"))), "")
    return f" {label} " if label and not tag.get_text(strip=True) else None


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source

    def flow(self, element: Tag, like: Block, bold: bool, depth: int) -> Iterator[Block | Row]:
        """The blocks inside an element, in the manner of `like`. A list item's marker goes to the first."""
        spans: list[Span] = []
        for piece in [*self._pieces(element, bold, depth), None]:
            if isinstance(piece, Span):
                spans.append(piece)
                continue
            parts: list[Block | Row] = list(paragraph(spans, like))
            like, spans = _after(like, parts), []
            if piece:
                parts += self._block(piece[0], like, piece[1], depth + 1)
                like = _after(like, parts)
            yield from parts

    def _pieces(self, element: Tag, bold: bool, depth: int) -> Iterator[Span | tuple[Tag, bool]]:
        """An element's words, and the block elements among them, each with whether it is bold."""
        if depth > DEEPEST:
            raise InputError(f"the document is nested more than {DEEPEST} deep")
        for child in element.children:
            if type(child) is NavigableString:
                yield Span(str(child), bold)
            elif isinstance(child, Tag) and (is_bold := self._weight(child, bold)) is not None:
                if child.name == "br":
                    yield BREAK
                elif child.name in _EMBEDDING:
                    yield child, is_bold
                elif (words := _stand_in(child)) is not None:
                    yield Span(words, is_bold)
                elif _BLOCK.fullmatch(child.name) or style_of(child).get("display") == "block":
                    yield child, is_bold
                else:
                    yield from self._pieces(child, is_bold, depth + 1)

    def _weight(self, tag: Tag, bold: bool) -> bool | None:
        """Whether an element is bold, or nothing if a reader does not see it as live text."""
        style = style_of(tag)
        if tag.name in _NOT_TEXT:
            return None
        if tag.name in _STRUCK or tag.has_attr("hidden") or is_unseen(tag, style):
            if plain(tag.get_text(strip=True)):
                self._source.warn_of_struck()
            return None
        return style["font-weight"] in _WEIGHTS if "font-weight" in style else bold or tag.name in _BOLD

    def _block(self, element: Tag, like: Block, bold: bool, depth: int) -> Iterator[Block | Row]:
        if element.name == "table":
            yield from self._rows(element, depth)
        elif element.name == "pre":
            pieces = self._pieces(element, bold, depth)
            text = "".join(each.words if isinstance(each, Span) else f"\n{each[0].get_text()}\n" for each in pieces)
            yield from read_text(text, None).flow
        elif element.has_attr("srcdoc"):
            yield from html_flow(str(element["srcdoc"]), self._source, depth + DEEPEST // 5)
        elif element.name in _EMBEDDING:
            self._source.warn_of_object()
            yield from self.flow(element, like, bold, depth)
        elif element.name in ("ul", "ol"):
            start, form = str(element.get("start", "1")), _NUMBER_FORMS.get(str(element.get("type")), "")
            number = int(start[:6]) if start.isdecimal() else 1
            for piece in self._pieces(element, bold, depth):
                if isinstance(piece, Span):
                    yield from paragraph([piece], replace(like, marker=""))
                elif piece[0].name == "li":
                    marker, number = BULLET if element.name == "ul" else f"{counted(number, form)}.", number + 1
                    yield from self.flow(piece[0], replace(like, marker=marker), piece[1], depth + 1)
                else:
                    yield from self._block(
                        piece[0], replace(like, marker="", indent=like.indent + STEP), bold, depth + 1
                    )
        else:
            yield from self.flow(element, replace(like, rank=_HEADINGS.get(element.name, like.rank)), bold, depth)

    def _rows(self, table: Tag, depth: int) -> Iterator[Block | Row]:
        """A table's rows. A row of one cell is ordinary text."""
        reaching: dict[float, tuple[Cell, int]] = {}
        for row in self._tags(table, depth):
            tags = row.find_all(("td", "th"), recursive=False)
            if len(tags) < 2 and not reaching:
                yield from self.flow(row, Block(text=Text()), False, depth + 1)
                continue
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
                cells.append(cell_of(flow, left, _span(tag, "colspan"), _has_picture(tag)))
                if _span(tag, "rowspan") > 1:
                    reaching[left] = cells[-1], _span(tag, "rowspan") - 1
                left = cells[-1].right
            is_header = bool(tags) and all(tag.name == "th" for tag in tags)
            yield Row(cells=sorted(cells, key=lambda cell: cell.left), page=1, header=is_header)

    def _in_cell(self, cell: Tag, depth: int) -> list[Block | Row]:
        """What a cell holds or, if it is empty, its own description."""
        if (bold := self._weight(cell, False)) is None:
            return []
        flow = list(self.flow(cell, Block(text=Text()), bold, depth + 1))
        return flow or ([Block(text=icon)] if (icon := unplaced(_stand_in(cell) or "")).value else [])

    def _tags(self, group: Tag, depth: int) -> Iterator[Tag]:
        """The rows and captions of a table, or of a group of its rows."""
        for tag in (piece[0] for piece in self._pieces(group, False, depth) if not isinstance(piece, Span)):
            yield from self._tags(tag, depth + 1) if tag.name in ("thead", "tbody", "tfoot", "form") else [tag]


def _has_picture(cell: Tag) -> bool:
    """An icon font's picture is an empty element with a class."""
    return bool(cell.select_one("img, svg, i[class]:empty, span[class]:empty"))


def _after(like: Block, parts: list[Block | Row]) -> Block:
    """Once a list item's marker is used, the rest of the item stands under its words."""
    return replace(like, marker="", indent=like.indent + STEP) if like.marker and parts else like


def _span(cell: Tag, name: str) -> int:
    value = str(cell.get(name, "1"))
    return max(1, min(int(value[:4]), MOST_COLUMNS)) if value.isdecimal() else 1
