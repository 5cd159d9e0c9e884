"""The geometry of the charts, which the templates draw as SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from covertrace.schemas.answers import Indication


@dataclass(frozen=True)
class Point:
    """Both coordinates are percentages of the plot, from its top left corner."""

    x: float
    y: float
    index: int


def points(shares: Sequence[float | None]) -> list[Point]:
    """One for each share that is known, on an axis from 0 to 1."""
    return [
        Point(round(100 * (index + 0.5) / len(shares), 2), round(100 * (1 - share), 2), index)
        for index, share in enumerate(shares)
        if share is not None
    ]


def segments(counts: Mapping[str, int]) -> list[tuple[str, float, float]]:
    """Each indication's part of a bar: its name, start and width, in percent."""
    total, start, parts = sum(counts.values()), 0.0, []
    for name in get_args(Indication):
        width = 100 * counts.get(name, 0) / total if total else 0.0
        parts.append((name, round(start, 2), round(width, 2)))
        start += width
    return parts
