"""How each of a plan's clauses stands to one kind of service, as numbers for the trees."""

from functools import lru_cache
from typing import NamedTuple, get_args

import numpy as np

from covertrace.models.attributes.syntax import Kind
from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.index import COLUMNS, PLANES, Index, Places, stems
from covertrace.models.retrieval.service import Service

TIERS = ("own", "parent", "ancestor", "near_class", "class", "broad", "purpose", "fact", "possible", "remote")
"""How near one of a service's attributes is. A broad class, such as physicians' services, has no parent."""

_TIERED = ("about", "partly", "spares", "named", "titled")
_WORTH = {"about": 1.0, "partly": 0.5, "spares": 0.8, "only_for": 0.3, "named": 0.35, "titled": 0.3, "narrower": 0.2}
_PLANE_WORTH = np.array([_WORTH.get(plane, 0.1) for plane in PLANES], np.float32)[:, None]
_MASSES = {"about": "about_mass", "partly": "partly_mass", "only_for": "narrow_conditions", "titled": "titled_count"}
_MASSES |= {"under": "under_count", "section_about": "section_mass", "provision_spares": "provision_spares_mass"}
_MASSES |= {"named": "named_count", "spares": "spares_mass"}
_MARKERS = (
    *("is_cosmetic", "is_experimental", "is_emerging_technology", "is_surgery", "is_preventive_care", "is_dental_care"),
    *("is_vision_care", "is_drugs", "is_inpatient_hospital_care", "is_convenience", "is_child"),
    *("is_durable_medical_equipment", "is_diagnostic_testing", "is_behavioral_health"),
)

OF_SERVICE = ("usual", "basic", "own_kind", "owns", "depth", "doubts", "told", *_MARKERS)
OF_PLAN = tuple(f"{pole}_{tier}" for pole in ("granted", "excluded") for tier in TIERS)
FEATURES = (
    *COLUMNS,
    *(f"{tier}_{plane}" for tier in TIERS for plane in _TIERED),
    *(f"best_{plane}" for plane in PLANES),
    *(f"foreign_{plane}" for plane in _MASSES),
    *("link_steps", "link_tier", "link_usual", "link_basic", "link_mass", "link_rank"),
    *("closeness", "closeness_behind", "likeness", "likeness_behind", "wider_likeness"),
    *OF_SERVICE,
    *OF_PLAN,
)


class Query(NamedTuple):
    """A service made ready to compare. The arrays have a row for each of `attributes`."""

    service: Service
    attributes: tuple[str, ...]
    tiers: Places
    weights: Floats
    links: Floats
    words: frozenset[str]
    wider_words: frozenset[str]
    traits: Floats


@lru_cache(4096)
def make_query(service: Service, vocabulary: Vocabulary) -> Query:
    known, true, unknown = vocabulary.attributes, dict(service.true), dict(service.unknown)
    names = (*true, *unknown)
    steps = np.array([*true.values(), *unknown.values()], np.float32)
    tiers = np.array([TIERS.index(_tier(name, true, unknown, vocabulary)) for name in names], np.intp)
    own = [known[name] for name in service.own]
    traits = [
        all(each.default for each in own),
        any(each.basic for each in own),
        get_args(Kind).index(own[0].kind) if own else -1,
        len(own),
        len(true),
        len(unknown),
        not service.wording,
        *(1 if name in true else 0.5 if name in unknown else 0 for name in _MARKERS),
    ]
    return Query(
        service,
        names,
        tiers,
        np.asarray(0.85**steps * np.where(tiers >= TIERS.index("fact"), 0.7, 1), np.float32),
        np.array([steps, tiers, [known[n].default for n in names], [known[n].basic for n in names]], np.float32).T,
        frozenset(stems(" ".join((service.wording, *(term for each in own for term in each.terms[:4]))))),
        frozenset(stems(" ".join(known[name].label for name in names))),
        np.array(traits, np.float32),
    )


def _tier(name: str, true: dict[str, int], unknown: dict[str, int], vocabulary: Vocabulary) -> str:
    attribute = vocabulary.attributes[name]
    if name not in true:
        return "possible" if unknown[name] <= 1 else "remote"
    if attribute.kind == "service":
        return TIERS[min(true[name], 2)]
    if attribute.kind == "class" and true[name]:
        nearest = min(steps for other, steps in true.items() if vocabulary.attributes[other].kind == "class")
        return "near_class" if true[name] == nearest else "class" if attribute.parents else "broad"
    return "own" if attribute.kind == "class" else attribute.kind


class Comparison:
    """One service beside all of a plan's clauses. `closeness` is a cheap score, to choose those worth a full row."""

    def __init__(self, index: Index, query: Query) -> None:
        self.index, self.query = index, query
        self.planes = index.planes(query.attributes or [""])
        self._weights = query.weights if query.attributes else np.ones(1, np.float32)
        self._links = (self.planes * _PLANE_WORTH).max(1) * self._weights[:, None]
        self._likeness, self._wider = index.likeness(query.words), index.likeness(query.wider_words)
        self.closeness: Floats = self._links.max(0) + 0.15 * self._links.sum(0) + 0.12 * self._likeness
        self._poles = index.column("grants"), index.column("excludes")
        self.of_plan = np.concatenate([self.by_tier((self.planes[:, 0] * pole).max(1)) for pole in self._poles])

    def linked(self, places: Places) -> list[str]:
        """The attribute by which each of some clauses comes nearest to the service."""
        names, links = self.query.attributes or ("",), self._links[:, places]
        return [
            names[at] if strength > 0.05 else "" for at, strength in zip(links.argmax(0), links.max(0), strict=True)
        ]

    def rows(self, places: Places) -> Floats:
        """A row of FEATURES for each of some clauses."""
        index, planes = self.index, self.planes[:, :, places]
        link = self._links[:, places].argmax(0)
        is_exclusion = self._poles[1][places] > self._poles[0][places]
        about = np.array([self.planes[:, 0] * pole for pole in self._poles])[is_exclusion.astype(np.intp), link]
        best = [(self.closeness * pole).max() for pole in self._poles]
        shared = np.concatenate([self.query.traits, self.of_plan])
        columns = [
            index.table[places].T,
            self.by_tier(planes[:, [PLANES.index(plane) for plane in _TIERED]]).reshape(-1, len(places)),
            (planes * self._weights[:, None, None]).max(0),
            [index.column(mass)[places] - planes[:, PLANES.index(plane)].sum(0) for plane, mass in _MASSES.items()],
            self.query.links[link].T if self.query.attributes else np.zeros((4, len(places))),
            [about.sum(1), (about * (np.arange(index.size) < places[:, None])).sum(1)],
            [self.closeness[places], np.where(is_exclusion, best[1], best[0]) - self.closeness[places]],
            [self._likeness[places], self._likeness.max() - self._likeness[places], self._wider[places]],
            np.broadcast_to(shared[:, None], (len(shared), len(places))),
        ]
        return np.vstack(columns, dtype=np.float32).T

    def by_tier(self, values: Floats) -> Floats:
        """The greatest value in each tier, from values by attribute."""
        greatest = np.zeros((len(TIERS), *values.shape[1:]), np.float32)
        for tier, row in zip(self.query.tiers, values, strict=False):
            greatest[tier] = np.maximum(greatest[tier], row)
        return greatest
