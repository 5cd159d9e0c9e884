"""A plan document, read into provisions."""

from datetime import date
from typing import Literal

from covertrace.schemas.base import Record

Kind = Literal["benefit", "exclusion", "prior_auth", "definition", "other"]
Scope = Literal["plan", "pharmacy", "dental", "child_dental", "vision", "child_vision", "hospice", "other_plan"]
NoteRole = Literal["cost", "condition", "footnote", "column", "sentence"]


class Box(Record, frozen=True, kw_only=True):
    """A rectangle to highlight, in fractions of the page from its top left corner.

    It holds the characters `start` to `end` of the text that it belongs to.
    """

    page: int
    left: float
    top: float
    right: float
    bottom: float
    start: int = 0
    end: int = 0


class Note(Record, frozen=True, kw_only=True):
    """Words that the layout ties to a provision: a cost or condition cell, a footnote, a marked column's header.

    An item that was cut from a list inside a sentence has that whole `sentence` as a note.
    """

    role: NoteRole
    text: str
    page: int
    boxes: tuple[Box, ...] = ()


class Provision(Record, frozen=True, kw_only=True):
    """One named benefit, one excluded item, or one other statement, in the plan's own words.

    `within` names the benefit inside which the provision stands. `options` are the plan options that it holds for;
    none means all. `document` indexes the plan's documents. Pages count from 1 within that document.

    A short chart row's text runs on into its header and cost cells. `own_start` and `own_end` bound its own words.
    """

    id: str
    kind: Kind
    text: str
    page: int
    last_page: int
    heading: tuple[str, ...] = ()
    lead_in: str = ""
    scope: Scope = "plan"
    within: str = ""
    options: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    boxes: tuple[Box, ...] = ()
    document: int = 0
    own_start: int = 0
    own_end: int | None = None
    printed_page: str = ""

    @property
    def own_text(self) -> str:
        """The text, with any header and cells beside the service's words blanked, so that offsets still hold."""
        return " " * self.own_start + self.text[self.own_start : self.own_end]


class Document(Record, frozen=True, kw_only=True):
    """A file that a plan was read from. The first is the plan; each later one is a rider and takes precedence."""

    name: str
    sha256: str
    pages: int


class Diagnostic(Record, frozen=True, kw_only=True):
    """Something that a person should know about a plan or its rules, with a stable code such as UNREADABLE_PAGE."""

    code: str
    message: str
    page: int | None = None


class Plan(Record, frozen=True, kw_only=True):
    """One version of a plan. It never changes: `version` is a digest of its content."""

    plan_id: str
    version: str
    title: str
    provisions: tuple[Provision, ...]
    documents: tuple[Document, ...] = ()
    options: tuple[str, ...] = ()
    option: str | None = None
    effective_from: date | None = None
    effective_to: date | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
