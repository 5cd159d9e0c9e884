"""Finding the words that stand in some areas of a page."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from covertrace.models.training.labels.format import Area
from covertrace.schemas.plans import Box

_BAND = 20


def areas_of(boxes: Sequence[Box]) -> tuple[Area, ...]:
    return tuple(
        (box.page, round(1000 * box.left), round(1000 * box.top), round(1000 * box.right), round(1000 * box.bottom))
        for box in boxes
    )


class AreaIndex:
    """Stretches of words, each given as its areas."""

    def __init__(self, stretches: Sequence[Sequence[Area]]) -> None:
        self._widths = [_width(areas) for areas in stretches]
        self._bands: defaultdict[tuple[int, int], list[tuple[int, Area]]] = defaultdict(list)
        for number, areas in enumerate(stretches):
            for area in areas:
                for band in range(area[2] // _BAND, area[4] // _BAND + 1):
                    self._bands[area[0], band].append((number, area))

    def overlapping(self, areas: Sequence[Area]) -> Iterator[tuple[int, float, float]]:
        """Each stretch that shares words with some areas, with the share of theirs and of its own that this is."""
        shared: Counter[int] = Counter()
        for page, left, top, right, bottom in areas:
            middle = (top + bottom) // 2
            for number, other in self._bands.get((page, middle // _BAND), ()):
                if other[2] <= middle <= other[4]:
                    shared[number] += max(0, min(right, other[3]) - max(left, other[1]))
        return ((number, width / _width(areas), width / self._widths[number]) for number, width in shared.items())


def _width(areas: Sequence[Area]) -> int:
    return max(1, sum(right - left for _, left, _, right, _ in areas))
