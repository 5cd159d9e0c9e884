"""What an XLSX workbook says by its formatting alone: struck-out cells, leading zeros and merged cells."""

import re
import warnings
import zipfile
from io import BytesIO
from typing import Any

from python_calamine import CalamineWorkbook

from covertrace.models.documents.blocks import Source
from covertrace.schemas.base import InputError

Sheets = dict[str, list[list[str]]]

_STYLES = "xl/styles.xml"
_TELLING = re.compile(rb'<(?:\w+:)?strike\b|formatCode="00000')


def as_shown(data: bytes, sheets: Sheets, source: Source) -> Sheets:
    """Change the cells' values to what a person sees. They were unpacked safely, so the file may be opened here."""
    if not zipfile.is_zipfile(BytesIO(data)):
        return sheets
    with zipfile.ZipFile(BytesIO(data)) as archive:
        if _STYLES not in archive.namelist():
            return sheets
        styled = _with_styles(data) if _TELLING.search(archive.read(_STYLES)) else None
    book = CalamineWorkbook.from_filelike(BytesIO(data))
    for page, (name, rows) in enumerate(sheets.items(), 1):
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        if sheet.start is None:
            continue
        left = sheet.start[1]  # The rows start at the sheet's top, but at its first filled column.
        if styled and _restyle(rows, styled[name].iter_rows(1, len(rows), left + 1, left + len(rows[-1]))):
            source.warn_of_struck(page)
        for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1] if 0 <= column - left < len(rows[-1]) else ():
                row[column - left] = rows[top][column - left] if any(row) else ""
    return sheets


def _with_styles(data: bytes) -> Any:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # Of the parts of a workbook that it passes over.
            return openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True)
    except (KeyError, TypeError, ValueError, SyntaxError) as error:
        raise InputError(f"its formatting cannot be read ({error!a:.100}): save it again, or as CSV") from None


def _restyle(rows: list[list[str]], styled: Any) -> bool:
    """Pad numbers as they are shown and empty the struck cells. Return whether any was struck."""
    is_struck = False
    for row, cells in zip(rows, styled, strict=False):
        for at, cell in enumerate(cells):
            if row[at] and cell.font and cell.font.strike:
                row[at], is_struck = "", True
            elif row[at].isdecimal() and cell.number_format == "00000":
                row[at] = row[at].zfill(5)
    return is_struck
