"""The labels file that `train` and `evaluate` read and the console writes: one JSON object a line."""

from typing import Literal

from covertrace.schemas.answers import Indication
from covertrace.schemas.base import Record
from covertrace.schemas.plans import Kind


class Governing(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A provision, by its `id` or, where the plan has no such id, by its words on the pages given."""

    id: str = ""
    text: str = ""
    pages: tuple[int, ...] = ()
    kind: Kind | None = None


class Label(Record, frozen=True, kw_only=True):
    """What one plan says of one code. The deciding provision is first; `also` is a second defensible indication."""

    format: Literal[1] = 1
    plan: str
    code: str
    description: str | None = None
    indication: Indication
    also: Indication | None = None
    provisions: tuple[Governing, ...] = ()
    pages: str | None = None
    option: str | None = None
