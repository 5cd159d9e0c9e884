"""The clauses that are worth scoring for a service, in each role that a clause can have in its answer."""

from typing import Literal, NamedTuple

import numpy as np

from covertrace.models.clauses.traits import AUTHORIZATION
from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.features import FEATURES, Comparison
from covertrace.models.retrieval.index import Places
from covertrace.models.retrieval.priors import Priors
from covertrace.models.retrieval.service import Service

Role = Literal["governing", "authorization", "limits", "criteria"]

DETAILS: dict[Role, tuple[str, ...]] = {
    "authorization": AUTHORIZATION,
    "limits": ("limits",),
    "criteria": ("sets_criteria", "excepts"),
}
"""The rest of an answer, with the traits of the clauses that give each part."""

_MOST_GRANTS, _MOST_EXCLUSIONS, _FAINT = 22, 14, 0.03
_GRANTS, _EXCLUDES = FEATURES.index("grants"), FEATURES.index("excludes")


class Candidates(NamedTuple):
    """Some of an index's clauses, with their features and the link of each to the service, such as "+is_surgery"."""

    places: Places
    rows: Floats
    links: list[str]

    @property
    def excluding(self) -> np.typing.NDArray[np.bool_]:
        return np.asarray(self.rows[:, _EXCLUDES] > np.minimum(self.rows[:, _GRANTS], 0.5))

    def with_priors(self, service: Service, role: Role, priors: Priors) -> Floats:
        """The rows as the trees take them."""
        usual = np.array(priors.of_service(service, ("covered", "excluded", "escalated", *DETAILS)), np.float32)
        return np.hstack([self.rows, priors.of_links(service, role, self.links), np.tile(usual, (len(self.rows), 1))])


def governing(comparison: Comparison) -> Candidates:
    """The closest on each side. An exception or a criterion counts with the benefits."""
    column = comparison.index.column
    giving = np.maximum.reduce([column("grants"), 0.7 * column("excepts"), 0.5 * column("sets_criteria")])
    sides = (giving + 0.1 * column("limits"), _MOST_GRANTS), (column("excludes"), _MOST_EXCLUSIONS)
    places = np.union1d(
        *(best_places(comparison.closeness * np.sqrt(side) * (1 + column("governs")), most) for side, most in sides)
    )
    return candidates_at(comparison, places)


def best_places(scores: Floats, most: int) -> Places:
    """The places of the highest scores. A tie goes to the earlier clause."""
    enough = np.flatnonzero(scores > _FAINT)
    return enough[np.argsort(-scores[enough], kind="stable")[:most]]


def candidates_at(comparison: Comparison, places: Places) -> Candidates:
    if not len(places):
        return Candidates(places, np.zeros((0, len(FEATURES)), np.float32), [])
    found = Candidates(places, comparison.rows(places), [])
    linked = zip(found.excluding, comparison.linked(places), strict=True)
    return found._replace(links=["+-"[int(side)] + name.removeprefix("is_") for side, name in linked])
