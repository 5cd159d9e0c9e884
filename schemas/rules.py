"""Rules as data. Every builder fills this schema, and no part of it is ever executed."""

from typing import Literal

from msgspec import field

from covertrace.schemas.base import Record
from covertrace.schemas.plans import Network, Scope
from covertrace.schemas.reviews import Reviewed

Effect = Literal["cover", "exclude", "require_auth", "waive_auth", "limit", "escalate"]
Prominence = Literal["title", "named", "passing", "deciding"]
Setting = Literal["inpatient", "outpatient"]
Origin = Literal["local", "llm", "review"]


class CodeRange(Record, frozen=True, kw_only=True):
    """The codes from `first` to `last` that have the same shape, so 10000-19999 does not hold 1036F."""

    first: str
    last: str


class Condition(Record, frozen=True, kw_only=True):
    """Holds for a code that has all of `attributes` and, if `codes` is given, lies in that range.

    `prominence` says whether the provision is about this service, names it, or only mentions it in passing. An
    exclusion that takes in only unusual cases of a service, such as surgery by a relative, is `passing`. A `deciding`
    condition is the LLM builder's ruling on the codes whose own attributes are exactly these.
    """

    attributes: tuple[str, ...] = ()
    codes: CodeRange | None = None
    prominence: Prominence = "named"


class Proviso(Record, frozen=True, kw_only=True):
    """A circumstance, in the plan's words.

    It holds for a code with any of `services` (for every code, if there are none) when any of `facts` is true and the
    age is in range. With no services, facts or ages, nothing in a request can settle it, and the reviewer is asked.
    One that is `assumed`, such as the age for a screening test, holds unless the request says otherwise.
    """

    text: str
    services: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()
    min_age: int | None = None
    max_age: int | None = None
    assumed: bool = False

    @property
    def has_ages(self) -> bool:
        return self.min_age is not None or self.max_age is not None


class Rule(Record, frozen=True, kw_only=True):
    """What one statement of a plan does to the codes that meet any condition in `when`.

    It applies if one of `only_if` holds (or there are none) and none of `unless` does, in its `network` and `setting`
    where it has one. `within` holds the attributes of the benefit that it is confined to. `as_provided` (stored as
    `yields`) marks "except as provided", and `tentative` "may be required". It was written from clause number `clause`
    of its provision. The quotation is the characters `start` to `end` of the provision's text, or of its note number
    `note`. A rule that escalates may cite nothing. `options`, `document` and `amends` are the provision's.
    """

    id: str
    name: str
    effect: Effect
    provision_id: str
    start: int
    end: int
    when: tuple[Condition, ...]
    note: int | None = None
    only_if: tuple[Proviso, ...] = ()
    unless: tuple[Proviso, ...] = ()
    scope: Scope = "plan"
    within: tuple[str, ...] = ()
    as_provided: bool = field(default=False, name="yields")
    options: tuple[str, ...] = ()
    document: int = 0
    origin: Origin = "local"
    clause: int | None = None
    network: Network | None = None
    setting: Setting | None = None
    tentative: bool = False
    amends: bool = False


class RuleSet(Record, frozen=True, kw_only=True):
    """The rules of one plan version. It never changes: `version` is a digest of its content.

    `read_by` is the version of the clause model whose clauses they were written from.
    """

    plan_id: str
    plan_version: str
    version: str
    vocabulary_version: str
    builder: str
    rules: tuple[Rule, ...]
    reviewed: Reviewed | None = None
    read_by: str = ""
