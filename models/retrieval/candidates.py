"""The clauses that are worth scoring for a service, in each role that a clause can have in its answer."""

from typing import Literal, NamedTuple

import numpy as np

from covertrace.models.clauses.traits import AUTHORIZATION
from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.features import FEATURES, Comparison
from covertrace.models.retrieval.index import Places, spread
from covertrace.models.retrieval.priors import Priors
from covertrace.models.retrieval.service import Service

Role = Literal["governing", "authorization", "limits", "criteria"]

DETAILS: dict[Role, tuple[str, ...]] = {
    "authorization": AUTHORIZATION,
    "limits": ("limits",),
    "criteria": ("sets_criteria", "excepts"),
}
"""The rest of an answer, with the traits of the clauses that give each part."""

_MOST_GRANTS, _MOST_EXCLUSIONS, _MOST_DETAILS, _FAINT = 22, 14, 12, 0.03
_NEAREST = [FEATURES.index(name) for name in ("best_about", "best_named", "own_about", "own_named", "closeness")]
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


def presence_row(table: Floats, chances: Floats) -> Floats:
    """The features of whether the plan states a detail for the service at all, from candidates' rows and chances."""
    order = np.argsort(-chances, kind="stable")
    best = table[order[0]] if len(order) else np.full(table.shape[1], -1)
    parts = np.pad(chances[order[:3]], (0, 3))[:3], [chances.sum()], best, table[:, _NEAREST].max(0, initial=0)
    return np.concatenate(parts, dtype=np.float32)[None]


def shared_out(chances: Floats, presence: Floats) -> Floats:
    """The chance that there is any such detail, shared among its candidates."""
    return chances * presence / max(float(chances.sum()), 1e-6)


def governing(comparison: Comparison) -> Candidates:
    """The closest on each side. An exception or a criterion counts with the benefits."""
    column = comparison.index.column
    giving = np.maximum.reduce([column("grants"), 0.7 * column("excepts"), 0.5 * column("sets_criteria")])
    sides = (giving + 0.1 * column("limits"), _MOST_GRANTS), (column("excludes"), _MOST_EXCLUSIONS)
    places = np.union1d(
        *(_best(comparison.closeness * np.sqrt(side) * (1 + column("governs")), most) for side, most in sides)
    )
    return _candidates(comparison, places)


def details(comparison: Comparison, role: Role, cited: Candidates, chances: Floats) -> Candidates:
    """Clauses close to the service, or near a governing candidate. `chances` are those of the `cited` candidates."""
    index = comparison.index
    does = np.maximum.reduce([index.column(trait) for trait in DETAILS[role]])
    own = np.zeros(index.size, np.float32)
    own[cited.places] = chances * np.where(cited.excluding, 0.5, 1)
    if role == "criteria":  # A benefit that holds only for some cases is its own criterion.
        does = np.maximum(does, own * (own >= own.max() / 2))
    provision, section = spread(own, index.provisions), spread(own, index.sections)
    offset = np.arange(index.size) - own.argmax()
    beside = 0.5 * provision + 0.3 * section + 0.3 * own.max() / (1 + np.abs(offset) / 4)
    found = _candidates(comparison, np.sort(_best((comparison.closeness + beside + 0.05) * does, _MOST_DETAILS)))
    extra = np.array([provision, section, np.abs(offset), offset > 0, own], np.float32)[:, found.places].T
    return found._replace(rows=np.hstack([found.rows, extra]))


def _best(scores: Floats, most: int) -> Places:
    """The places of the highest scores. A tie goes to the earlier clause."""
    enough = np.flatnonzero(scores > _FAINT)
    return enough[np.argsort(-scores[enough], kind="stable")[:most]]


def _candidates(comparison: Comparison, places: Places) -> Candidates:
    if not len(places):
        return Candidates(places, np.zeros((0, len(FEATURES)), np.float32), [])
    found = Candidates(places, comparison.rows(places), [])
    linked = zip(found.excluding, comparison.linked(places), strict=True)
    return found._replace(links=["+-"[int(side)] + name.removeprefix("is_") for side, name in linked])
