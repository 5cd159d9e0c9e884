"""An encoder's files: a base from the model hub or a folder, and what training added to it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from covertrace.schemas.base import InputError

if TYPE_CHECKING:
    from tokenizers import Tokenizer

ADAPTER = "adapter.safetensors"
WEIGHTS = "model.safetensors"
CONFIG = "config.json"
TOKENIZER = "tokenizer.json"


@dataclass(frozen=True)
class Encoder:
    """`base` is a hub name or a folder. A file in `folder` takes the place of the base's file of that name."""

    folder: Path | None
    base: str
    revision: str | None = None

    @classmethod
    def pinned(cls, base: str, revision: str | None) -> "Encoder":
        """A base, named so that it is the same one later and elsewhere: by its absolute path, or by its commit."""
        if Path(base).is_dir():
            return cls(None, str(Path(base).resolve()))
        # The hub's cache names each snapshot after its commit.
        return cls(None, base, cls(None, base, revision).file(CONFIG).parent.name)

    @cached_property
    def config(self) -> dict[str, Any]:
        with reading(path := self.file(CONFIG)):
            return msgspec.json.decode(path.read_bytes(), type=dict[str, Any])

    def own(self, name: str) -> Path | None:
        """A file of the folder itself, if it is there."""
        return self.folder / name if self.folder and (self.folder / name).exists() else None

    def file(self, name: str) -> Path:
        """A file of the encoder, downloaded the first time that it is needed."""
        if (path := self.own(name) or Path(self.base, name)).exists():
            return path
        if path.is_absolute() or self.base.startswith("."):  # No hub name looks like this.
            raise InputError(f"the encoder's file {path} does not exist")
        from huggingface_hub import hf_hub_download

        with reading(f"{name} of the model {self.base}"):
            return Path(hf_hub_download(self.base, name, revision=self.revision))

    def tokenizer(self) -> "Tokenizer":
        """One that neither pads nor cuts, and to which "[SEP]" in a text is only text."""
        from tokenizers import Tokenizer

        with reading(path := self.file(TOKENIZER)):
            tokenizer = Tokenizer.from_file(str(path))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True
        return tokenizer

    def checksums(self, *others: Path) -> list[str]:
        """The SHA-256 of the weights that no hub revision names, and of some other files."""
        paths = [self.own(ADAPTER), self.own(WEIGHTS) or Path(self.base, WEIGHTS), *others]
        return [_sha256(path) for path in paths if path and path.exists()]


@contextmanager
def reading(what: object) -> Iterator[None]:
    """Name a failure to get or parse a model's file. The libraries share no error type; some raise a bare Exception."""
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"cannot read {what}: {cause}") from None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
