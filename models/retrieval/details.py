"""The rest of an answer: which clauses give a service's authorization, limits and criteria, and whether any does.

A detail seldom names every service that it holds for. So each is also described by how it stands to the clauses that
govern the service.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.candidates import DETAILS, Candidates, Role, best_places, candidates_at
from covertrace.models.retrieval.features import FEATURES, TIERS, Comparison
from covertrace.models.retrieval.index import PLANES, Index, Places, around, spread, stems
from covertrace.models.retrieval.priors import Priors
from covertrace.models.retrieval.service import Service

REQUIRED, DECIDED = "required", "decided"
"""Events of the priors: a label says that authorization is required; it says outright whether it is."""

_MOST, _FAINT, _STATED = 16, 0.02, 0.3
_NEAREST = [FEATURES.index(name) for name in ("best_about", "best_named", "own_about", "own_named", "closeness")]
_NEEDS, _MAY_NEED, _WAIVES = (FEATURES.index(name) for name in DETAILS["authorization"])
_TIES = [PLANES.index(name) for name in ("about", "partly", "named", "titled", "provision_about", "spares")]
_BANDS = [TIERS.index(name) for name in ("parent", "near_class", "class", "purpose")]  # Each starts a run of tiers.


class Stating(NamedTuple):
    """How far each of a plan's clauses states one kind of detail.

    `context` has the same of its neighbours, section and provision, and `ways` tells apart the ways of stating it.
    """

    does: Floats
    context: Floats
    ways: Floats

    @classmethod
    def of(cls, index: Index, role: Role) -> "Stating":
        traits = np.array([index.column(trait) for trait in DETAILS[role]])
        does, sections = traits.max(0), index.sections
        near, provision, section = around(does, 2), spread(does, index.provisions), _total(does, sections)
        means = near, around(does, 8), section / np.bincount(sections)[sections]
        context = np.array([*means, provision, _total(does, index.provisions), section], np.float32)
        return cls(does, context, np.vstack([traits * (1 - index.column("out_of_network_only")), near, provision]))


class Found(NamedTuple):
    """A detail's candidates, and the `overall` features of whether the plan states it for the service."""

    candidates: Candidates
    overall: Floats

    def presence_row(self, table: Floats, chances: Floats, service: Service, priors: Priors) -> Floats:
        """The overall features, with the best candidate's row of `table` and the mean of all, weighed by chance."""
        order = np.argsort(-chances, kind="stable")
        best = table[order[0]] if len(order) else np.full(table.shape[1], -1)
        mean = (table * chances[:, None]).sum(0) / (chances.sum() + 1e-6)
        parts = np.pad(chances[order[:3]], (0, 3))[:3], [chances.sum()], table[:, _NEAREST].max(0, initial=0)
        usual = priors.of_service(service, [REQUIRED], among=DECIDED)
        return np.concatenate([*parts, best, mean, self.overall, usual], dtype=np.float32)[None]


def shared_out(role: Role, candidates: Candidates, chances: Floats, presence: Floats) -> Floats:
    """The chance that the detail holds, shared among its candidates. A waiver of authorization keeps its own."""
    rows = candidates.rows
    waives = (rows[:, _WAIVES] > rows[:, [_NEEDS, _MAY_NEED]].max(1, initial=0.2)) & (role == "authorization")
    return np.where(waives, chances, chances * presence / max(float(chances.sum()), 1e-6))


