"""A file of boosted trees, each under its name."""

import gzip
from pathlib import Path

import msgspec
from lightgbm import Booster

from covertrace.models.encoders.encoder import reading


def load_boosters(path: Path) -> dict[str, Booster]:
    with reading(path):
        stored = msgspec.json.decode(gzip.decompress(path.read_bytes()), type=dict[str, str])
        return {name: Booster(model_str=text) for name, text in stored.items()}


def save_boosters(boosters: dict[str, Booster], path: Path) -> None:
    stored = {name: booster.model_to_string() for name, booster in boosters.items()}
    path.write_bytes(gzip.compress(msgspec.json.encode(stored), mtime=0))
