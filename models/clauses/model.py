"""Running the clause model over a document's pieces."""

import threading
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache

import numpy as np
from cachetools import LRUCache
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.boosters import load_boosters
from covertrace.models.clauses.context import Tables, revised, tables_of
from covertrace.models.clauses.folder import CONTEXT, HEAD, ClauseFolder, open_folder
from covertrace.models.clauses.head import logits
from covertrace.models.clauses.readings import NEGLIGIBLE, NOTHING, Reading
from covertrace.models.clauses.splitting import Piece
from covertrace.models.clauses.traits import GOVERNS, RELATIONS, TRAITS
from covertrace.models.clauses.windows import Tokens, Window, Windows
from covertrace.models.encoders.cpu import CpuBert
from covertrace.models.encoders.weights import Floats, load_weights
from covertrace.schemas.plans import Topic

_MOST_TOPICS = 24
_SHORT_DOCUMENT = 150  # A document with no more windows than this is read in full.
_WORTH_READING = -3.0
_REMEMBERED = 20_000


class ClauseModel:
    """Threads may share one. A window that it has read before, as in another plan from one template, costs nothing."""

    def __init__(self, folder: ClauseFolder, vocabulary: Vocabulary) -> None:
        self._tokens, self._bert = Tokens(folder.encoder, vocabulary), CpuBert(folder.encoder)
        self._names = list(vocabulary.attributes)
        self._head = for_vocabulary(load_weights(folder.path / HEAD), folder.manifest.attributes, vocabulary)
        self._remembered: LRUCache[bytes, list[Reading]] = LRUCache(_REMEMBERED)
        self._lock = threading.Lock()
        self._context = load_boosters(path) if (path := folder.path / CONTEXT).exists() else None

    def read(self, pieces: Sequence[Piece], wanted: Container[int] = ()) -> list[Reading]:
        """A reading of each piece. While a model is in training it has no trees for the second reading."""
        readings = self.first_readings(pieces, wanted)
        return revised(readings, self.tables(pieces, readings), self._context) if self._context else readings

    def tables(self, pieces: Sequence[Piece], readings: Sequence[Reading]) -> Tables:
        return tables_of(pieces, readings, self._tokens.names)

    def first_readings(self, pieces: Sequence[Piece], wanted: Container[int] = ()) -> list[Reading]:
        """The encoder's reading of each piece.

        In a long document, a bag-of-words score passes over stretches that are plainly about something else, such as
        appeals, unless they hold one of the `wanted` pieces.
        """
        windows = Windows(pieces, self._tokens)
        runs = list(windows.runs())
        chosen = [
            windows.window(run)
            for run, is_promising in zip(runs, self._promising(windows, runs), strict=True)
            if is_promising or any(number in wanted for number in run)
        ]
        readings = [NOTHING] * len(pieces)
        with threadpool_limits(1, "blas"):  # The head's products are too small to gain from threads of their own.
            for window, found in zip(chosen, self._bert.threads.map(self._remember, chosen), strict=True):
                readings[window.pieces.start : window.pieces.stop] = found
        return readings

    def _promising(self, windows: Windows, runs: Sequence[range]) -> list[bool]:
        if len(runs) <= _SHORT_DOCUMENT:
            return [True] * len(runs)
        scores = np.array([self._head["screen"][windows.bag(run)].sum() for run in runs]) + self._head["screen_bias"]
        around = np.pad(scores, 1, mode="edge")
        return list(np.maximum(scores, (around[:-2] + around[2:]) / 2) > _WORTH_READING)

    def _remember(self, window: Window) -> list[Reading]:
        key = b"|".join((window.context.tobytes(), window.body.tobytes(), window.hits.tobytes()))
        with self._lock:
            found = self._remembered.get(key)
        if found is None or len(found) != len(window.pieces):
            found = list(self._read(window))
            with self._lock:
                self._remembered[key] = found
        return found

    def _read(self, window: Window) -> Iterator[Reading]:
        tokens = self._bert(window.context, window.body)
        traits, topics = logits(self._head, tokens, window.pooling, window.naming, window.hits, np.add.at)
        floor = np.log(NEGLIGIBLE / (1 - NEGLIGIBLE))
        for of_traits, of_topics in zip(traits, topics, strict=True):
            chances = {TRAITS[at]: _chance(of_traits[at]) for at in np.flatnonzero(of_traits > floor)}
            chances = chances if chances.keys() - {GOVERNS} else {}
            found = sorted(zip(*np.nonzero(of_topics > floor), strict=True), key=lambda at: -of_topics[at])
            yield Reading(
                chances,
                tuple(
                    Topic(attribute=self._names[name], relation=RELATIONS[how], chance=_chance(of_topics[name, how]))
                    for name, how in (found[:_MOST_TOPICS] if chances else ())
                ),
            )


def _chance(logit: float) -> float:
    return round(1 / (1 + float(np.exp(-logit))), 2)


def for_vocabulary(head: dict[str, Floats], trained: Sequence[str], vocabulary: Vocabulary) -> dict[str, Floats]:
    """The head with a row for each of today's attributes. One added since training is found by its terms alone."""
    rows = {name: row for row, name in enumerate(trained)}
    order = [rows.get(name, -1) for name in vocabulary.attributes]
    vectors, biases = head["attributes"], head["attribute_bias"]
    return head | {
        "attributes": np.vstack([vectors, vectors.mean(axis=0)])[order],
        "attribute_bias": np.vstack([biases, biases.mean(axis=0) + 2])[order],
    }


@lru_cache(2)
def _load(folder: ClauseFolder, vocabulary: Vocabulary) -> ClauseModel:
    return ClauseModel(folder, vocabulary)


def load_model(vocabulary: Vocabulary, folder: ClauseFolder | None = None) -> ClauseModel:
    """The model in use, loaded once."""
    return _load(folder or open_folder(), vocabulary)
