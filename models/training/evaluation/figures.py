"""The figures: the paper's accuracy and F1, and whether the right provision was found."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

from covertrace.models.training.labels.format import Label
from covertrace.schemas.answers import Indication

POLES = ("covered", "excluded")


class Row(NamedTuple):
    """A label with the ids of its provisions: none where the plan is silent, or where they are not found in it."""

    label: Label
    deciding: frozenset[str]

    @property
    def silent(self) -> bool:
        return self.label.indication == "escalated"


class Said(NamedTuple):
    """What a system said of a row: an indication, provision ids best first, and the first one's chance."""

    row: Row
    indication: Indication
    provisions: Sequence[str] = ()
    share: float = 1.0

    @property
    def right(self) -> bool:
        return self.indication in (self.row.label.indication, self.row.label.also)

    @property
    def both(self) -> bool:
        """Right, and with a deciding provision first wherever there is something to cite."""
        return self.right and (self.row.silent or self.indication == "escalated" or self.found(1))

    def found(self, among: int) -> bool:
        return not self.row.deciding.isdisjoint(self.provisions[:among])

    def at(self, threshold: float) -> "Said":
        return self if self.share > threshold else self._replace(indication="escalated")


def figures(answers: Sequence[Said]) -> dict[str, float | None]:
    """Accuracy and F1 are the paper's, on the rows labelled covered or excluded. A figure with no rows is None."""
    polar = [said for said in answers if said.row.label.indication in POLES]
    citable = [said for said in answers if not said.row.silent]
    hits = sum(said.right for said in polar if said.row.label.indication == "covered")
    misses = sum(not said.right and "covered" in (said.row.label.indication, said.indication) for said in polar)
    return {
        "accuracy": _share(said.right for said in polar),
        "f1": 2 * hits / (2 * hits + misses) if hits or misses else None,
        "both": _share(said.both for said in answers),
        "top_1": _share(said.found(1) for said in citable),
        "top_5": _share(said.found(5) for said in citable),
        "errors": _share(not said.right and said.indication != "escalated" for said in answers),
        "escalated": _share(said.indication == "escalated" for said in answers),
    }


def _share(truths: Iterable[bool]) -> float | None:
    values = list(truths)
    return fmean(values) if values else None