class Details:
    """Finds one service's details. `chances` are those of the `governing` candidates, `outlook` the indications'."""

    def __init__(self, comparison: Comparison, governing: Candidates, chances: Floats, outlook: Floats) -> None:
        index = comparison.index
        self._comparison, self._governing, self._outlook = comparison, governing.places, outlook
        gives, takes = np.zeros((2, index.size), np.float32)
        gives[governing.places], takes[governing.places] = chances * ~governing.excluding, chances * governing.excluding
        self._own = own = gives + 0.5 * takes
        provision, section = spread(own, index.provisions), spread(own, index.sections)
        offset, best = np.arange(index.size) - own.argmax(), max(float(own.max()), 0.01)
        self._nearness = comparison.closeness + 0.5 * provision + 0.3 * section + 0.3 * best / (1 + np.abs(offset) / 4)
        self._standing = np.array(
            [
                *(own, provision, section, provision / best, section / best, np.abs(offset), offset > 0),
                *(_total(gives, index.provisions), _total(gives, index.sections), spread(takes, index.provisions)),
                *(spread(comparison.closeness, groups) for groups in (index.provisions, index.sections)),
                *_under(index, own, comparison.closeness),
                *_like(index, int(own.argmax()) if own.any() else None),
            ],
            np.float32,
        )
        bands = np.split(comparison.by_tier(comparison.planes.take(_TIES, 1)), _BANDS)
        self._ties = np.vstack([*(band.max(0) for band in bands), own, provision, section, comparison.closeness])

    def of(self, role: Role, stating: Stating) -> Found:
        """The likeliest clauses. One that is barely read as a detail is tried if its neighbours are, as in a list."""
        own, does, closeness = self._own, stating.does, self._comparison.closeness
        if role == "criteria":  # A benefit that holds only for some cases is its own criterion.
            does = np.maximum(does, own * (own >= own.max() / 2))
        merits = (self._nearness + 0.05) * np.maximum(np.sqrt(does), 0.5 * stating.context[0]) * (does > _FAINT)
        found = candidates_at(self._comparison, places := np.sort(best_places(merits, _MOST)))
        after = places[:, None] - self._governing
        pulls = own[self._governing] / (1 + np.abs(after) / 2)
        columns: list[ArrayLike] = [
            found.rows.T,
            self._standing[:, places],
            stating.context[:, places],
            [stating.does[places], *((pulls * side).max(1, initial=0) for side in (after >= 0, after < 0))],
            *([each[places], each.max() - each[places]] for each in (merits, closeness * stating.does)),
            np.repeat([[own.max()], *self._outlook[:, None]], len(places), 1),
        ]
        return Found(found._replace(rows=np.vstack(columns, dtype=np.float32).T), self._overall(stating))

    def _overall(self, stating: Stating) -> Floats:
        """For each tie to the service and each way of stating the detail: how far any one clause has both."""
        is_stating = stating.ways.any(0)
        ties = self._ties.compress(is_stating, 1)
        return np.array([(ties * way).max(1, initial=0) for way in stating.ways.compress(is_stating, 1)]).T.ravel()


def _under(index: Index, own: Floats, closeness: Floats) -> list[Floats]:
    """Of the last grant or exclusion before each clause: its chance, its closeness, and how far back it is."""
    places = np.arange(index.size)
    last = np.maximum.accumulate(places * (np.maximum(index.column("grants"), index.column("excludes")) >= 0.5))
    return [own[last], closeness[last], (places - last).astype(np.float32)]


def _like(index: Index, place: int | None) -> Floats:
    """How far each clause shares the topics, heading and words of one, as a schedule's row does with its benefit."""
    if place is None:
        return np.zeros((len(_TIES) + 2, index.size), np.float32)
    entry = index.entries[place]
    about = {t.attribute: t.chance for t in entry.clause.topics if t.relation == "about" and t.chance >= _STATED}
    topics = index.planes(list(about))[:, _TIES] * np.array(list(about.values()), np.float32)[:, None, None]
    heading, words = (index.likeness(stems(text)) for text in ("".join(entry.provision.heading[-1:]), entry.text))
    return np.vstack([topics.max(0, initial=0), heading, words / max(words.max(), 1e-3)])


def _total(values: Floats, groups: Places) -> Floats:
    """For each clause, the sum over its group."""
    return np.bincount(groups, values)[groups].astype(np.float32)
