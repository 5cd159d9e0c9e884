"""The boosted trees of a model folder, with the priors that they take as features."""

import gzip
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from lightgbm import Booster

from covertrace.models.encoders.encoder import reading
from covertrace.models.encoders.weights import Floats
from covertrace.models.retrieval.priors import Priors


class _Stored(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    boosters: dict[str, str]
    counts: dict[str, int]


@dataclass(frozen=True)
class Trees:
    """A booster for each role of a clause and each detail's presence, one for the indication and one for confidence."""

    boosters: dict[str, Booster]
    priors: Priors

    @classmethod
    def load(cls, path: Path) -> "Trees":
        with reading(path):
            stored = msgspec.json.decode(gzip.decompress(path.read_bytes()), type=_Stored)
            boosters = {name: Booster(model_str=text) for name, text in stored.boosters.items()}
        return cls(boosters, Priors(Counter(stored.counts)))

    def save(self, path: Path) -> None:
        boosters = {name: booster.model_to_string() for name, booster in self.boosters.items()}
        stored = _Stored(boosters=boosters, counts=dict(sorted(self.priors.counts.items())))
        path.write_bytes(gzip.compress(msgspec.json.encode(stored), mtime=0))

    def chances(self, name: str, tables: Sequence[Floats]) -> list[Floats]:
        return predict(self.boosters[name], tables)


def predict(booster: Booster, tables: Sequence[Floats]) -> list[Floats]:
    """The outputs for the rows of each table, from one call on one thread."""
    if not sum(map(len, tables)):
        return [np.zeros(0, np.float32) for _ in tables]
    outputs = np.asarray(booster.predict(np.vstack(tables), num_threads=1), np.float32)
    return np.split(outputs, np.cumsum([len(table) for table in tables])[:-1])
