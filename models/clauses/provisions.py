"""Typed clauses, put together as provisions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile

from covertrace.models.clauses.grouping import groups
from covertrace.models.clauses.rows import read_together
from covertrace.models.clauses.traits import scope_of
from covertrace.models.clauses.typed import Typed
from covertrace.models.documents.layout import Element, Layout
from covertrace.models.documents.text import Text, join
from covertrace.schemas.base import digest
from covertrace.schemas.plans import Box, Clause, Kind, Note, NoteRole, Provision

_SHORT_ROW, _MOST_WORDS_IN_CELLS = 60, 60
_ROLES: dict[str, NoteRole] = {"cost": "cost", "covered": "cost", "authorization": "column", "not_covered": "column"}


def provisions_of(layout: Layout, typed: Sequence[Typed]) -> Iterator[Provision]:
    """Every word of a layout, in provisions. An id comes from the words and headings, so it lasts while they do."""
    elements, typed = layout.elements, read_together(typed, layout.elements)
    noted: defaultdict[int, list[Typed]] = defaultdict(list)
    for each in typed:
        if each.piece.note is not None:
            noted[each.piece.element].append(each)
    granted = _benefits_headings(typed)
    seen: Counter[str] = Counter()
    for kind, group in groups(typed, elements):
        body = next((each for each in group if each.piece.form != "heading"), group[-1]).piece
        element, own = elements[body.element], join(each.piece.text for each in group)
        text = join((own, _trailing(element))) if _is_short_row(group, own, elements) else own
        starts = accumulate((len(each.piece.text.value) + 1 for each in group), initial=0)
        clauses = [each.clause(start) for each, start in zip(group, starts, strict=False)]
        notes: list[Note] = []
        for number in (each.piece.element for each in group if each.piece.opens):
            clauses += [each.clause(each.piece.start, len(notes) + (each.piece.note or 0)) for each in noted[number]]
            notes += _notes(elements[number])
        name = digest(kind, body.heading, text.value, element.options)[:12]
        seen[name] += 1
        yield Provision(
            id=name if seen[name] == 1 else f"{name}-{seen[name]}",
            kind=kind,
            text=text.value,
            page=text.boxes[0].page,
            last_page=max(box.page for box in text.boxes),
            printed_page=layout.printed_pages.get(text.boxes[0].page, ""),
            heading=body.heading,
            lead_in=body.lead_in if element.parent is not None else "",
            scope=scope_of(_main(clauses, kind).chances),
            within=body.heading[-1] if kind == "exclusion" and body.heading and body.heading in granted else "",
            options=element.options,
            notes=tuple(notes),
            boxes=drawn(text),
            own_end=None if text is own else len(own.value),
            clauses=tuple(clauses) if any(each.stance not in ("other", "defines") for each in clauses) else (),
            amends=element.amends,
        )


def _benefits_headings(typed: Sequence[Typed]) -> set[tuple[str, ...]]:
    """Those under which a grant comes before any exclusion. A later one may be only an exception to a general list."""
    stated = (
        each for each in reversed(typed) if each.stance in ("grants", "excludes") and each.piece.form != "heading"
    )
    first = {each.piece.heading: each.stance for each in stated}
    return {heading for heading, stance in first.items() if stance == "grants"}


def _is_short_row(group: Sequence[Typed], own: Text, elements: Sequence[Element]) -> bool:
    """A bare name proves little, so a short row is quoted with the cells beside it."""
    return elements[group[-1].piece.element].form == "row" and own.words <= _SHORT_ROW


def _trailing(element: Element) -> Text:
    sizes = accumulate(cell.text.words for cell in element.cells)
    fitting = takewhile(lambda pair: pair[1] <= _MOST_WORDS_IN_CELLS, zip(element.cells, sizes, strict=True))
    return join(cell.text for cell, _ in fitting)


def _main(clauses: Sequence[Clause], kind: Kind) -> Clause:
    stance = "excludes" if kind == "exclusion" else "grants"
    return next((each for each in clauses if each.stance == stance and each.form != "heading"), clauses[0])


def _notes(element: Element) -> Iterator[Note]:
    for cell in element.cells:
        yield Note(
            role=_ROLES.get(cell.holds, "condition"),
            text=cell.text.value,
            page=cell.text.boxes[0].page,
            boxes=drawn(cell.text),
            header=cell.header.value,
            network=cell.network,
            option=cell.option,
        )
    for text in element.footnotes:
        yield Note(role="footnote", text=text.value, page=text.boxes[0].page, boxes=drawn(text))


def drawn(text: Text) -> tuple[Box, ...]:
    """The boxes that can be highlighted; formats other than PDF have none."""
    return tuple(box for box in text.boxes if box.bottom > box.top)
