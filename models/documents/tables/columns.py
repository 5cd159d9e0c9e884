"""What each column of a table holds, from its header or, failing that, its cells."""

import re
from functools import cache
from itertools import pairwise
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from covertrace.models.documents.blocks import Cell, Row
from covertrace.models.documents.elements import Holds
from covertrace.models.documents.options import option_in
from covertrace.models.documents.text import Text, join
from covertrace.schemas.plans import Network

Role = Literal["name", "code", "description"] | Holds
NAMING = ("name", "code", "description")  # The columns that hold a row's own words.


@cache
def _pattern(*choices: str) -> re.Pattern[str]:
    """Any of some choices, in any case. An apostrophe stands for either kind, and ~ for a hyphen, space or neither."""
    return re.compile("|".join(choices).replace("'", "['’]").replace("~", "[- ]?"), re.IGNORECASE)


COST = _pattern(
    r"\$\s?\d|\d\s?%",
    r"\b(?:no (?:charge|cost|copay|coverage)|nothing|not covered|all charges|co~pay|co~insurance|deductible"
    r"|(?:covered|paid) in full)",
    r"^(?:covered|you pay|plan pays|same as|yes$|no$|excluded$|[✓✗☒☐]$)",
)
_NAME = _pattern(
    r"(?:(?:covered|common|medical|health|care|plan|eligible|types? of|description of|your|the|specific|other|and|or"
    r"|&|dental|vision)[ /])*"
    r"(?:(?:services?|benefits?|descriptions?|events?|items?|procedures?|features?|expenses?|category|treatments?"
    r"|suppl(?:y|ies)|highlights|type|name|coverage)[ /]?(?:(?:and|or) )?)+"
    r"(?:you may need|that are covered(?: for you)?|covered|we cover)?\W*",
    r"(?:what(?:'s| is) covered|what we cover|covered)\W*",
)
_OUTSIDE = r"out~of~(?:network|plan|area)|non~(?:network|participating|preferred|plan|par\b|ppo|contract|member)"
_OUT_OF_NETWORK = _pattern(rf"\b(?:{_OUTSIDE})")
_IN_NETWORK = _pattern(r"\b(?:network|participating|preferred|ppo|member|tier)\b(?! (?:cost|pays?))")
_LIMIT = (
    r"\b(?:covered (?:only|under|in some|with)|limit|conditions|notes?\b|comments|restrictions|exceptions"
    r"|need to know|criteria|frequency|how often|maximum)"
)
_DESCRIBING = "what (?:you get|we cover|is covered|'s covered)|description|coverage|details"
_PAYING = r"pays?\b|costs?\b|co~pay|co~insurance|amount|benefit level|charge"
_ROLES: tuple[tuple[Role, str], ...] = (  # The first that fits a header is its role.
    ("description", rf"^(?:{_DESCRIBING})\b(?! (?:limit|note|code))"),
    ("not_covered", r"^\W*(?:services |what is |what's )?(?:not|never) covered"),
    ("limit", _LIMIT),
    ("authorization", r"\b(?:(?:prior |pre-?)(?:auth|approv|cert)|authori[sz]ation|approval|(?:an|our) OK|PA\b)"),
    ("not_covered", r"not covered|non~covered|exclu(?:ded|sions)|(?:is|are)n't covered|(?:not|n't) cover"),
    ("covered", r"^(?:is it )?(?:covered|included)\W*$"),
    ("cost", rf"\b(?:{_PAYING}|network|tier|preferred|participating|option\b|ppo|hmo|plan [A-Z1-9]\b)"),
    ("code", r"\b(?:codes?\b|cpt|hcpcs)"),
    ("description", r"description|details|what(?:'s| is) covered|coverage|covered services|benefits?\b|explanation"),
)
_VALUE = _pattern(
    r"\$\s?\d|\d\s?%|^(?:(?:in|out~of)~network:|no charge|no co~pay|nothing|all charges|see\b(?! pages?$)"
    r"|there is no|covered (?:according|in full|(?:only )?(?:if|when) \w))"
)


class Column(Struct, kw_only=True):
    role: Role
    left: float
    right: float
    header: Text = Text()
    network: Network | None = None
    option: str = ""


def is_generic(name: str) -> bool:
    """Whether a header, such as "Covered service", names no service in particular."""
    return not name or (len(name) < 80 and bool(_NAME.fullmatch(name)))


def network_in(words: str) -> Network | None:
    """The one side of the network that some words name."""
    is_inside, is_outside = _IN_NETWORK.search(_OUT_OF_NETWORK.sub("", words)), _OUT_OF_NETWORK.search(words)
    if is_outside:
        is_both = re.search(r"(?i)\bin[- ]network|^network|^in\b", words)
        return "out_of_network" if not is_both else None if "out" in words.lower() else "in_network"
    return "in_network" if is_inside else None


