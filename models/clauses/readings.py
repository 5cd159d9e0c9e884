"""What the clause model says of a piece."""

from typing import NamedTuple

from covertrace.schemas.plans import Topic

NEGLIGIBLE = 0.03
"""A lesser chance is left out."""


class Reading(NamedTuple):
    """Both are empty for a piece that says nothing of coverage."""

    chances: dict[str, float]
    topics: tuple[Topic, ...]


NOTHING = Reading({}, ())
