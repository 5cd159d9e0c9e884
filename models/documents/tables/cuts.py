"""Rows that a page break has cut in two, and rows that no rule parts."""

import re
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from covertrace.models.documents.blocks import Block, Cell, Row, is_all_bold
from covertrace.models.documents.conventions import CONTINUED, FINISHED, NOTE, SENTENCE, dangles, key_of
from covertrace.models.documents.tables.columns import COST, NAMING, Column
from covertrace.models.documents.text import Text

_AS_BEFORE = re.compile(r"(?:see|continued from) (?:the )?(?:previous|prior|preceding) page\W*$", re.IGNORECASE)


def is_title(block: Block) -> bool:
    """Whether a block is set as the title of a row or a group of rows. A remark in brackets may follow."""
    name = block.value.partition(" (")[0]
    if not is_all_bold(name, block.bold) or block.is_bulleted or NOTE.fullmatch(name) or name[0].islower():
        return False
    is_lead = name.endswith(":") and (len(name.split()) > 6 or SENTENCE.search(name))
    return not (is_lead or name.endswith(".") or len(name.split()) > 30 or block.text.words > 50)


def rejoin(last: Row, row: Row, columns: list[Column], repeats: list[Text]) -> bool:
    """Add the first row of a page to the last of the page before, if it is the rest of it, and say whether it is."""
    rests = [_rest(cell, last) for cell in row.cells]
    names = [rest for rest, column in zip(rests, columns, strict=True) if column.role in NAMING]
    values = [rest[0] for rest, column in zip(rests, columns, strict=True) if column.role not in NAMING and rest]
    name = next((rest[0] for rest in names if rest), None)
    is_announced = len(names) == 1 and len(names[0]) < len(row.cells[0].blocks)
    if name and not is_announced and not _goes_on(last, row, name, values):
        return False
    for cell, rest in zip(row.cells, rests, strict=True):
        above = max(last.cells, key=lambda each: min(each.right, cell.right) - max(each.left, cell.left))
        new = [] if rest and above.value == cell.value else rest
        repeats += [block.text for block in cell.blocks if block not in new]
        above.blocks += new  # In place, since the rows that a cell spans share its list.
    return True


def _rest(cell: Cell, last: Row) -> list[Block]:
    """A cell's blocks, less those that only say that it goes on."""
    blocks = [block for block in cell.blocks if not _AS_BEFORE.match(block.value)]
    said = key_of(last.cells[0].value)
    for count, block in enumerate(blocks[:2], 1):
        if CONTINUED.search(block.value) and (block.all_bold or said.startswith(key_of(blocks[0].value)[:20])):
            return blocks[count:]
    return blocks


def _goes_on(last: Row, row: Row, name: Block, values: list[Block]) -> bool:
    """Whether a row ends a sentence, adds items at the same costs, or has no cost of its own after a row that has."""
    before = last.cells[0]
    if is_title(name):
        return False
    if not name.marker and (name.value[0].islower() or dangles(before.value)):
        return True
    if name.is_bulleted and [cell.value for cell in row.cells[1:]] == [cell.value for cell in last.cells[1:]]:
        return True
    if values:
        return all(block.value[0].islower() for block in values)
    is_long = len(before.value) > 150 or any(map(is_title, before.blocks[:1]))
    is_remark = FINISHED.search(name.value[-4:]) and any(cell.blocks for cell in last.cells[1:])
    return bool(name.marker or is_long or is_remark)


def parted(row: Row, columns: list[Column]) -> Iterator[Row]:
    """A row in which each of several short costs is level with a name of its own, as one row for each."""
    names = [cell for cell, column in zip(row.cells, columns, strict=True) if column.role in NAMING]
    costs = [cell for cell, column in zip(row.cells, columns, strict=True) if column.role == "cost" and cell.blocks]
    are_own = names and costs and not any(cell.spanned for cell in names[-1:] + costs)
    tops = _shared_tops(names[-1], costs) if are_own else []
    if len(tops) < 2:
        yield row
        return
    for index, (top, bottom) in enumerate(pairwise([-1, *tops, 2])):
        cells = [
            replace(cell, blocks=[block for block in cell.blocks if top <= _top(block) + 0.004 < bottom])
            if any(cell is each for each in (names[-1], *costs))
            else replace(cell, spanned=cell.spanned or index > 0)
            for cell in row.cells
        ]
        yield replace(row, cells=cells)


def _top(block: Block) -> float:
    return block.text.boxes[0].top


def _shared_tops(name: Cell, costs: list[Cell]) -> list[float]:
    tops = [_top(block) for block in costs[0].blocks]
    blocks = [block for cell in costs for block in cell.blocks]
    if len(set(tops)) < len(tops) or any(len(cell.blocks) != len(tops) for cell in costs):
        return []
    are_costs = all(COST.search(each.value[:25]) and ":" not in each.value and each.text.words < 25 for each in blocks)
    starts = [_top(block) for block in name.blocks if block.text.words < 30 and not block.value[0].islower()]
    is_level = all(any(abs(start - top) < 0.004 for start in starts) for top in tops)
    return tops if are_costs and is_level and len({block.page for block in name.blocks}) == 1 else []
