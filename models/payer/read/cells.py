"""What a row's cells say, by their columns: yes or no, dates, and the cases that the row is limited to."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from msgspec.structs import replace

from covertrace.models.documents.text import Text, join
from covertrace.models.payer.read.dates import date_in, is_unread_date
from covertrace.models.payer.read.entries import LabelledCell
from covertrace.models.payer.read.leaves import criterion, qualifier
from covertrace.models.payer.read.wording import (
    AUTHORIZATION,
    DIRECTIONS,
    EXCEPTION,
    YES_OR_NO,
    Ruling,
    product_lines,
    ruling_of,
)
from covertrace.schemas.payer import Criterion

_YES = re.compile(rf"(?:y|yes|x|true|required)\b|[✓☒•]|{AUTHORIZATION}(?:\W*$|,)", re.I)
_NO = re.compile(r"(?:n|no|false|none|n/a)\W*$|no ?[,;:(–—-]|[✗☐]", re.I)
_GOES_ON = re.compile(rf"(?:y|yes)\W+\w+ \w|.*\b(?:{AUTHORIZATION}|required) (?:for|after|in|with) ", re.I)
_UNLIMITED = re.compile(r"(?:all|any)(?: \w+){0,3}\.?|n/?a|none|\W*", re.I)
_UNSETTLED = re.compile(
    r"\b(?:conditional\w*|varies|depends|sometimes|maybe|pending|under review|case.by.case)\b", re.I
)
_LIVE = re.compile(r"(?:active|current|existing|new|add|added|revised|updated|unchanged|no change)\b", re.I)
_OF_REMARKS = re.compile(
    r"(?!.*categor).*\b(?:notes?|comments?|remarks?|restrictions?|additional info\w*|appl(?:y|ies) to)\b", re.I
)
_CLERICAL = re.compile(  # Words about the paperwork, or about the row itself, and not about cases.
    r"\b(?:forms?|invoice|portal|records|notes|document\w*|polic\w+|guidelines?|criteria|codes?|vendor|effective|review\w*)\b",
    re.I,
)
_NO_AGE_LIMIT = 99
_LONGEST_NEWS = 4  # In words, such as "Added in January 2025".
_DENIED: dict[Ruling, Ruling] = {
    "authorization": "no_authorization",
    "no_authorization": "authorization",
    "covered": "not_covered",
    "not_covered": "covered",
}
_WEIGHTIEST_FIRST: tuple[Ruling, ...] = ("not_covered", "authorization", "no_authorization", "covered")


def ticked(cells: Sequence[LabelledCell]) -> Ruling | None:
    """What the columns of yes and no say. A row that is blank where others have a mark is as good as removed."""
    said = {_tick(cell) for cell in cells if cell.kind == "tick"}
    products = [cell for cell in cells if cell.kind == "product"]
    applying = _applying(products)
    if products and not applying:
        if all(_of_product(cell) == "covered" and ruling_of(cell.header.value) for cell in products):
            return "covered"
        return "no_authorization" if all(cell.text.value for cell in products) else "removed"
    if len(stated := set(map(_of_product, applying))) == 1 and stated & {"not_covered", "authorization"}:
        return stated.pop()
    if any(cell.kind == "tick" and not cell.text.value for cell in cells) and not any(map(_is_marked, cells)):
        return "removed"
    return next((ruling for ruling in _WEIGHTIEST_FIRST if ruling in said), None)


def _tick(cell: LabelledCell) -> Ruling | None:
    header = cell.header.value
    is_coverage = "cover" in header.lower() and not re.search(AUTHORIZATION, header, re.I)
    asked = ruling_of(header) or ("covered" if is_coverage else "authorization")
    return _DENIED.get(asked) if _NO.match(cell.text.value) else asked if _YES.match(cell.text.value) else None


def _applying(products: Sequence[LabelledCell]) -> list[LabelledCell]:
    """The product lines that a row is for. Where some need authorization, those that do not cover it are left out."""
    applying = list(filter(_applies, products))
    return [cell for cell in applying if _of_product(cell) != "not_covered"] or applying


def _applies(product: LabelledCell) -> bool:
    value, said = product.text.value, _of_product(product)
    return said not in ("no_authorization", "covered") if said else bool(value) and not _NO.match(value)


def _of_product(cell: LabelledCell) -> Ruling | None:
    """What a product line's cell says in words, or by its yes or no if its header asks "covered?"."""
    if re.fullmatch(AUTHORIZATION, cell.text.value, re.I):
        return "authorization"
    return ruling_of(cell.text.value) or (_tick(cell) if ruling_of(cell.header.value) == "covered" else None)


