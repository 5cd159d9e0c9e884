"""A second reading of each clause, from what was read around it.

The encoder sees one window. Small boosted trees also see a clause's lead-in, headings, siblings and section, however
far off they are, and so put right an item that was read against its list or a plain name that was passed over.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, get_args

import numpy as np
from lightgbm import Booster

from covertrace.models.clauses.readings import NEGLIGIBLE, Reading
from covertrace.models.clauses.splitting import Piece
from covertrace.models.clauses.traits import RELATIONS, TRAITS
from covertrace.models.encoders.weights import Floats
from covertrace.schemas.plans import ClauseForm, Topic

REVISED = ("grants", "excludes", "needs_authorization")
"""The traits that pass from a lead-in or heading to what stands under it. Each has a booster, as "about" does."""

_SHARED = [TRAITS.index(name) for name in (*REVISED, "sets_criteria", "excepts")]
_FORMS = get_args(ClauseForm)
_REACH, _TOPIC_WIDTH = 15, len(RELATIONS) + 10
IS_NAMED = len(RELATIONS)
"""The column of a topic's row that says whether the clause names the attribute."""

Names = Callable[[str], frozenset[str]]


class Tables(NamedTuple):
    """The trees' inputs: a row for each of the pieces numbered `read`, and for each (piece, attribute) of `pairs`."""

    read: list[int]
    traits: Floats
    pairs: list[tuple[int, str]]
    topics: Floats


def tables_of(pieces: Sequence[Piece], readings: Sequence[Reading], names: Names) -> Tables:
    """`names` gives the attributes that the vocabulary finds in some words."""
    own = np.array([[each.chances.get(name, 0) for name in TRAITS] for each in readings], np.float32)
    own = own.reshape(-1, len(TRAITS))
    read = [at for at, each in enumerate(readings) if each.chances]
    traits = np.hstack([own, *_around(pieces, own[:, _SHARED]), _shapes(pieces)])[read]
    rows = list(_topic_rows(pieces, readings, read, names))
    topics = np.array([values for _, _, values in rows], np.float32).reshape(len(rows), _TOPIC_WIDTH)
    places = [at for at, _, _ in rows]
    return Tables(
        read, traits, [(at, name) for at, name, _ in rows], np.hstack([topics, own[places], _shapes(pieces)[places]])
    )


def revised(readings: Sequence[Reading], tables: Tables, boosters: dict[str, Booster]) -> list[Reading]:
    """The readings with the trees' chances in place of the encoder's."""
    result = list(readings)
    traits = zip(*(_chances(boosters, name, tables.traits) for name in REVISED), strict=True)
    about: defaultdict[int, list[Topic]] = defaultdict(list)
    for (at, name), chance in zip(tables.pairs, _chances(boosters, "about", tables.topics), strict=True):
        about[at] += [Topic(attribute=name, relation="about", chance=chance)] if chance >= NEGLIGIBLE else []
    for at, values in zip(tables.read, traits, strict=True):
        chances = readings[at].chances | dict(zip(REVISED, values, strict=True))
        topics = [*about[at], *(topic for topic in readings[at].topics if topic.relation != "about")]
        kept = {name: chance for name, chance in chances.items() if chance >= NEGLIGIBLE}
        result[at] = Reading(kept, tuple(sorted(topics, key=lambda topic: -topic.chance)))
    return result


def first_logits(name: str, rows: Floats) -> Floats:
    """The encoder's own logit in each of a booster's rows. The trees only add to it."""
    column = RELATIONS.index("about") if name == "about" else TRAITS.index(name)
    chances = np.clip(rows[:, column], NEGLIGIBLE / 4, 0.997)
    return np.asarray(np.log(chances / (1 - chances)), np.float32)


def _chances(boosters: dict[str, Booster], name: str, rows: Floats) -> list[float]:
    added = np.asarray(boosters[name].predict(rows, raw_score=True, num_threads=1)) if len(rows) else 0
    return [round(each, 2) for each in (1 / (1 + np.exp(-first_logits(name, rows) - added))).tolist()]


