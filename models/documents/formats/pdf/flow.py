"""Sheets, laid out as paragraphs and table rows in reading order."""

from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from covertrace.models.documents.blocks import BULLET, Block, Cell, Row, Source
from covertrace.models.documents.formats.hyphens import Lexicon
from covertrace.models.documents.formats.pdf.columns import arrange
from covertrace.models.documents.formats.pdf.furniture import page_numbers, strip_furniture, strip_overlays
from covertrace.models.documents.formats.pdf.grid import Area, Band, find_bands
from covertrace.models.documents.formats.pdf.paragraphs import paragraphs
from covertrace.models.documents.formats.pdf.sheet import Run, Sheet, is_inside, middle_of
from covertrace.models.documents.text import unplaced

FindBands = Callable[[Sheet], list[Band]]


def lay_out(sheets: list[Sheet], source: Source, find_rows: FindBands) -> None:
    strip_overlays(sheets)
    lexicon = Lexicon(run.text for sheet in sheets for run in sheet.runs)
    sizes = Counter(run.size for sheet in sheets for run in sheet.runs if len(run.text) > 30)
    body_size = sizes.most_common(1)[0][0] if sizes else 10
    _tame_pictures(sheets, body_size)
    _boxes_as_bullets(sheets)
    tables = [find_rows(sheet) for sheet in sheets]
    numbers = page_numbers(sheets)
    source.printed_pages = {page: label for page, (label, _) in numbers.items()}
    margins = strip_furniture(sheets, body_size, {id(run) for _, run in numbers.values()})
    _unmirror(sheets)
    for sheet, bands, margin in zip(sheets, tables, margins, strict=True):
        source.margins += paragraphs(Area(runs=margin), sheet, lexicon)
        if sheet.slanted:
            source.unread.append(unplaced(" ".join(run.text for run in sheet.slanted), sheet.number))
        for side in sheet.sideways:
            side.runs = [run for run in side.runs if not _joins_cell(run, side, sheet, bands)]
        flow = _flow(sheet, bands, lexicon)
        for side in (side for side in sheet.sideways if side.runs):
            top = min(_upright_middle(run, side, sheet)[1] for run in side.runs) / sheet.height
            above = sum(isinstance(part, Row) or part.text.boxes[0].top < top for part in flow)
            flow[above:above] = _flow(side, find_bands(side), lexicon)
        source.flow += flow


def _flow(sheet: Sheet, bands: list[Band], lexicon: Lexicon) -> list[Block | Row]:
    flow: list[Block | Row] = []
    cells: dict[int, list[Block]] = {}
    parts: list[Area | Band] = []
    for runs, rows in _halves(sheet, bands):
        for band in rows:
            parts += [*arrange([run for run in runs if run.base < band.top + 3], sheet.across), band]
            runs = [run for run in runs if run.base >= band.top + 3]
        parts += arrange(runs, sheet.across)
    for part in parts:
        flow += paragraphs(part, sheet, lexicon) if isinstance(part, Area) else [_row(part, sheet, lexicon, cells)]
    return flow


def _upright_middle(run: Run, side: Sheet, sheet: Sheet) -> tuple[float, float]:
    """Where the middle of a sideways run stands on the upright sheet."""
    x, y = run.middle[0] / side.width, run.middle[1] / side.height
    for _ in range((side.turns - sheet.turns) % 4):
        x, y = y, 1 - x
    return x * sheet.width, y * sheet.height


def _joins_cell(run: Run, side: Sheet, sheet: Sheet, bands: list[Band]) -> bool:
    """Put a sideways run in the cell of an upright table that it stands in, as a narrow column's header does."""
    x, y = _upright_middle(run, side, sheet)
    for cell in (cell for band in bands if band.top < y < band.bottom for cell in band.cells):
        if cell.left < x < cell.right:
            base = cell.runs[-1].base + run.size if cell.runs else y
            cell.runs.append(replace(run, left=cell.left + 1, right=cell.right - 1, base=base))
            return True
    return False


def _boxes_as_bullets(sheets: list[Sheet]) -> None:
    """A symbol font's hollow square is only a bullet, unless the document has ticked ones too."""
    squares = [run for sheet in sheets for run in sheet.runs if run.glyph and run.text[0] in "☐☒"]
    if all(run.text[0] == "☐" for run in squares):
        for run in (run for run in squares if run.glyph != "☐"):
            run.text = BULLET + run.text[1:]


def _tame_pictures(sheets: list[Sheet], body_size: float) -> None:
    """Large lettering in the odd picture must not become a heading over the text pages after it."""
    scanned = [sheet for sheet in sheets if sheet.scanned]
    for sheet in scanned if 2 * len(scanned) < len(sheets) else ():
        for run in sheet.runs:
            run.size = min(run.size, body_size + 1)


def _unmirror(sheets: list[Sheet]) -> None:
    """Make indents comparable between left and right pages that have different margins."""
    sides = [[sheet for sheet in sheets if sheet.number % 2 == side and sheet.runs] for side in (0, 1)]
    if all(sides):
        even, odd = (sorted(min(run.left for run in sheet.runs) for sheet in side)[len(side) // 4] for side in sides)
        for sheet in sides[1] if 8 < abs(odd - even) < 60 else ():
            sheet.shift = odd - even


def _halves(sheet: Sheet, bands: list[Band]) -> list[tuple[list[Run], list[Band]]]:
    """The page's two columns, where ruled tables stand inside them beside text. Otherwise the whole page."""
    left = [band for band in bands if band.cells[-1].right < 0.53 * sheet.width]
    right = [band for band in bands if band.cells[0].left > 0.47 * sheet.width]
    second = [run for run in sheet.runs if run.left > 0.47 * sheet.width]
    first = [run for run in sheet.runs if run.left <= 0.47 * sheet.width]
    crossing = sum(run.right > 0.53 * sheet.width for run in first)
    if bands and len(left) + len(right) == len(bands) and min(len(first), len(second)) > max(5, 5 * crossing):
        return [(first, left), (second, right)]
    return [(sheet.runs, bands)]


def _row(band: Band, sheet: Sheet, lexicon: Lexicon, read: dict[int, list[Block]]) -> Row:
    cells = []
    for area in band.cells:
        spanned = id(area) in read
        if not spanned:
            read[id(area)] = paragraphs(area, sheet, lexicon)
        bounds = area.left, band.top, area.right, band.bottom
        pictured = any(is_inside(middle_of(mark), bounds) for mark in sheet.marks)
        cells.append(Cell(blocks=read[id(area)], left=area.left, right=area.right, spanned=spanned, pictured=pictured))
    return Row(cells=cells, page=sheet.number)
