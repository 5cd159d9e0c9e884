"""What every format is read into: paragraphs and table rows, in reading order."""

import re
from collections.abc import Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from covertrace.models.documents.text import Text, join
from covertrace.schemas.plans import Diagnostic

BULLET = "•"
BULLETS = "•●○◦▪▫■□◆◇♦❖➢➤►▶▸‣⁃∙·❑❒"
TICKS = "✓✗☒☐"
LONGEST = 5000  # No more is added to a block of so many characters.
# The ranks of a table's titles. Any heading in the running text has a greater one.
TABLE_RANK, LABEL_RANK, GROUP_RANK, ROW_RANK = 4.0, 3.5, 3.0, 2.0

_NUMBER = re.compile(
    r"(?:\d{1,3}(?:\.\d{1,2})+\.?(?= [A-Z“\"(])|\(?(?:\d{1,3}|[a-zA-Z]|([a-z])\1|[ivx]{2,5}|[IVX]{2,5})[.)](?= "
    r"|[A-Z][a-z]))"
)


class Block(Struct, kw_only=True):
    """A paragraph, a list item or a heading.

    `bold` counts the bold characters that open the text. `marker` is a list item's bullet as drawn, or its number, and
    `inset` the distance from there to its words.
    `rank` is set where a block is known to be a heading: a greater one encloses a lesser. `set_off` marks words that
    differ from the page's in colour or face or are underlined, `aside` those in the margin, `full` a last line that
    reaches the edge, and `in_table` a block that stands between the rows of a table.
    """

    text: Text
    size: float = 10
    indent: float = 0
    inset: float = 0
    bold: int = 0
    italic: bool = False
    set_off: bool = False
    centered: bool = False
    marker: str = ""
    rank: float | None = None
    aside: bool = False
    full: bool = False
    in_table: bool = False

    @property
    def value(self) -> str:
        return self.text.value

    @property
    def page(self) -> int:
        return self.text.boxes[0].page

    @property
    def tops_page(self) -> bool:
        return 0 < self.text.boxes[0].top < 0.15

    def holds(self, indent: float) -> bool:
        """Whether something at an indent stands under this list item's words."""
        return indent > self.indent + max(4, self.inset - 4)

    def takes(self, rest: "Block") -> bool:
        """Whether another block could be the rest of this one."""
        return not rest.marker and len(self.value) <= LONGEST

    def extended(self, rest: "Block") -> "Block":
        bold = len(self.value) + 1 + rest.bold if self.all_bold and rest.bold else self.bold
        return replace(self, text=join((self.text, rest.text)), bold=bold, full=rest.full)

    @property
    def all_bold(self) -> bool:
        return is_all_bold(self.value, self.bold)

    @property
    def is_bulleted(self) -> bool:
        return self.value[0] in BULLET + TICKS


class Cell(Struct, kw_only=True):
    """One cell of a row. `spanned` says that it began in a row above, and `pictured` that it holds a picture."""

    blocks: list[Block]
    left: float
    right: float
    spanned: bool = False
    pictured: bool = False

    @property
    def value(self) -> str:
        return " ".join(block.value for block in self.blocks)

    @property
    def text(self) -> Text:
        return join(block.text for block in self.blocks)


class Row(Struct, kw_only=True):
    """One row of a table, empty cells included. `header` is set where the format says so."""

    cells: list[Cell]
    page: int
    header: bool = False

    @property
    def value(self) -> str:
        return " ".join(cell.value for cell in self.cells)


class Bookmark(Struct):
    """A heading that the document itself lists, in its bookmarks, tags or contents. With no page, it may be on any."""

    title: str
    depth: int
    page: int | None = None


class Source(Struct, kw_only=True):
    """A file as read.

    `margins` holds the headers and footers that were left out of the flow, and `unread` the words that have no place
    in it. `unsettled` holds the names of the rows and choices whose mark cannot be read. `defaced` and `clipped` hold
    the paragraphs and rows with words that are crossed or typed over, or cut off. Each of the `outlines` lists
    headings in order; the most trusted comes first. The `tagged` headings are trusted least.
    """

    flow: list[Block | Row]
    pages: int = 1
    margins: list[Block] = field(default_factory=list)
    unread: list[Text] = field(default_factory=list)
    unsettled: list[Text] = field(default_factory=list)
    defaced: list[Text] = field(default_factory=list)
    clipped: list[Text] = field(default_factory=list)
    outlines: list[list[Bookmark]] = field(default_factory=list)
    tagged: list[Bookmark] = field(default_factory=list)
    printed_pages: dict[int, str] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def warn(self, code: str, message: str, page: int | None = None) -> None:
        if (warning := Diagnostic(code=code, message=message, page=page)) not in self.diagnostics[-5:]:
            self.diagnostics.append(warning)

    def warn_of_struck(self, page: int | None = None) -> None:
        self.warn("STRUCK_TEXT", "Struck or hidden words were left out.", page)

    def warn_of_object(self) -> None:
        self.warn("UNREAD_OBJECT", "A large picture or an embedded object, such as a spreadsheet, was not read.")


def is_all_bold(value: str, bold: int) -> bool:
    """Whether so many bold characters are all of some words, less their closing stop and footnote marks."""
    return bold >= len(value.rstrip(" .:*†‡"))


def number_of(value: str) -> str:
    """The list or section number that opens some words, or nothing."""
    found = _NUMBER.match(value)
    return found.group() if found else ""


def marker_of(value: str) -> str:
    """The number that opens some words, or the tick or box, all of which are one kind of marker."""
    return TICKS[0] if len(value) > 1 and value[0] in TICKS else number_of(value)


def unmarked(value: str) -> str:
    """Words without their bullet or number."""
    return value[len(number_of(value)) :].lstrip(f"{BULLET} ")


def blocks_of(flow: Iterable[Block | Row]) -> list[Block]:
    """All the blocks of a flow, with those of its tables cell by cell."""
    blocks: list[Block] = []
    for part in flow:
        blocks += [part] if isinstance(part, Block) else [b for c in part.cells if not c.spanned for b in c.blocks]
    return blocks