def holds_of(header: str) -> Role:
    role: Role = next((role for role, words in _ROLES if _pattern(words).search(header)), "other")
    return "cost" if role in ("other", "description") and _OUT_OF_NETWORK.search(header) else role


def read_header(row: Row, opens_table: bool) -> list[Column] | None:
    """The columns that a row heads, or nothing if it is not a header."""
    first, *others = row.cells
    if not row.header and any(len(cell.value) > 160 or _VALUE.search(cell.value) for cell in row.cells):
        return None
    columns = [_column(cell, index == 0) for index, cell in enumerate(row.cells)]
    known = [column for column in columns[1:] if column.role != "other"]
    tested = 1 if first.value and is_generic(first.value) else None  # Beside such a name, a remark may follow a header.
    bold = all(block.all_bold for cell in others for block in cell.blocks[:tested])
    short = all(len(cell.value.split()) <= 12 and not cell.value.endswith(".") for cell in others)
    is_named = first.value and (is_generic(first.value) or holds_of(first.value) in ("code", "not_covered"))
    answers = any(column.role in ("covered", "not_covered") for column in known) and not opens_table
    is_bare = not first.value and opens_table and all(column.role == "cost" for column in columns[1:])
    are_labels = all(cell.blocks and cell.blocks[0].all_bold and cell.value[0].isalpha() for cell in row.cells)
    is_set_as_one = bold and short and not answers and (known or (opens_table and are_labels))
    if not (row.header or is_set_as_one or (known and short and is_bare) or (known and is_named and (bold or short))):
        return None
    for before, column in pairwise(columns):
        column.role = "other" if column.role == "name" and before.role not in NAMING else column.role
    marks = holds_of(first.value)
    if others and columns[1].role == "name" and marks in ("covered", "not_covered") and len(first.value) < 15:
        columns[0].role = marks  # The column of ticks stands before that of the names.
    if len({column.option for column in columns if column.option}) < 2:
        for column in columns:
            column.option = ""
    return columns


def _column(cell: Cell, is_first: bool) -> Column:
    name, role = cell.value, holds_of(cell.value)
    names_rows = name and is_generic(name) and re.search(r"(?i)service|procedure|item", name) and "overed" not in name
    if (is_first and role != "code") or names_rows:
        role = "name"
    option = option_in(name) if role in ("cost", "other") else ""
    role, network = "cost" if option else role, None if role in NAMING else network_in(name)
    return Column(role=role, left=cell.left, right=cell.right, header=cell.text, network=network, option=option)


def under(column: Column, above: list[Column]) -> Column:
    """A column of a header's second row, with what the one over it adds."""
    over = next((each for each in above if each.left <= (column.left + column.right) / 2 < each.right), column)
    if over.header == column.header or column.role == "name":
        return column
    role, header = over.role if column.role == "other" else column.role, join((over.header, column.header))
    network, option = column.network or over.network, column.option or over.option
    return replace(column, role=role, header=header, network=network, option=option)


def columns_of(row: Row, header: list[Column]) -> list[Column] | None:
    """The header's column for each cell, or nothing if the row belongs to another table."""
    if len(header) == len(row.cells):
        shifts = [cell.left - column.left for cell, column in zip(row.cells[1:], header[1:], strict=True)]
        if all(abs(shift) < 70 for shift in shifts):
            return header
    edges = [cell.left for cell in row.cells[1:]]
    shared = sum(any(abs(column.left - edge) < 25 for edge in edges) for column in header[1:])
    if not header or shared < min(len(edges), len(header) - 1):
        return None
    columns = [_over(cell, header) for cell in row.cells]
    return [columns[0] if columns[0].role in NAMING else header[0], *columns[1:]]


def _over(cell: Cell, header: list[Column]) -> Column:
    """The column that a cell lies in. One that runs across networks or options holds for them all."""

    def overlap(column: Column) -> float:
        return min(column.right, cell.right) - max(column.left, cell.left)

    best = max(header, key=overlap)
    spanned = [best, *(column for column in header if overlap(column) > 0.6 * (column.right - column.left))]
    network = best.network if len({column.network for column in spanned if column.role == best.role}) == 1 else None
    option = best.option if len({column.option for column in spanned if column.role == best.role}) == 1 else ""
    return replace(best, network=network, option=option, header=best.header if network == best.network else Text())


def guess_columns(row: Row) -> list[Column]:
    """With no header, a short cell that speaks of money is a cost, and what stands before the first is the name."""
    costs = [bool(COST.search(cell.value[:80])) and len(cell.value) < 300 for cell in row.cells]
    first = costs.index(True, 1) if any(costs[1:]) else 1
    return [
        Column(role="name" if index < first else "cost" if costs[index] else "other", left=cell.left, right=cell.right)
        for index, cell in enumerate(row.cells)
    ]