def _is_marked(cell: LabelledCell) -> bool:
    return bool(_YES.match(cell.text.value) or ruling_of(cell.text.value))


def lists_covered_uses(cell: LabelledCell) -> bool:
    """Whether a column such as "Covered diagnoses" gives the exceptions to a row that is not covered."""
    return cell.kind in ("diagnosis", "place", "limit") and ruling_of(cell.header.value) == "covered"


def limits(cells: Sequence[LabelledCell], heading: tuple[str, ...]) -> Iterator[Criterion]:
    """A qualifier for the product lines that say yes, if some say no, and for each cell that narrows the row."""
    products = [cell for cell in cells if cell.kind == "product"]
    if 0 < len(applying := _applying(products)) < len(products):
        yield qualifier(join((cell.header for cell in applying), " or "), heading)
    for cell in cells:
        value = cell.text.value
        is_limit = cell.kind in ("diagnosis", "place", "limit") and not _UNLIMITED.fullmatch(value)
        words = join((cell.header, cell.text), ": ")
        if (is_limit and product_lines(value) < 3 and not YES_OR_NO.fullmatch(value)) or _is_unsettled(cell):
            yield qualifier(words, heading, undotted=cell.kind == "diagnosis")
        elif cell.kind in ("youngest", "oldest") and value.isdecimal() and 0 < int(value) < _NO_AGE_LIMIT:
            youngest, oldest = (int(value), None) if cell.kind == "youngest" else (None, int(value))
            yield replace(criterion(words, heading), min_age=youngest, max_age=oldest, sufficient=True, necessary=True)


def exceptions(cells: Sequence[LabelledCell], heading: tuple[str, ...]) -> Iterator[Criterion]:
    """Each cell under "Exceptions" that only names a case. One that says more is read as a note."""
    for cell in (cell for cell in cells if cell.kind == "note" and EXCEPTION.match(cell.header.value)):
        value = cell.text.value
        if not (_UNLIMITED.fullmatch(value) or _NO.match(value) or ruling_of(value) or EXCEPTION.search(value)):
            yield qualifier(join((cell.header, cell.text), ": "), heading)


def remarks(cells: Sequence[LabelledCell]) -> list[Text]:
    """The cells in which a payer says more about a row: its comments, its status, and a yes that goes on."""
    return [
        cell.text
        for cell in cells
        if (cell.kind == "note" and (cell.is_status or _OF_REMARKS.match(cell.header.value)))
        or (cell.kind in ("tick", "product") and _GOES_ON.match(cell.text.value))
    ]


def is_idle(remark: str) -> bool:
    """Whether a remark plainly leaves its row as it is."""
    is_news = _LIVE.match(remark.lstrip("*†‡ ")) and len(remark.split()) <= _LONGEST_NEWS
    return bool(is_news or _UNLIMITED.fullmatch(remark) or DIRECTIONS.search(remark) or _CLERICAL.search(remark))


def _is_unsettled(cell: LabelledCell) -> bool:
    """Whether a status says "it depends", or a status or last day cannot be read. Such a row is never firm."""
    value = cell.text.value
    if cell.kind == "to":
        return is_unread_date(value)
    is_unread = (cell.kind == "tick" or cell.is_status) and not (
        ruling_of(value) or _YES.match(value) or _NO.match(value) or _LIVE.match(value) or _UNLIMITED.fullmatch(value)
    )
    return is_unread or (cell.kind in ("tick", "note") and bool(_UNSETTLED.match(value)))


def dates(cells: Sequence[LabelledCell]) -> tuple[date | None, date | None]:
    """The row's first and last days."""
    days = {cell.kind: date_in(cell.text.value) for cell in reversed(cells) if cell.kind in ("from", "to")}
    return days.get("from"), days.get("to")
