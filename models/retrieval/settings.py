"""What a user can set about retrieval."""

import os
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from covertrace.schemas.base import InputError

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
PREFIX = "COVERTRACE_RETRIEVER_"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """The threshold and the caps have the paper's values. A `shortlist` of 0 scores every window of every provision."""

    model: str | None = None
    threshold: Annotated[float, Meta(ge=0, le=1)] = 0.25
    max_benefits: Count = 5
    max_exclusions: Count = 5
    nearest: Positive = 10
    shortlist: Count = 16
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: Positive | None = None
    batch_tokens: Positive = 262_144
    compile: bool = False
    memory_cache: Positive = 50_000
    disk_cache: Count = 200_000

    @classmethod
    def from_environment(cls) -> "Settings":
        """Each field from its variable, such as COVERTRACE_RETRIEVER_THRESHOLD."""
        given = {name: value for name in cls.__struct_fields__ if (value := os.environ.get(PREFIX + name.upper()))}
        try:
            return msgspec.convert(given, cls, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"a {PREFIX}* variable is wrong: {error}") from None
