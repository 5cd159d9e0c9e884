"""A record of a file's reading, from which its results can be written beside its own rows."""

from collections import OrderedDict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from covertrace.schemas.requests import Request

PREFIX = "covertrace_"  # It starts the headings that results add to a file, which may then be sent again.


class Sheet(NamedTuple):
    """A table. `headings` says where its row of headings is, if it has one, and `width` counts its columns."""

    name: str
    width: int
    headings: str | None = None
    separator: str = ","


class Outcome(NamedTuple):
    """What came of one service line. With no request, `note` says why."""

    where: str
    request: Request | None
    note: str = ""


@dataclass
class Transcript:
    """The reader adds at the end and the writer takes from the front, so only what lies between them is held.

    `rows` has each row of a table, by where it is. It stays empty for X12 and JSON.
    """

    rows: OrderedDict[str, tuple[Sheet, Sequence[object]]] = field(default_factory=OrderedDict)
    outcomes: deque[Outcome] = field(default_factory=deque)
