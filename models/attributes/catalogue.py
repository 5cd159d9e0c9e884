"""Descriptions of codes that the user has imported."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

import msgspec

from covertrace.schemas.base import InputError

ENDING = ".catalogue"
FORMAT = 1


class Stored(msgspec.Struct):
    """One imported file, as it is kept."""

    format: int
    descriptions: dict[str, str]


class Catalogue:
    """Every import among some files, decoded on first use. Where two describe a code, the later name wins."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._contents = {path: path.read_bytes() for path in paths if path.suffix == ENDING}
        self.version = [hashlib.sha256(content).hexdigest() for content in self._contents.values()]

    @cached_property
    def descriptions(self) -> Mapping[str, str]:
        """Each imported code's description."""
        merged: dict[str, str] = {}
        for path, content in self._contents.items():
            try:
                stored = msgspec.json.decode(content, type=Stored)
            except msgspec.DecodeError as error:
                raise InputError(f"{path} is damaged ({error}): delete it and import again") from None
            if stored.format > FORMAT:
                raise InputError(f"{path} was imported by a later release: delete it and import again")
            merged |= stored.descriptions
        return merged
