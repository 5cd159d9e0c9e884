"""What a user can set about retrieval."""

import os
from collections.abc import Mapping
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta

from covertrace.schemas.base import InputError

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Options = TypeVar("Options", bound=msgspec.Struct)
PREFIX = "COVERTRACE_RETRIEVER_"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """The threshold and the caps have the paper's values. A `shortlist` of 0 scores every window of every provision."""

    model: str | None = None
    untrained: bool = False
    threshold: Annotated[float, Meta(ge=0, lt=1)] = 0.25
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
        return with_variables(cls(), PREFIX)


def with_variables(old: Options, prefix: str) -> Options:
    """Some options with each field taken from its environment variable, where that is set and not empty."""
    given = {name: value for name in old.__struct_fields__ if (value := os.environ.get(prefix + name.upper()))}
    return changed(old, given, f"a {prefix}* variable")


def changed(old: Options, changes: Mapping[str, object], source: str) -> Options:
    """Some options with others put in their place and checked. Text is converted, and None changes nothing."""
    given = {name: value for name, value in changes.items() if value is not None}
    try:
        return msgspec.convert(msgspec.structs.asdict(old) | given, type(old), strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{source} is wrong: {error}") from None