def _shapes(pieces: Sequence[Piece]) -> Floats:
    rows = [
        (_FORMS.index(each.form), len(each.text.value), each.opens, each.depth, each.text.value[-1] in ".?")
        for each in pieces
    ]
    return np.array(rows, np.float32).reshape(-1, 5)


def _around(pieces: Sequence[Piece], values: Floats) -> Iterator[Floats]:
    """The values of each piece's lead-in, opening, headings and neighbours, and the means of its list and section."""
    padded = np.vstack([values, np.full((1, values.shape[1]), -1, np.float32)])  # Index -1 means "no such piece".
    leads = np.array(list(_leads(pieces)), np.intp).reshape(-1, 5)
    yield from (padded[column] for column in leads.T)
    yield np.minimum(np.arange(len(pieces)) - leads[:, 1], 60).astype(np.float32)[:, None]
    yield from (np.roll(padded, shift, axis=0)[:-1] for shift in (1, 2, -1))
    yield _others(values, [(each.heading, each.lead_in, each.form) for each in pieces])
    yield from (_others(values, [each.heading[:depth] for each in pieces]) for depth in (None, -1))
    sums = np.cumsum(np.pad(values, ((_REACH + 1, _REACH), (0, 0))), axis=0)
    yield ((sums[2 * _REACH + 1 :] - sums[: -2 * _REACH - 1] - values) / (2 * _REACH)).astype(np.float32)


def _leads(pieces: Sequence[Piece]) -> Iterator[tuple[int, ...]]:
    """For each piece: its lead-in, the last piece under its heading to end in a colon, and its 3 nearest headings."""
    by_text: dict[str, int] = {}
    titles: dict[int, int] = {}
    opening = -1
    for at, piece in enumerate(pieces):
        depth = len(piece.heading)
        is_open = opening >= 0 and pieces[opening].heading == piece.heading
        above = (titles.get(level, -1) for level in range(depth - 1, depth - 4, -1))
        yield by_text.get(piece.lead_in, -1), opening if is_open else -1, *above
        by_text[piece.text.value] = at
        opening = at if piece.text.value.endswith(":") and piece.note is None else opening
        if piece.form == "heading":
            titles = {level: title for level, title in titles.items() if level < depth} | {depth: at}


def _others(values: Floats, keys: Sequence[Hashable]) -> Floats:
    """The mean over the other pieces with the same key, and how many they are."""
    numbers: dict[Hashable, int] = {}
    groups = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
    sums = np.zeros((len(numbers), values.shape[1]), np.float32)
    np.add.at(sums, groups, values)
    others = np.bincount(groups)[groups, None] - 1
    return np.hstack([np.where(others, (sums[groups] - values) / np.maximum(others, 1), -1), others], dtype=np.float32)


def _topic_rows(
    pieces: Sequence[Piece], readings: Sequence[Reading], read: Sequence[int], names: Names
) -> Iterator[tuple[int, str, list[float]]]:
    """A row for each attribute that an operative clause names, stands under or may be about."""
    about = [
        {t.attribute: t.chance for t in each.topics if t.relation == "about"} for each in (*readings, Reading({}, ()))
    ]
    sections: defaultdict[tuple[str, ...], defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for at in read:
        for name, chance in about[at].items():
            sections[pieces[at].heading][name] += chance
    for at in read:
        piece, chances = pieces[at], {(topic.attribute, topic.relation): topic.chance for topic in readings[at].topics}
        named, titled = names(piece.text.value), names(piece.heading[-1] if piece.heading else "")
        whole = [
            len(named),
            len(titled),
            sum(about[at].values()),
            max((about[at].get(n, 0) for n in named), default=-1),
        ]
        for name in sorted({*about[at], *named, *titled}):
            places = [name in named, name in titled, name in names(piece.lead_in)]
            near = [about[at - 1].get(name, 0), about[at + 1].get(name, 0)]
            section = sections[piece.heading].get(name, 0) - about[at].get(name, 0)
            yield at, name, [*(chances.get((name, how), 0) for how in RELATIONS), *places, *near, section, *whole]
