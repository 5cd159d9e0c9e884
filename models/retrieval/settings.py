"""What a user can set about retrieval."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt
from pydantic_settings import SettingsConfigDict

from covertrace.models.variables import Variables


class Settings(Variables):
    """The threshold and the caps have the paper's values. A `shortlist` of 0 sends the encoder every candidate."""

    model_config = SettingsConfigDict(env_prefix="COVERTRACE_RETRIEVER_", frozen=True)

    model: str | None = None
    untrained: bool = False
    threshold: float = Field(0.25, ge=0, lt=1)
    max_benefits: NonNegativeInt = 5
    max_exclusions: NonNegativeInt = 5
    nearest: PositiveInt = 10
    shortlist: NonNegativeInt = 4
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: PositiveInt | None = None
    batch_tokens: PositiveInt = 262_144
    compile: bool = False
    memory_cache: PositiveInt = 50_000
    disk_cache: NonNegativeInt = 200_000
