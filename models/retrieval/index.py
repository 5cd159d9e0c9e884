"""A plan's operative clauses as arrays: what each does, and which attributes it speaks of."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.ages import ages
from covertrace.models.clauses.entries import Entry, operative_entries
from covertrace.models.clauses.traits import RELATIONS, TRAITS
from covertrace.models.encoders.weights import Floats
from covertrace.schemas.plans import ClauseForm, Kind, Plan

Places = NDArray[np.intp]

PLANES = (*RELATIONS, "named", "titled", "under", "narrower", "provision_about", "provision_spares", "section_about")
"""The ways in which a clause can be tied to an attribute. After the model's relations come the vocabulary's finds in
its words, its nearest heading and its other headings; then being about a narrower kind; then its neighbours' topics."""

SETTINGS = ("is_inpatient", "is_outpatient", "is_child", "is_adult", "is_emergency")
SHAPE = (
    *("form", "kind", "words", "quoted_words", "provision_words", "place_in_provision", "place_in_plan", "depth"),
    *("title_words", "led_in", "rider", "has_cells", "grants_near", "excludes_near", "grants_far", "excludes_far"),
    *("provision_excepts", "provision_as_provided", "provision_criteria", "provision_limits", "provision_grants"),
    *("provision_governs", "section_governs", "chapter_governs", "governs_far", "density", "section_size"),
    *("youngest", "oldest", "provision_oldest", "provision_for_children", "provision_conditions", "opens_section"),
    *(f"{relation}_mass" for relation in RELATIONS),
    *("provision_spares_mass", "section_mass", "named_count", "titled_count", "under_count", "narrow_conditions"),
    *SETTINGS,
)
COLUMNS = (*TRAITS, *SHAPE)
_WORD = re.compile(r"[^\W\d_]{3,}")


