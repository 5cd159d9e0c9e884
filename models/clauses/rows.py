"""What marks and a row's cells show, whatever the model made of the words beside them."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from covertrace.models.clauses.typed import Typed
from covertrace.models.documents.elements import Element, RowCell

_TICKS = frozenset(("✓", "☒", "x", "y", "yes", "•", "●"))
_CROSSES = frozenset(("✗", "☐", "n", "no"))
_PRICING = ("cost", "covered", "not_covered")


def read_together(typed: Sequence[Typed], elements: Sequence[Element]) -> list[Typed]:
    by_element = groupby(typed, key=lambda each: each.piece.element)
    return [each for number, own in by_element for each in _element(list(own), elements[number])]


def _element(typed: list[Typed], element: Element) -> Iterator[Typed]:
    """A row grants nothing if each cell that would price it in network refuses it."""
    cells = {at: _cell(each, element) for at, each in enumerate(typed) if each.piece.note is not None}
    pricing = [
        each
        for each in cells.values()
        if (cell := _cell_of(each, element)) and cell.holds in _PRICING and cell.network != "out_of_network"
        if each.piece.opens and each.chances
    ]
    stances = {each.stance for each in pricing} if element.form == "row" else set()
    for at, each in enumerate(typed):
        if at in cells or each.kind:
            yield cells.get(at, each)
        elif stances == {"excludes"}:
            yield _poled(each, max(each.chances.get("excludes", 0), min(cell.chances["excludes"] for cell in pricing)))
        elif stances == {"grants"} and all(cell.chances["grants"] == 1 for cell in pricing):
            yield _poled(each, 0)
        else:
            yield _marked(each, typed[0].piece.mark)


def _marked(each: Typed, mark: str) -> Typed:
    """A cross or an empty box refuses a benefit, and takes an item off a list for authorization.

    In a list of exclusions a cross is only a bullet, while an empty box is an exclusion that was not chosen.
    """
    if mark not in ("✗", "☐") or not each.chances:
        return each
    if each.stance == "needs_authorization" or (mark == "☐" and each.stance == "excludes"):
        return each._replace(chances={})
    return _poled(each, 1) if each.piece.opens or each.stance == "grants" else each


def _cell_of(each: Typed, element: Element) -> RowCell | None:
    note = each.piece.note
    return element.cells[note] if note is not None and note < len(element.cells) else None


def _mark(cell: RowCell) -> str:
    return cell.text.value.casefold().strip(" .*†‡")


def _cell(each: Typed, element: Element) -> Typed:
    """A bare mark means what its column's header says."""
    cell = _cell_of(each, element)
    if cell is None or each.kind or _mark(cell) not in _TICKS | _CROSSES:
        return each
    is_ticked = _mark(cell) in _TICKS
    if cell.holds == "authorization":
        return each._replace(chances={"needs_authorization" if is_ticked else "waives_authorization": 1.0})
    if cell.holds == "not_covered":
        return _poled(each, 1) if is_ticked or _mark(cell) == "✗" else each._replace(chances={})
    return _poled(each, float(not is_ticked)) if cell.holds == "covered" else each


def _poled(each: Typed, excludes: float) -> Typed:
    return each._replace(chances=each.chances | {"excludes": float(excludes), "grants": round(1.0 - excludes, 2)})
