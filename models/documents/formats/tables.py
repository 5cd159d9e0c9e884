"""Tables outside PDF: cells that hold only an icon, tables inside tables, and rows that are typed as lines."""

import re
import unicodedata

from covertrace.models.documents.blocks import TICKS, Block, Cell, Row, blocks_of
from covertrace.models.documents.conventions import DIVISION
from covertrace.models.documents.formats.symbols import icon_named
from covertrace.models.documents.tables.columns import COST, is_generic
from covertrace.models.documents.text import unplaced

WIDTH = 100  # Of a column, where a format has no geometry.
POINTS_PER_SPACE = 5
_CROSSES = ("×", "🚫", "⛔", ":x:")
_NUMBER = re.compile(r"\W*(?:\w?|\d{1,3}(?:\.\d+)*|[ivx]+|[IVX]+)\W*")  # Or a bullet.
_SPACED_CELL = re.compile(r"\S+(?: {1,2}\S+)*")


def cell_of(flow: list[Block | Row], left: float, columns: int, has_picture: bool) -> Cell:
    """A cell. One that only names or draws an icon holds that icon's mark, or is `pictured` if it has no known one."""
    cell = Cell(blocks=blocks_of(flow), left=left, right=left + WIDTH * columns)
    if (mark := _mark(cell.value, has_picture)) is not None:
        cell.blocks, cell.pictured = [Block(text=unplaced(mark))] if mark else [], not mark
    return cell


def _mark(value: str, has_picture: bool) -> str | None:
    """The mark that a cell's words stand for: empty if it is an unknown one, and none if they are ordinary words."""
    if value in _CROSSES:
        return "✗"
    if len(value) > 60 or any(each.isdigit() or each in f"{TICKS}●•" for each in value):
        return None
    if len(value) == 1 and unicodedata.category(value) in ("So", "Co"):
        return ""
    if value.strip("*†‡()[]. ").lower() == "x":  # Typed, it marks its column. A picture so named may mean either.
        return "" if has_picture else None
    return icon_named(value) if has_picture else icon_named(value) or None


def holds_table(flow: list[Block | Row]) -> bool:
    """Whether a cell holds a table with a header of its own. The row around it then only arranges the page."""
    rows = (part for part in flow if isinstance(part, Row) and part.cells and part.cells[0].value)
    return any(row.header or is_generic(row.cells[0].value) for row in rows)


def typed_row(line: str, page: int = 1) -> Row | None:
    """A line as a row, if tabs, bars or wide spaces part a name from a cost or a mark, or part a table's headers."""
    if "\t" in line.strip() or "|" in line:
        words = [each.strip() for each in re.split(r"[\t|]", line.strip().strip("|"))]
        # Several tabs may only line the words up. Before a mark, they say which column it stands in.
        words = words if "|" in line or any(len(each) == 1 for each in words) else list(filter(None, words))
        places = [(WIDTH * index, each) for index, each in enumerate(words)]
    elif "   " in line.strip():
        places = [(POINTS_PER_SPACE * found.start(), found.group()) for found in _SPACED_CELL.finditer(line)]
    else:
        return None
    if len(places) < 2 or len(line) > 400:
        return None
    texts = [unplaced(each, page) for _, each in places]
    name, *values = (text.value for text in texts)
    is_number = _NUMBER.fullmatch(name) or DIVISION.fullmatch(name)
    is_header = is_generic(name) and all(value[:1].isalpha() for value in values)
    has_value = any(len(value) < 80 and (COST.search(value) or value == "X") for value in values)
    if is_number or not (is_header or has_value):
        return None
    edges = [*(left for left, _ in places), places[-1][0] + WIDTH]
    blocks = [[Block(text=text)] if text.value else [] for text in texts]
    cells = [Cell(blocks=own, left=edges[at], right=edges[at + 1]) for at, own in enumerate(blocks)]
    return Row(cells=cells, page=page)
