"""A plan document, read into provisions."""

from datetime import date
from typing import Literal

from covertrace.schemas.base import Record

Kind = Literal["benefit", "exclusion", "prior_auth", "definition", "other"]
Scope = Literal["plan", "pharmacy", "dental", "child_dental", "vision", "child_vision", "hospice", "other_plan"]
NoteRole = Literal["cost", "condition", "footnote", "column", "sentence"]
Network = Literal["in_network", "out_of_network"]
ClauseForm = Literal["heading", "sentence", "item", "row", "cell"]
Stance = Literal[
    "grants",
    "excludes",
    "excepts",
    "sets_criteria",
    "limits",
    "needs_authorization",
    "gives_cost",
    "points_elsewhere",
    "defines",
    "other",
    "unknown",
]
Relation = Literal["about", "partly", "spares", "only_for"]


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

    A cell has the `header`, `network` and plan `option` of its column.
    """

    role: NoteRole
    text: str
    page: int
    boxes: tuple[Box, ...] = ()
    header: str = ""
    network: Network | None = None
    option: str = ""


class Topic(Record, frozen=True, kw_only=True, gc=False):
    """An attribute that a clause speaks of, with the chance that it does.

    The clause is `about` its ordinary cases, or `partly` about it (special cases, or only inside another benefit), or
    `spares` it in an exception, or holds `only_for` it.
    """

    attribute: str
    relation: Relation
    chance: float


class Clause(Record, frozen=True, kw_only=True):
    """A heading, sentence, list item, row or cell, as the clause model read it.

    It is the characters `start` to `end` of its provision's text, or of that provision's note number `note`. `stance`
    is the main thing that it does. `chances` has the chance of each trait that is not negligible: what else it does,
    and its network and part of the plan.
    """

    start: int
    end: int
    form: ClauseForm
    stance: Stance
    note: int | None = None
    chances: dict[str, float] = {}  # noqa: RUF012  (msgspec copies an empty default)
    topics: tuple[Topic, ...] = ()


class Provision(Record, frozen=True, kw_only=True):
    """One named benefit, one excluded item, or one other statement, in the plan's own words.

    `within` names the benefit inside which the provision stands. `options` are the plan options that it holds for;
    none means all. `document` indexes the plan's documents. Pages count from 1 within that document.

    A short chart row's text runs on into its header and cost cells. `own_start` and `own_end` bound its own words.
    `clauses` leaves out those that say nothing of coverage. `amends` marks a rider bound into the plan's own file.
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
    clauses: tuple[Clause, ...] = ()
    amends: bool = False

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
    """One version of a plan. It never changes: `version` is a digest of its content.

    `read_by` is the version of the clause model and vocabulary that typed its clauses. `unread` holds the words that
    could not be placed in any provision.
    """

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
    read_by: str = ""
    unread: tuple[Note, ...] = ()
