"""The clause model's folder. Opening one loads no weights and imports no numerical library."""

import os
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

import msgspec

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.encoders.encoder import Encoder
from covertrace.schemas.base import InputError, digest

DEFAULT = Path(__file__).with_name("default")
SUBFOLDER = "clauses"
MANIFEST = "clauses.json"
HEAD = "head.safetensors"
CONTEXT = "context.json.gz"


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """`attributes` names the rows of the head's tables."""

    format: Literal[1] = 1
    base: str
    revision: str | None = None
    attributes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ClauseFolder:
    path: Path
    manifest: Manifest

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.path, self.manifest.base, self.manifest.revision)

    @cached_property
    def _checksum(self) -> str:
        source = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
        return digest(self.manifest, self.encoder.checksums(self.path / HEAD, self.path / CONTEXT), source)

    def version(self, vocabulary: Vocabulary) -> str:
        """What a plan's `read_by` is when this model and vocabulary typed its clauses."""
        return digest(self._checksum, vocabulary.version)


def open_folder(model: str | Path | None = None) -> ClauseFolder:
    """The clause model in a folder that `covertrace train` wrote, by default the one in use; else the shipped one."""
    chosen = model or os.environ.get("COVERTRACE_RETRIEVER_MODEL")
    own = Path(chosen, SUBFOLDER) if chosen else DEFAULT
    return _open(own if (own / MANIFEST).exists() else DEFAULT)


@lru_cache(8)
def _open(path: Path) -> ClauseFolder:
    try:
        return ClauseFolder(path, msgspec.json.decode((path / MANIFEST).read_bytes(), type=Manifest))
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"{path} is not a clause model that this release can read: {error}") from None