class Index:
    """`table` has a row for each of `entries` and the COLUMNS. `provisions` and `sections` number their places."""

    def __init__(self, plan: Plan, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.entries = operative_entries(plan)
        self.size = len(self.entries)
        self.provisions = _numbered(entry.provision.id for entry in self.entries)
        self.sections = _numbered(entry.provision.heading for entry in self.entries)
        self._named: dict[str, frozenset[str]] = {}
        ties = [self._ties(entry) for entry in self.entries]
        self._add_neighbours(ties)
        self._planes = _inverted(
            (name, plane * self.size + at, strength)
            for at, by_plane in enumerate(ties)
            for plane, found in enumerate(by_plane)
            for name, strength in found.items()
        )
        self._words = _bm25([stems(" ".join((*e.provision.heading[-1:], e.text))) for e in self.entries])
        traits = np.array([[e.clause.chances.get(name, 0) for name in TRAITS] for e in self.entries], np.float32)
        self.table = np.hstack([traits.reshape(-1, len(TRAITS)), np.zeros((self.size, len(SHAPE)), np.float32)])
        if self.entries:
            self._describe(ties)
        self._named.clear()

    @cached_property
    def fingerprint(self) -> bytes:
        """A digest of what a ranking reads of every clause: where it stands, its traits, attributes and words."""
        terms = sorted(self._planes.items()) + sorted(self._words.items())
        arrays = self.provisions, self.sections, self.table[:, : len(TRAITS)]
        postings = [(term, places.tobytes(), strengths.tobytes()) for term, (places, strengths) in terms]
        return _sha256(([each.tobytes() for each in arrays], postings))

    def fingerprint_of(self, places: Places) -> bytes:
        """A digest of all that is known of some clauses."""
        return _sha256((self.table[places].tobytes(), self._provision_digests[self.provisions[places]].tobytes()))

    @cached_property
    def _provision_digests(self) -> NDArray[np.void]:
        provisions = {entry.provision.id: entry.provision for entry in self.entries}
        return np.frombuffer(b"".join(map(_sha256, provisions.values())), "V32")

    def column(self, name: str) -> Floats:
        return self.table[:, COLUMNS.index(name)]

    def planes(self, attributes: Sequence[str]) -> Floats:
        """How strongly each clause bears on each attribute in each of the PLANES, by attribute, plane and clause."""
        found = np.zeros((len(attributes), len(PLANES) * self.size), np.float32)
        for row, name in enumerate(attributes):
            if name in self._planes:
                places, strengths = self._planes[name]
                found[row, places] = strengths
        return found.reshape(len(attributes), len(PLANES), self.size)

    def likeness(self, words: Iterable[str]) -> Floats:
        """Each clause's BM25 score for some stems."""
        scores = np.zeros(self.size, np.float32)
        for word in sorted(self._words.keys() & words):
            places, strengths = self._words[word]
            scores[places] += strengths
        return scores

    def _names(self, text: str) -> frozenset[str]:
        if text not in self._named:
            self._named[text] = frozenset(mention.attribute for mention in self._vocabulary.mentions(text))
        return self._named[text]

    def _ties(self, entry: Entry) -> list[dict[str, float]]:
        ties: list[dict[str, float]] = [{} for _ in PLANES]
        for topic in entry.clause.topics:
            if topic.attribute in self._vocabulary.attributes:
                ties[RELATIONS.index(topic.relation)][topic.attribute] = topic.chance
        heading = entry.provision.heading
        for plane, texts in (("named", [entry.text]), ("titled", heading[-1:]), ("under", heading[:-1])):
            ties[PLANES.index(plane)] = {name: 1.0 for text in texts for name in self._names(text)}
        _raise(
            ties[PLANES.index("narrower")],
            (
                (above, chance * 0.7 ** (steps - 1))
                for name, chance in ties[0].items()
                for above, steps in self._vocabulary.ancestors(name).items()
                if steps
            ),
        )
        return ties

    def _add_neighbours(self, ties: list[list[dict[str, float]]]) -> None:
        """A provision is tied to all that its clauses are. A section is about what its clauses are on average."""
        about: defaultdict[int, dict[str, float]] = defaultdict(dict)
        spares: defaultdict[int, dict[str, float]] = defaultdict(dict)
        sections: defaultdict[int, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        sizes = np.bincount(self.sections)
        for own, provision, section in zip(ties, self.provisions.tolist(), self.sections.tolist(), strict=True):
            _raise(about[provision], own[0].items())
            _raise(spares[provision], own[RELATIONS.index("spares")].items())
            for name, chance in own[0].items():
                sections[section][name] += chance / sizes[section]
        main = {number: {name: s for name, s in found.items() if s > 0.1} for number, found in sections.items()}
        strong = {number: {name: s for name, s in found.items() if s > 0.25} for number, found in about.items()}
        for own, provision, section in zip(ties, self.provisions.tolist(), self.sections.tolist(), strict=True):
            own[-3:] = strong[provision], spares[provision], main.get(section, {})

    def _describe(self, ties: Sequence[Sequence[dict[str, float]]]) -> None:
        values = dict(zip(_OWN, np.array([_own_shape(entry) for entry in self.entries]).T, strict=True))
        values["place_in_plan"] = 5 * np.arange(self.size) // self.size  # In fifths, so that a new clause moves few.
        for pole in ("grants", "excludes"):
            values |= {f"{pole}_near": around(self.column(pole), 3), f"{pole}_far": around(self.column(pole), 20)}
        for name in ("excepts", "as_provided", "sets_criteria", "limits", "grants", "governs"):
            values[f"provision_{name.removeprefix('sets_')}"] = spread(self.column(name), self.provisions)
        governs, chapters = (
            self.column("governs"),
            _numbered(entry.provision.heading[:-1][:2] for entry in self.entries),
        )
        values |= {"section_governs": spread(governs, self.sections), "governs_far": around(governs, 20)}
        values["chapter_governs"] = (np.bincount(chapters, governs) / np.bincount(chapters))[chapters]
        values["section_size"] = np.bincount(self.sections)[self.sections]
        pages = np.array([entry.provision.page for entry in self.entries])
        values["density"] = np.bincount(pages)[pages] / np.bincount(pages).max()
        masses = dict(zip(PLANES, np.array([[sum(found.values()) for found in own] for own in ties]).T, strict=True))
        values |= {f"{name}_mass": masses[name] for name in (*RELATIONS, "provision_spares")}
        values |= {f"{name}_count": masses[name] for name in ("named", "titled", "under")}
        values["section_mass"] = masses["section_about"]
        values |= dict(zip(SETTINGS, self.planes(SETTINGS)[:, RELATIONS.index("only_for")], strict=True))
        values["narrow_conditions"] = masses["only_for"] - sum(values[name] for name in SETTINGS)
        values["provision_oldest"] = spread(np.sign(values["oldest"]), self.provisions)
        values["provision_for_children"] = spread(values["is_child"], self.provisions)
        values["provision_conditions"] = spread(values["narrow_conditions"], self.provisions)
        values["opens_section"] = np.diff(self.sections, prepend=-1) != 0
        self.table[:, len(TRAITS) :] = np.array([values[name] for name in SHAPE]).T


_OWN = (
    *("form", "kind", "words", "quoted_words", "provision_words", "place_in_provision", "depth", "title_words"),
    *("led_in", "rider", "has_cells", "youngest", "oldest"),
)


def _own_shape(entry: Entry) -> tuple[float, ...]:
    provision, (start, end) = entry.provision, entry.quotation
    return (
        get_args(ClauseForm).index(entry.clause.form),
        get_args(Kind).index(provision.kind),
        *(len(text.split()) for text in (entry.text, entry.source[start:end], provision.text)),
        entry.number,
        len(provision.heading),
        len(provision.heading[-1].split()) if provision.heading else 0,
        bool(provision.lead_in),
        bool(provision.document or provision.amends),
        bool(provision.notes),
        *(age or 0 for age in ages(entry.text)),
    )


def spread(values: Floats, groups: Places) -> Floats:
    """For each clause, the greatest value in its group."""
    greatest = np.zeros(groups.max(initial=0) + 1, np.float32)
    np.maximum.at(greatest, groups, values)
    return greatest[groups]


def stems(text: str) -> list[str]:
    return [word.removesuffix("s")[:7] for word in _WORD.findall(text.lower())]


def _sha256(content: object) -> bytes:
    return hashlib.sha256(msgspec.msgpack.encode(content)).digest()


def around(values: Floats, reach: int) -> Floats:
    """The mean over each clause's neighbours."""
    sums = np.convolve(np.pad(values, reach, mode="edge"), np.ones(2 * reach + 1, np.float32), "valid")
    return np.asarray((sums - values) / (2 * reach), np.float32)


def _raise(strengths: dict[str, float], others: Iterable[tuple[str, float]]) -> None:
    for name, strength in others:
        strengths[name] = max(strength, strengths.get(name, 0))


def _numbered(keys: Iterable[object]) -> Places:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def _inverted(triples: Iterable[tuple[str, int, float]]) -> dict[str, tuple[NDArray[np.int32], Floats]]:
    found: defaultdict[str, tuple[list[int], list[float]]] = defaultdict(lambda: ([], []))
    for term, place, strength in triples:
        found[term][0].append(place)
        found[term][1].append(strength)
    return {
        term: (np.array(places, np.int32), np.array(values, np.float32)) for term, (places, values) in found.items()
    }


def _bm25(texts: Sequence[Sequence[str]]) -> dict[str, tuple[NDArray[np.int32], Floats]]:
    """A rare word scores about 1.

    A short plan is weighed as if it had a long one's clauses too. The total is rounded, so that adding a clause changes
    only the scores of its own words.
    """
    holders, total = Counter(word for words in texts for word in set(words)), round(len(texts) + 500, -2)

    def hits() -> Iterator[tuple[str, int, float]]:
        for at, words in enumerate(texts):
            damping = 1.2 * (0.5 + 0.5 * len(words) / 20)
            for word, times in Counter(words).items():
                yield word, at, math.log(total / holders[word]) / math.log(total) * times * 2.2 / (times + damping)

    return _inverted(hits())
