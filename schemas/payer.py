"""A payer's other documents: authorization lists, exclusion lists and medical policies."""

from datetime import date, datetime
from typing import Literal

from covertrace.schemas.answers import Joining, Role
from covertrace.schemas.base import Record
from covertrace.schemas.catalog import Blob
from covertrace.schemas.plans import Box, Diagnostic, Document
from covertrace.schemas.rules import CodeRange

CodeStatus = Literal["needs_authorization", "needs_no_authorization", "not_covered", "has_criteria"]


class Excerpt(Record, frozen=True, kw_only=True, gc=False):
    """Some of a document's own words. In a workbook, a box's page is the number of its sheet."""

    text: str
    boxes: tuple[Box, ...]
    heading: tuple[str, ...] = ()


class Criterion(Record, frozen=True, kw_only=True):
    """One node of a tree of criteria, or a row's qualifier. The request's fact named `fact` answers it.

    A tree is stored in reading order, each node with its `depth`. A node with children `joins` them, and is a
    `requirement` too if its own words ask for something. The ages, diagnoses and places are what the words test of a
    request: passing the tests may be `sufficient` to meet it, and `necessary`.
    """

    fact: str
    excerpt: Excerpt
    depth: int = 0
    joins: Joining | None = None
    at_least: int = 1
    requirement: bool = True
    min_age: int | None = None
    max_age: int | None = None
    diagnoses: tuple[CodeRange, ...] = ()
    places: tuple[str, ...] = ()
    sufficient: bool = False
    necessary: bool = False


class Statement(Record, frozen=True, kw_only=True):
    """A policy's sentence on when a service is medically necessary, with all that stands under it."""

    excerpt: Excerpt
    criteria: tuple[Criterion, ...]


class Section(Record, frozen=True, kw_only=True):
    """What the rows of a table share: the words that lead into it, and the diagnoses that it covers and does not."""

    lead_in: str = ""
    diagnoses: Criterion | None = None
    barred_diagnoses: Criterion | None = None


class Listing(Record, frozen=True, kw_only=True):
    """What one row says of its codes. It holds if all of `only_if` do and none of `unless`.

    `section` and `statements` index the document's; meeting any one of the statements is enough. `name` is the one
    service that the row names, which matters where a code stands for several.
    """

    codes: tuple[CodeRange, ...]
    status: CodeStatus
    excerpt: Excerpt
    section: int = 0
    name: str = ""
    only_if: tuple[Criterion, ...] = ()
    unless: tuple[Criterion, ...] = ()
    statements: tuple[int, ...] = ()
    effective_from: date | None = None
    effective_to: date | None = None


class PayerDocument(Record, frozen=True, kw_only=True):
    """One version of a list or policy. It never changes: `version` is a digest of its content."""

    version: str
    role: Role
    file: Document
    listings: tuple[Listing, ...]
    sections: tuple[Section, ...]
    statements: tuple[Statement, ...] = ()
    stated_date: date | None = None
    diagnostics: tuple[Diagnostic, ...] = ()


class PayerVersion(Record, frozen=True, kw_only=True):
    """The manifest of one version of a list or policy: which plans it serves, and on which days.

    `content` is its encoded PayerDocument, and `source` its file. Serving no plan withdraws it.
    """

    document_id: str
    version: str
    role: Role
    file: Document
    listings: int
    plan_ids: tuple[str, ...]
    added_at: datetime
    content: Blob
    source: Blob
    effective_from: date | None = None
    effective_to: date | None = None
