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
from covertrace.models.retrieval.features import FEATURES
from covertrace.models.retrieval.priors import OF_LINK, Priors
from covertrace.schemas.base import InputError

_COLUMNS = (*FEATURES, *OF_LINK)
_OTHER_FEATURES = "were trained on another release's features: train the model again"


class _Stored(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    features: tuple[str, ...] = _COLUMNS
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
        if stored.features != _COLUMNS:
            raise InputError(f"the trees in {path} {_OTHER_FEATURES}")
        return cls(boosters, Priors(Counter(stored.counts)))

    def save(self, path: Path) -> None:
        boosters = {name: booster.model_to_string() for name, booster in self.boosters.items()}
        stored = _Stored(boosters=boosters, counts=dict(sorted(self.priors.counts.items())))
        path.write_bytes(gzip.compress(msgspec.json.encode(stored), mtime=0))

    def chances(self, name: str, tables: Sequence[Floats]) -> list[Floats]:
        booster = self.boosters.get(name)
        if booster is None or any(table.shape[1] != booster.num_feature() for table in tables[:1]):
            raise InputError(f"the model's {name} trees {_OTHER_FEATURES}")
        return predict(booster, tables)


def predict(booster: Booster, tables: Sequence[Floats]) -> list[Floats]:
    """The outputs for the rows of each table, from one call on one thread."""
    if not sum(map(len, tables)):
        return [np.zeros(0, np.float32) for _ in tables]
    outputs = np.asarray(booster.predict(np.vstack(tables), num_threads=1), np.float32)
    return np.split(outputs, np.cumsum([len(table) for table in tables])[:-1])
