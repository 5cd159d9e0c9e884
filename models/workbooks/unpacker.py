"""A program that unpacks a workbook from standard input, within a limit on its memory.

A small file can ask the library for gigabytes, as when one long text fills many cells, and the library then aborts its
process. So the process is this one, and not the server's.

It writes pickles: each visible sheet's name and first rows, with the names of the hidden sheets, or else why there are
none; then the further rows of each sheet, in lists, ending with an empty one.
"""

import pickle
import sys
from collections.abc import Iterator
from io import BytesIO
from itertools import islice

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

_ROWS_AT_ONCE = 1000


def _rows(sheet: CalamineSheet) -> Iterator[list[object]]:
    if sheet.start is not None:
        for row in sheet.iter_rows(preserve_errors=True):
            yield [cell.value if isinstance(cell, CellError) else cell for cell in row]


def _send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)


def main(memory: int, head_rows: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ceiling = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (memory if ceiling < 0 else min(memory, ceiling), ceiling))
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(sys.stdin.buffer.read()))
        worksheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        sheets = {
            about.name: _rows(book.get_sheet_by_name(about.name, load_merged_cells=False))
            for about in worksheets
            if about.visible == SheetVisibleEnum.Visible
        }
        heads = {name: list(islice(rows, head_rows)) for name, rows in sheets.items()}
    except MemoryError:
        raise
    except BaseException as error:  # A Rust panic is no Exception, and its class cannot be imported.
        _send(str(error))
        return
    _send((heads, [about.name for about in worksheets if about.visible == SheetVisibleEnum.Hidden]))
    for rows in sheets.values():
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            _send(some)
        _send([])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
