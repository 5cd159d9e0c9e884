"""The labels that `train` and `evaluate` read. The console writes a `Label` on each line of a file."""

from typing import Literal

from covertrace.schemas.answers import Indication
from covertrace.schemas.base import Record

Status = Literal["covered", "excluded", "conditional", "not_addressed"]
Area = tuple[int, int, int, int, int]
"""A page, and the left, top, right and bottom of a line of words on it, in thousandths of the page."""


class Governing(Record, frozen=True, kw_only=True, omit_defaults=True):
    """Some words of a plan: a provision's `id`, or `text` on the `pages` given, or the `areas` where they stand."""

    id: str = ""
    text: str = ""
    pages: tuple[int, ...] = ()
    kind: str | None = None
    areas: tuple[Area, ...] = ()


class Label(Record, frozen=True, kw_only=True):
    """What one plan says of one code. The deciding provision is first; `also` is a second defensible indication.

    `authorization`, `limits` and `criteria` are null where nobody looked for them.
    """

    format: Literal[1] = 1
    plan: str
    code: str
    description: str | None = None
    indication: Indication
    also: Indication | None = None
    provisions: tuple[Governing, ...] = ()
    pages: str | None = None
    option: str | None = None
    prior_auth: bool | None = None
    authorization: tuple[Governing, ...] | None = None
    limits: tuple[Governing, ...] | None = None
    criteria: tuple[Governing, ...] | None = None


class KeyRow(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A `Label` that names its provisions."""

    status: Status
    also: Status | None = None
    provisions: tuple[str, ...] = ()
    description: str | None = None
    prior_auth: bool | None = None
    authorization: tuple[str, ...] | None = None
    limits: tuple[str, ...] | None = None
    criteria: tuple[str, ...] | None = None


class Key(Record, frozen=True, kw_only=True, omit_defaults=True):
    """All the labels of one plan, with each provision written once.

    `clauses` gives some provisions a clause label, in the plan's order. Every other clause then has none, though the
    labeller did not read the `skipped` pages. Plans of one `issuer` are held out together, and `weight` is how many
    times an epoch sees this plan. A `composed` plan was put together by a program: it teaches wording, but not what
    plans usually cover.
    """

    plan: str
    labels: dict[str, KeyRow]
    provisions: dict[str, Governing]
    pages: str | None = None
    option: str | None = None
    labelled_by: str = ""
    issuer: str = ""
    weight: float = 1.0
    composed: bool = False
    clauses: dict[str, str] = {}  # noqa: RUF012  (msgspec copies an empty default)
    skipped: tuple[int, ...] = ()
