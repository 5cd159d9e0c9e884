"""Headings and criteria that a document has set inside its tables, taken out of them."""

from collections.abc import Sequence

from msgspec.structs import replace

from covertrace.models.documents.blocks import Block, Cell, Row
from covertrace.models.payer.read.codes import has_code, is_only_codes
from covertrace.models.payer.read.wording import ruling_of

_LONGEST_BAND, _SHORTEST_STATEMENT = 25, 9  # In words.


def unboxed(flow: Sequence[Block | Row], *, is_policy: bool) -> list[Block | Row]:
    """The flow, with paragraphs in place of such rows."""
    parts: list[Block | Row] = []
    for part, after in zip(flow, [*flow[1:], None], strict=False):
        if isinstance(part, Row) and is_policy and (blocks := _criteria(part)):
            parts += blocks
        else:
            parts.append(_title(part.cells[0]) if isinstance(part, Row) and _is_band(part, after) else part)
    return parts


def _is_band(row: Row, after: Block | Row | None) -> bool:
    """Whether a row has only its first cell, which is wide, or rules on the codes that follow in its column."""
    first, *others = row.cells
    if not first.blocks or any(cell.blocks for cell in others):
        return False
    if first.right - first.left > 0.6 * (row.cells[-1].right - first.left):
        return True
    is_heading = ruling_of(first.value) and first.text.words < _LONGEST_BAND and not has_code(first.value)
    return bool(is_heading) and isinstance(after, Row) and is_only_codes(after.cells[0].value.upper())


def _criteria(row: Row) -> list[Block]:
    """A row with no codes, whose last cell says when a service is covered. A cell before it names the service."""
    *names, last = [cell for cell in row.cells if cell.blocks] or row.cells
    if len(names) > 1 or last.text.words < _SHORTEST_STATEMENT or has_code(row.value):
        return []
    is_stating = ruling_of(last.value) == "covered" and (names or len(last.blocks) > 1)
    return [*map(_title, names), *last.blocks] if is_stating and not any(is_only_codes(n.value) for n in names) else []


def _title(cell: Cell) -> Block:
    return replace(cell.blocks[0], text=cell.text, bold=len(cell.value))
