"""A model folder: the cross-encoder with what training added to it, and the trees."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from covertrace.models.encoders.encoder import Encoder
from covertrace.schemas.base import InputError, digest

DEFAULT = Path(__file__).with_name("default")
MANIFEST = "retriever.json"
TREES = "trees.json.gz"


class Calibration(msgspec.Struct, frozen=True, kw_only=True):
    """A shortlisted clause's logit gains `encoder` times the amount by which the encoder prefers it to the others."""

    encoder: float = 0.5


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """`base` is a hub name or a folder. A folder of format 1 has no trees of its own."""

    format: Literal[1, 2] = 2
    base: str
    revision: str | None = None
    query_tokens: Annotated[int, Meta(ge=8)] = 24
    window_tokens: Annotated[int, Meta(ge=16)] = 64
    calibration: Calibration = Calibration()

    def save(self, folder: Path) -> None:
        (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(self)) + b"\n")


@dataclass(frozen=True)
class Model:
    """With no folder, the encoder is the base. What a folder lacks comes from the shipped model."""

    folder: Path | None
    manifest: Manifest

    @classmethod
    def open(cls, folder: str | Path | None = None) -> "Model":
        """The model that `covertrace train` wrote to a folder, or the one shipped."""
        path = Path(folder or DEFAULT)
        try:
            return cls(path, msgspec.json.decode((path / MANIFEST).read_bytes(), type=Manifest))
        except (OSError, msgspec.DecodeError) as error:
            raise InputError(f"{path} is not a model folder that this release can read: {error}") from None

    def untrained(self) -> "Model":
        """The base encoder beside the shipped trees."""
        return Model(None, self.manifest)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.folder, self.manifest.base, self.manifest.revision)

    @property
    def trees(self) -> Path:
        return self.encoder.own(TREES) or DEFAULT / TREES

    @cached_property
    def version(self) -> str:
        """A digest of the manifest, the trees and the weights, except those that a hub revision names."""
        return digest(self.manifest, self.encoder.checksums(self.trees))
