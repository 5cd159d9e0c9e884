"""HTML, and Markdown and DOCX by way of it, read into paragraphs and table rows."""

import io
import zipfile
from collections.abc import Iterator

import mammoth
from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag
from markdown_it import MarkdownIt

from covertrace.models.documents.blocks import BULLET, BULLETS, Block, Cell, Row, Source, number_of, unmarked
from covertrace.models.documents.text import unplaced
from covertrace.schemas.base import InputError

DEEPEST = 150
MOST_COLUMNS = 50
LARGEST_DOCX = 300 * 2**20
STEP = 20
_HEADINGS = {f"h{level}": 40 - 3 * level for level in range(1, 7)}
_HIDDEN = frozenset(("script", "style", "head", "nav", "template", "noscript", "svg", "button", "select", "del", "s"))
_INLINE = frozenset(
    (
        "a",
        "abbr",
        "b",
        "cite",
        "code",
        "em",
        "font",
        "i",
        "img",
        "ins",
        "label",
        "mark",
        "small",
        "span",
        "strong",
        "sub",
        "sup",
        "u",
    )
)


def read_markdown(text: str) -> Source:
    return read_html(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


def read_docx(data: bytes) -> Source:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= LARGEST_DOCX:
            page = mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda image: []).value
    except Exception as error:  # A damaged file fails in zipfile, zlib, the XML parser or mammoth itself.
        raise InputError("the file is damaged, needs a password or is not a DOCX") from error
    if unpacked > LARGEST_DOCX:
        raise InputError(f"the DOCX unpacks to more than {LARGEST_DOCX // 2**20} MB")
    return read_html(page)


def read_html(page: str | bytes) -> Source:
    return Source(flow=list(_flow(BeautifulSoup(page, "lxml"), 0, 0)))


def _flow(element: Tag, indent: int, depth: int, marker: str = "") -> Iterator[Block | Row]:
    """The blocks inside an element. A list item's marker goes to the first."""
    if depth > DEEPEST:
        raise InputError(f"the document is nested more than {DEEPEST} deep")
    inline: list[NavigableString] = []
    for child in [*element.children, None]:
        if type(child) is NavigableString:
            inline.append(child)
        elif isinstance(child, Tag) and child.name in _INLINE and not child.find(("p", "div", "ul", "ol", "table")):
            inline += [part for part in child.descendants if type(part) is NavigableString]
        elif child is None or isinstance(child, Tag):
            if block := _block(inline, element, indent, marker):
                marker, indent = "", indent + STEP * bool(marker)
                yield block
            inline = []
            if child is not None and child.name not in _HIDDEN and not child.has_attr("hidden"):
                yield from _element(child, indent, depth + 1, marker)
                marker, indent = "", indent + STEP * bool(marker)


def _element(element: Tag, indent: int, depth: int, marker: str) -> Iterator[Block | Row]:
    if element.name == "table":
        yield from _rows(element, depth)
    elif element.name in ("ul", "ol"):
        start = str(element.get("start", "1"))
        for number, item in enumerate(element.find_all(True, recursive=False), int(start) if start.isdecimal() else 1):
            mark = "" if item.name != "li" else BULLET if element.name == "ul" else f"{number}."
            yield from _flow(item, indent, depth, mark) if mark else _element(item, indent + STEP, depth + 1, "")
    else:
        yield from _flow(element, indent, depth, marker)


def _block(strings: list[NavigableString], parent: Tag, indent: int, marker: str) -> Block | None:
    words = "".join(strings).strip()
    if not marker and words[:1] and words[0] in BULLETS:
        marker, words = BULLET, words[1:]
    if not unplaced(words).value:
        return None
    opening = ""
    for string in strings:
        is_number = not opening.strip() and number_of(f"{string.strip()} A") == string.strip()
        if (
            string.strip()
            and not is_number
            and not any(tag.name in ("b", "strong", "th", "dt") for tag in string.parents)
        ):
            break
        opening += string
    text = unplaced(f"{marker} {words}")
    bold = len(unplaced(f"{marker} {opening}").value) if unmarked(f"{opening.strip()} A") != "A" else 0
    return Block(
        text=text, indent=indent, bold=bold, marker=marker or number_of(text.value), rank=_HEADINGS.get(parent.name)
    )


def _rows(table: Tag, depth: int) -> Iterator[Block | Row]:
    """A table's rows. A row of one cell is ordinary text."""
    reaching: dict[float, tuple[Cell, int]] = {}
    for row in table.select(":scope > tr, :scope > * > tr, :scope > caption"):
        tags = row.find_all(("td", "th"), recursive=False)
        if len(tags) < 2 and not reaching:
            yield from _flow(row, 0, depth + 1)
            continue
        cells = [
            Cell(blocks=cell.blocks, left=cell.left, right=cell.right, spanned=True) for cell, _ in reaching.values()
        ]
        taken, reaching = reaching, {left: (cell, rows - 1) for left, (cell, rows) in reaching.items() if rows > 1}
        left = 0.0
        for tag in tags:
            while left in taken:
                left = taken[left][0].right
            cells.append(Cell(blocks=_blocks_in(tag, depth), left=left, right=left + 100 * _span(tag, "colspan")))
            if _span(tag, "rowspan") > 1:
                reaching[left] = cells[-1], _span(tag, "rowspan") - 1
            left = cells[-1].right
        yield Row(
            cells=sorted(cells, key=lambda cell: cell.left),
            page=1,
            header=bool(tags) and all(tag.name == "th" for tag in tags),
        )


def _blocks_in(cell: Tag, depth: int) -> list[Block]:
    blocks: list[Block] = []
    for part in _flow(cell, 0, depth + 1):
        blocks += [part] if isinstance(part, Block) else [b for c in part.cells if not c.spanned for b in c.blocks]
    return blocks


def _span(cell: Tag, name: str) -> int:
    value = str(cell.get(name, "1"))
    return max(1, min(int(value[:4]), MOST_COLUMNS)) if value.isdecimal() else 1
