"""The lines of a workbook."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from covertrace.intake.lines import Item, Notice
from covertrace.intake.tables.headings import ColumnChoices
from covertrace.intake.tables.layout import HEAD_ROWS, TextRow, find_layout, no_heading, read_table
from covertrace.intake.transcript import Sheet, Transcript
from covertrace.models.workbooks.sheets import Unpacked, texts, unpacked
from covertrace.schemas.base import InputError


def read_workbook(content: bytes, choices: ColumnChoices, transcript: Transcript | None) -> Iterator[Item]:
    """The lines of every visible sheet with a code heading or, if none has one, of those that are bare lists."""
    with unpacked(content, HEAD_ROWS) as sheets:
        yield from _read_sheets(sheets, choices, transcript)
        yield from (Notice(f"sheet {name!r}", "it was passed over: it is hidden") for name in sheets.hidden)


def _read_sheets(sheets: dict[str, Unpacked], choices: ColumnChoices, transcript: Transcript | None) -> Iterator[Item]:
    layouts = {name: find_layout(list(map(texts, head)), choices) for name, (head, _) in sheets.items()}
    if not any(layouts.values()):
        raise InputError(no_heading(choices))
    headed = any(layout and layout.headings for layout in layouts.values())
    for name, (head, cells) in sheets.items():
        layout = layouts[name]
        headings = _where(name, layout.start) if layout and layout.headings else None
        sheet = Sheet(name, len(head[0]) if head else 0, headings)
        rows = _rows(sheet, cells, transcript)
        if layout and bool(layout.headings) == headed:
            yield from read_table(islice(rows, layout.start, None), layout)
        else:
            deque(rows, maxlen=0)
            if head:
                yield Notice(f"sheet {name!r}", f"it was passed over: {no_heading(choices)}")


def _where(name: str, number: int) -> str:
    return f"sheet {name!r} row {number}"


def _rows(sheet: Sheet, rows: Iterable[list[object]], transcript: Transcript | None) -> Iterator[TextRow]:
    for number, row in enumerate(rows, 1):
        where = _where(sheet.name, number)
        if transcript:
            transcript.rows[where] = sheet, row
        yield where, texts(row)
