"""Tables and columns that plain text lines up with spaces or bars."""

import re
from itertools import groupby, pairwise, zip_longest

from covertrace.models.documents.formats.tables import typed_row
from covertrace.models.documents.tables.columns import COST, holds_of, is_generic

WIDEST = 400
_WALLS = str.maketrans("│┃║", "|||")
_GUTTER = re.compile(r" *\| *| {2,}")
_SIGNS_OF_PROSE = (".{25}", "\n[a-z]", r"(?m)\.$")  # A long line, one that is wrapped, and a sentence's end.
RULE = re.compile(r"[-=_*+|: ─-╿]{3,}")


def in_reading_order(page: str) -> list[str]:
    """A page's lines, with each row of a table on one, and with two columns of text one after the other."""
    stretches = groupby(page.translate(_WALLS).splitlines(), key=lambda line: bool(line.strip()))
    return [line for _, stretch in stretches for line in _ordered(list(stretch))]


def _ordered(lines: list[str]) -> list[str]:
    typed = [line.rstrip() for line in lines if not RULE.fullmatch(line.strip())]
    if len(typed) < 2 or any("\t" in line or len(line) > WIDEST for line in typed):
        return lines
    places = zip_longest(*typed, fillvalue=" ")
    outline = "".join(each[0] if {*each} in ({" "}, {"|"}) else "x" for each in places)
    edges = [0, *(gutter.end() for gutter in _GUTTER.finditer(outline.rstrip("| ")) if gutter.start()), WIDEST]
    rows = [[line[start:end].strip("| ") for start, end in pairwise(edges)] for line in typed]
    if len(edges) == 3 and (are_lists := _are_lists(rows)) | _are_prose(rows):
        marked = [[f"- {cell}" if are_lists and cell[:1].isupper() else cell for cell in row] for row in rows[1:]]
        return [cell for column in zip(rows[0], *marked, strict=True) for cell in (*column, "")]
    whole = rows[:1]
    for row in rows[1:]:
        if len("".join(whole[-1])) < WIDEST and _goes_on(whole[-1], row):
            row = [f"{above} {cell}".strip() for above, cell in zip(whole.pop(), row, strict=True)]
        whole.append(row)
    table = [f"|{'|'.join(row)}|" for row in whole]
    is_table = len(edges) > 2 and 2 * sum(typed_row(line) is not None for line in table) > len(table)
    return [line if typed_row(line) else " ".join(line.split("|")) for line in table] if is_table else lines


def _are_lists(rows: list[list[str]]) -> bool:
    """Whether two columns list what is covered and what is not. Marks in the second would make them a table."""
    are_labels = rows[0][0] and is_generic(rows[0][0]) and holds_of(rows[0][1]) == "not_covered"
    return bool(are_labels) and not any(len(row[1]) == 1 or COST.match(row[1]) for row in rows[1:])


def _are_prose(rows: list[list[str]]) -> bool:
    sides = ["\n".join(side) for side in zip(*rows, strict=True)]
    return all(re.search(sign, side) for side in sides for sign in _SIGNS_OF_PROSE)


def _goes_on(row: list[str], line: list[str]) -> bool:
    """Whether a line is the rest of a row: it has no name, or goes on with the name and gives no second cost."""
    are_priced = all(any(map(COST.search, each[1:])) for each in (row, line))
    return not line[0] or (line[0][0].islower() and not are_priced and not is_generic(row[0]))
