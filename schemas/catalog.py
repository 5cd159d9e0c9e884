"""The small records that say which plans and rule sets exist, and the chunks that carry their contents."""

from datetime import date, datetime
from typing import Literal

from covertrace.schemas.base import Record
from covertrace.schemas.plans import Document

Cause = Literal["plan", "correction", "gaps", "rebuild"]
BuildState = Literal["building", "built", "failed"]


class Chunk(Record, frozen=True, kw_only=True):
    """Piece number `index` of the content whose SHA-256 is `sha256`."""

    sha256: str
    index: int
    data: bytes


class Blob(Record, frozen=True, kw_only=True):
    """Content that was sent as chunks. `offset` is where on the chunks topic to start looking for them."""

    sha256: str
    chunks: int
    offset: int


class Reading(Record, frozen=True, kw_only=True):
    """How a plan's own file was read: the range of `pages`, and the text of the `overrides`."""

    pages: str | None = None
    overrides: str = ""


class PlanVersion(Record, frozen=True, kw_only=True):
    """The manifest of one version of a plan. `content` is its encoded Plan, and `sources` are its files.

    A draft gets rules, but answers nothing until one of its rule sets is activated. `rebuild` asks the builder
    to write its rules afresh. Its dates may be changed later, and these, not the Plan's, count. `chosen_at` is when a
    person last went back to it from versions that start later. A `withdrawn` version answers nothing.
    """

    plan_id: str
    version: str
    title: str
    provisions: int
    added_at: datetime
    content: Blob
    documents: tuple[Document, ...] = ()
    sources: tuple[Blob, ...] = ()
    option: str | None = None
    effective_from: date | None = None
    effective_to: date | None = None
    draft: bool = False
    rebuild: bool = False
    reading: Reading | None = None
    chosen_at: datetime | None = None
    withdrawn: bool = False
    repeated_at: datetime | None = None

    @property
    def published_at(self) -> datetime:
        """When it was last given to the builder. Adding it again does not move it among the plan's versions."""
        return self.repeated_at or self.added_at


class Retyped(Record, frozen=True, kw_only=True):
    """A plan version's encoded Plan, with its clauses as a later model and vocabulary have typed them."""

    read_by: str
    content: Blob


class RuleSetVersion(Record, frozen=True, kw_only=True):
    """The manifest of one rule set. `content` is its encoded RuleSet, and `cause` says why it was built.

    `review_ids` names the reviews whose corrections led to it, so that none is applied twice. In 0.1.0 it was null.
    One that holds people's work has a `sketch` of its plan's words, by which plans from the same template find it.
    One for which the plan had to be typed again has it as `retyped`.
    """

    plan_id: str
    plan_version: str
    version: str
    builder: str
    vocabulary_version: str
    rules: int
    cause: Cause
    built_at: datetime
    content: Blob
    review_ids: tuple[str, ...] | None = None
    sketch: tuple[str, ...] = ()
    signed_rows: int = 0
    retyped: Retyped | None = None


class Activation(Record, frozen=True, kw_only=True):
    """The pointer to the rule set that answers for one plan version.

    `promoted_at` is when a person last chose this plan version over the others whose dates overlap it.
    """

    plan_id: str
    plan_version: str
    rule_set_version: str
    activated_at: datetime
    promoted_at: datetime | None = None


class Build(Record, frozen=True, kw_only=True):
    """How the latest build for a plan version went. `plan_added_at` ties it to one publication of that version."""

    plan_id: str
    plan_version: str
    plan_added_at: datetime
    state: BuildState
    cause: Cause
    at: datetime
    message: str = ""
    rule_set_version: str = ""
