"""A plan that someone else has split into provisions, as JSON."""

from typing import Annotated

import msgspec

from covertrace.models.clauses.overrides import Mark
from covertrace.models.documents.layout import Element, Layout
from covertrace.models.documents.text import unplaced
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Kind, Scope


class Subsection(msgspec.Struct):
    """With no kind, the model says what it is."""

    text: str
    kind: Kind | None = None
    heading: str | tuple[str, ...] = ()
    page: Annotated[int, msgspec.Meta(ge=1, le=100_000)] = 1
    scope: Scope | None = None
    lead_in: str = ""
    within: str = ""


def read_subsections(data: bytes) -> tuple[Layout, dict[int, Mark]]:
    """A layout in which each subsection stands alone, and the marks that they give to its elements."""
    try:
        subsections = msgspec.json.decode(data, type=list[Subsection])
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"the JSON is not a list of subsections: {error}") from error
    elements: list[Element] = []
    marks = {}
    for row, each in enumerate(subsections):
        titles = (each.heading,) if isinstance(each.heading, str) else each.heading
        heading, parent = tuple(dict.fromkeys(filter(None, (*titles, each.within)))), None
        if (lead_in := unplaced(each.lead_in, each.page)).value:
            parent = len(elements)
            marks[parent] = Mark("other")
            elements.append(Element(form="paragraph", text=lead_in, heading=heading, row=row))
        if (text := unplaced(each.text, each.page)).value:
            marks[len(elements)] = Mark(each.kind, each.scope)
            elements.append(Element(form="paragraph", text=text, heading=heading, parent=parent, row=row))
    return Layout(pages=max((each.page for each in subsections), default=1), elements=elements), marks
