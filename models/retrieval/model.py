"""A model folder: which encoder to use, what training added to it, and its calibration."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from covertrace.schemas.base import InputError, digest

DEFAULT = Path(__file__).with_name("default")
MANIFEST = "retriever.json"
ADAPTER = "adapter.safetensors"
WEIGHTS = "model.safetensors"


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """`base` is a hub name or a folder. A provision's logit is `encoder_weight` times the encoder's output plus
    `shortlist_weight` times its shortlist score, which weighs each named feature as `features` says.
    """

    format: Literal[1] = 1
    base: str
    revision: str | None = None
    query_tokens: Annotated[int, Meta(ge=8)] = 64
    window_tokens: Annotated[int, Meta(ge=16)] = 96
    encoder_weight: float = 1.0
    shortlist_weight: float = 0.0
    features: dict[str, float]


@dataclass(frozen=True)
class Model:
    """A file in `folder` takes the place of the base model's file of that name."""

    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: str | Path | None = None) -> "Model":
        """The model that `covertrace train` wrote to a folder, or the one shipped."""
        path = Path(folder or DEFAULT)
        try:
            return cls(path, msgspec.json.decode((path / MANIFEST).read_bytes(), type=Manifest))
        except (OSError, msgspec.DecodeError) as error:
            raise InputError(f"{path} is not a model folder that this release can read: {error}") from None

    def save(self) -> None:
        (self.folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(self.manifest)) + b"\n")

    @cached_property
    def version(self) -> str:
        """A digest of the manifest and of the weights in the folder."""
        return digest(self.manifest, [_sha256(path) for path in sorted(self.folder.glob("*.safetensors"))])

    @property
    def adapter(self) -> Path | None:
        """Low-rank updates: for a linear layer NAME, the weight gains NAME.up times NAME.down."""
        return path if (path := self.folder / ADAPTER).exists() else None

    def file(self, name: str) -> Path:
        """A file of the encoder, downloaded the first time that it is needed."""
        for folder in (self.folder, Path(self.manifest.base)):
            if (folder / name).exists():
                return folder / name
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.manifest.base, name, revision=self.manifest.revision))
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(f"cannot get {name} of the model {self.manifest.base}: {cause}") from None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
