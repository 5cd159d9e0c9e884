"""What a user can set about retrieval."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from covertrace.models.settings import Count, Positive, with_variables

PREFIX = "COVERTRACE_RETRIEVER_"


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """The threshold and the caps have the paper's values. A `shortlist` of 0 sends the encoder every candidate."""

    model: str | None = None
    untrained: bool = False
    threshold: Annotated[float, Meta(ge=0, lt=1)] = 0.25
    max_benefits: Count = 5
    max_exclusions: Count = 5
    nearest: Positive = 10
    shortlist: Count = 4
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
