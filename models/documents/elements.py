"""A document's layout: its headings, paragraphs, list items and table rows."""

from typing import Literal

from msgspec import Struct, field

from covertrace.models.documents.text import Text
from covertrace.schemas.plans import Diagnostic, Network

Form = Literal["heading", "paragraph", "item", "row"]
Holds = Literal["cost", "limit", "authorization", "covered", "not_covered", "other"]


class RowCell(Struct, kw_only=True):
    """A cell beside a row's name, with what its column's `header` says of it. Ticks and boxes are ✓, ✗, ☒ and ☐."""

    text: Text
    header: Text = Text()
    holds: Holds = "other"
    network: Network | None = None
    option: str = ""


class Element(Struct, kw_only=True):
    """A heading, a paragraph, a list item or a table row.

    `heading` holds the titles above it, outermost first, and `parent` the index of the element that leads its list.
    A row with a short name is one element. One with a long name gives several with the same `row` number, of which the
    first has the `cells`. `footnotes` explain its marks. `options` names the plan option that a heading confines it
    to, and `amends` says that it stands in a rider or amendment which is bound into the file.
    """

    form: Form
    text: Text
    heading: tuple[str, ...] = ()
    parent: int | None = None
    row: int | None = None
    cells: tuple[RowCell, ...] = ()
    footnotes: tuple[Text, ...] = ()
    options: tuple[str, ...] = ()
    amends: bool = False


class Layout(Struct, kw_only=True):
    """One file, as a person sees it.

    `unread` holds the words that are in no element and are no furniture, and the names beside marks that are unclear.
    """

    title: str = ""
    pages: int = 1
    elements: list[Element] = field(default_factory=list)
    options: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    printed_pages: dict[int, str] = field(default_factory=dict)
    unread: list[Text] = field(default_factory=list)
