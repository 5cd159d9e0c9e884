"""A Word file, read into paragraphs and table rows as Word shows it with all changes accepted."""

import email
import email.policy
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

from lxml import etree
from msgspec.structs import replace

from covertrace.models.documents.blocks import Block, Cell, Row, Source, blocks_of
from covertrace.models.documents.formats.html import html_flow
from covertrace.models.documents.formats.lines import BREAK, STEP, Span, heading_rank, number, paragraph
from covertrace.models.documents.formats.plain_text import read_text
from covertrace.models.documents.formats.symbols import UNKNOWN, in_font, symbol
from covertrace.models.documents.formats.tables import WIDTH, cell_of, holds_table, typed_row
from covertrace.models.documents.formats.word.package import Node, Package, attribute, name_of
from covertrace.models.documents.formats.word.styles import Numbering, Properties, Styles, is_unseen, properties_of
from covertrace.models.documents.text import Text, raised, unplaced
from covertrace.models.text_files import decode_text
from covertrace.schemas.base import InputError

_GONE = ("del", "moveFrom")
_UNSHOWN = ("pPr", "rPr", "sdtPr", "sdtEndPr", "tblPr", "trPr", "tcPr", "sectPr", "Fallback", *_GONE)
_RTF_CODE = re.compile(r"\\[a-z]+-?\d*|[{}]")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL (\d{2,4}) .*?\\f "([^"]+)"')
_BUTTON_FIELD = re.compile(r"\s*MACROBUTTON +\S+ (.+)")
_MADE_UP = re.compile("automatically generated|AI-generated")  # Word's own guess at what a picture shows.
PICTURE_REACH = 3  # A floating picture may lie behind so many paragraphs.
LARGE_PICTURE = 3 * 914_400  # Three inches wide: it may be a table or a pasted page.
_DAMAGE = zipfile.BadZipFile, zlib.error, etree.LxmlError, EOFError, LookupError, StopIteration, RuntimeError, TypeError


def read_docx(data: bytes) -> Source:
    source = Source(flow=[])
    try:
        source.flow = _Reader(Package(data), source).read()
    except _DAMAGE as error:
        raise InputError("the file is damaged, needs a password or is not a DOCX") from error
    return source


class _Reader:
    def __init__(self, package: Package, source: Source) -> None:
        self._package, self._source = package, source
        self._styles, self._numbering = Styles(package.part("styles")), Numbering(package.part("numbering"))
        notes = (note for part in package.parts("footnotes", "endnotes") for note in part)
        self._notes = {(f"{name_of(note)}Reference", attribute(note, "id")): note for note in notes}
        self._aside: list[Node] = []  # The text boxes and notes of the paragraph that is being read.
        self._pictured = 0  # How many more paragraphs the last floating picture may reach.
        self._fields: list[bool] = []  # For each open field, whether its result has begun.

    def read(self) -> list[Block | Row]:
        for diagram in self._package.parts("diagramData"):
            words = unplaced(" ".join(each.text or "" for each in diagram.iterfind(".//{*}r/{*}t")))
            self._source.unread += [words] if words.value else []
        flow = list(self._flow(self._package.body()))
        self._source.margins += blocks_of(self._flow(self._package.parts("header", "footer")))
        return flow

    def _flow(self, nodes: Iterable[Node]) -> Iterator[Block | Row]:
        for node in nodes:
            name = name_of(node)
            if name == "p":
                yield from self._paragraph(node)
            elif name == "tbl":
                yield from self._rows(node)
            elif name in ("altChunk", "OLEObject"):
                yield from self._chunk(self._package.related[attribute(node, "id")][1])
            elif name == "sdt" and node.find(".//{*}tbl") is None and (words := _control(node)):
                yield Block(text=unplaced(words))
            elif name not in _UNSHOWN:
                yield from self._flow(node)

    def _paragraph(self, node: Node) -> Iterator[Block | Row]:
        own = properties_of(node.find("{*}pPr"))
        style = self._styles.of_paragraph(own.get("pStyle", self._styles.default))
        self._pictured = PICTURE_REACH if [*node.iter("{*}anchor", "{*}pict")] else self._pictured - 1
        style["paper"] = "" if self._pictured > 0 else self._styles.paper(node)
        style |= {"shd": own["shd"]} if "shd" in own else {}
        sizes: list[int] = []
        spans = list(self._spans(node, style, sizes))
        aside, self._aside = self._aside, []
        lines = "".join(span.words for span in spans).split("\n")
        is_plain = not {"numId", "outlineLvl"} & {*style, *own}
        if is_plain and all("\t" in line for line in lines) and all(rows := list(map(typed_row, lines))):
            yield from filter(None, rows)
        elif sizes:
            # A paragraph whose mark is deleted runs on into the next.
            like = Block(text=Text(), size=min(sizes) / 2, full=node.find("{*}pPr/{*}rPr/{*}del") is not None)
            yield from self._blocks(spans, style | own, own.get("ind", ""), like)
        yield from self._flow(aside)

    def _blocks(self, spans: list[Span], look: Properties, indent: str, like: Block) -> list[Block]:
        depth, level = number(look.get("ilvl", "")), look.get("outlineLvl", "9")
        marker, list_indent = self._numbering.next_marker(look.get("numId", ""), depth)
        rank = heading_rank(0 if level == "title" else number(level) + 1) if level != "9" else None
        left = number(indent or list_indent or look.get("ind", ""), 20 * STEP * (depth + 1) * bool(marker)) / 20
        like = replace(like, indent=left - STEP * bool(marker), centered=look.get("jc") == "center")
        return paragraph(spans, replace(like, marker=marker, rank=rank))

    def _spans(self, node: Node, style: Properties, sizes: list[int]) -> Iterator[Span]:
        """The live words inside an element. `sizes` gets the size, in half points, of each run that has any."""
        for child in node:
            name = name_of(child)
            if name == "r":
                own = properties_of(child.find("{*}rPr"))
                look = style | self._styles.of(own.get("rStyle", "")) | own if own else style
                notes, spans = len(self._aside), list(self._run(child, look))
                if not is_unseen(look):
                    if any(span.words.strip() for span in spans):
                        sizes.append(number(look.get("sz", ""), 20) + 100 * (look.get("vertAlign") == "superscript"))
                    yield from spans
                elif spans or self._aside[notes:]:
                    del self._aside[notes:]
                    self._source.warn_of_struck()
            elif name in _GONE:
                self._source.warn_of_struck()
            elif name == "sdt" and (words := _control(child)):
                sizes.append(number(style.get("sz", ""), 20))
                yield Span(words)
            elif name not in _UNSHOWN:
                yield from self._spans(child, style, sizes)

    def _run(self, run: Node, look: Properties) -> Iterator[Span]:
        for child in run:
            name = name_of(child)
            if name in ("br", "cr"):
                yield BREAK
            elif name == "ruby":
                yield from self._spans(child.iterfind("{*}rubyBase"), look, [])
            elif (words := self._words(child, name, look.get("font", ""))) and all(self._fields):
                yield Span(raised(words) if look.get("vertAlign") == "superscript" else words, look.get("b") == "1")
            elif words and name in ("fldChar", "instrText"):
                yield Span(words)

    def _words(self, node: Node, name: str, font: str) -> str:
        if name == "t":
            return in_font(node.text or "", font)
        if name == "instrText":
            return _shown_by(node.text or "")
        if name == "sym":
            code = attribute(node, "char")
            return f"{symbol(chr(int(code, 16)), attribute(node, 'font'), UNKNOWN)} " if len(code) in (2, 4) else ""
        if name == "fldChar":
            return self._field(node)
        if name == "AlternateContent" and (emoji := node.findtext("{*}Fallback/{*}t")):
            return str(emoji)
        if name in ("drawing", "pict", "object", "AlternateContent"):
            return self._picture(node[0] if name == "AlternateContent" else node)
        if (note := self._notes.pop((name, attribute(node, "id")), None)) is not None:
            self._aside.append(note)
        return _CHARACTERS.get(name, "")

    def _field(self, node: Node) -> str:
        """Follow a field's beginning, result and end. Only the result is shown, or a form's box or choice."""
        step = attribute(node, "fldCharType")
        self._fields = [*self._fields, False] if step == "begin" else self._fields[:-1] + [True] * (step == "separate")
        if (box := node.find(".//{*}checkBox")) is not None:
            state = properties_of(box)
            return "☒ " if state.get("checked", state.get("default")) == "1" else "☐ "
        choices, state = [*map(attribute, node.iter("{*}listEntry"))], properties_of(node.find(".//{*}ddList"))
        return choices[number(state.get("result", state.get("default", ""))) % len(choices)] if choices else ""

    def _picture(self, node: Node) -> str:
        """A picture's lettering or description. A text box or an embedded Word file is read after its paragraph."""
        if attribute(node.find(".//{*}docPr"), "hidden") in ("1", "true"):
            return ""
        for embedded in node.iter("{*}OLEObject"):
            if attribute(embedded, "ProgID") == "Word.Document.12" and attribute(embedded, "Type") == "Embed":
                self._aside.append(embedded)
            else:
                self._source.warn_of_object()
        boxes = [box for box in node.iter("{*}txbxContent") if next(box.iterancestors("{*}txbxContent"), None) is None]
        self._aside += boxes
        if boxes:
            return ""
        if node.find(".//{*}blip") is not None and number(attribute(node.find(".//{*}extent"), "cx")) > LARGE_PICTURE:
            self._source.warn_of_object()
        parts = list(node.iter("{*}textpath", "{*}docPr", "{*}shape"))
        described = (each.get(name) for name in ("string", "descr", "alt", "title") for each in parts)
        return f" {next((each for each in described if each and not _MADE_UP.search(each)), '')} "

    def _rows(self, table: Node) -> Iterator[Block | Row]:
        """A table's rows. A row of one cell is ordinary text."""
        above: dict[float, Cell] = {}
        for row in _children(table, "tr"):
            look, tags = properties_of(row.find("{*}trPr")), list(_children(row, "tc"))
            tags = [tag for tag in tags if tag.find("{*}tcPr/{*}cellDel") is None]
            if "del" in look:
                self._source.warn_of_struck()
                continue
            flows = [list(self._flow(tag)) for tag in tags]
            if len(tags) < 2 or any(map(holds_table, flows)):
                yield from chain(*flows)
                continue
            cells: list[Cell] = []
            left = float(WIDTH * number(look.get("gridBefore", "")))
            for tag, flow in zip(tags, flows, strict=True):
                shape = properties_of(tag.find("{*}tcPr"))
                has_picture = next(tag.iter("{*}drawing", "{*}pict", "{*}object"), None) is not None
                cell = cell_of(flow, left, number(shape.get("gridSpan", ""), 1), has_picture)
                is_merged = shape.get("vMerge", "restart") != "restart" and left in above
                if shape.get("hMerge", "restart") != "restart" and cells:
                    cells[-1].right = cell.right
                else:
                    cells.append(replace(above[left], spanned=True) if is_merged else cell)
                left = cell.right
            above = {cell.left: cell for cell in cells}
            yield Row(cells=cells, page=1, header=look.get("tblHeader") == "1")

    def _chunk(self, name: str) -> list[Block | Row]:
        """A file that is embedded in the document's text."""
        data, suffix = self._package.read(name), name.rpartition(".")[2].lower()
        if zipfile.is_zipfile(io.BytesIO(data)):
            inner = Package(data, self._package.allowance)
            flow = _Reader(inner, self._source).read()
            self._package.allowance = inner.allowance
            return flow
        if suffix in ("mht", "mhtml"):
            page = email.message_from_bytes(data, policy=email.policy.default).get_body(("html",))
            return html_flow(page.get_content(), self._source) if page else []
        if data.startswith(b"{\\rtf"):
            self._source.unread.append(unplaced(_RTF_CODE.sub(" ", decode_text(data))))
            return []
        text = decode_text(data)
        return read_text(text, None).flow if suffix == "txt" else html_flow(text, self._source)


def _control(control: Node) -> str:
    """A check box's state, or «blank» for a control that still shows its prompt. Any other is read as it stands."""
    if (box := control.find("{*}sdtPr/{*}checkbox")) is not None:
        return "☒ " if properties_of(box).get("checked") == "1" else "☐ "
    return "«blank»" if properties_of(control.find("{*}sdtPr")).get("showingPlcHdr") == "1" else ""


def _shown_by(instruction: str) -> str:
    """What a field shows that has no result: a symbol, or a button's words."""
    if found := _SYMBOL_FIELD.match(instruction):
        return symbol(chr(int(found[1])), found[2], UNKNOWN)
    return found[1] if (found := _BUTTON_FIELD.match(instruction)) else ""


def _children(node: Node, name: str) -> Iterator[Node]:
    """A table's rows or a row's cells, which may be wrapped in content controls."""
    for child in node:
        if name_of(child) == name:
            yield child
        elif name_of(child) not in _UNSHOWN:
            yield from _children(child, name)
