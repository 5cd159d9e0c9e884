"""How to train: further from the shipped model, everything afresh, or the paper's encoder."""

from collections.abc import Mapping
from typing import Annotated

import msgspec
from msgspec import Meta

from covertrace.schemas.base import InputError

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]


class Recipe(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """docs/training.md explains each field. With no `base`, the cross-encoder goes on from the shipped one."""

    afresh: bool = False
    folds: Annotated[int, Meta(ge=2)] = 3
    clause_base: str = "sentence-transformers/all-MiniLM-L6-v2"
    clause_revision: str | None = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    clause_epochs: Annotated[float, Meta(gt=0)] = 4
    base: str | None = None
    revision: str | None = None
    query_tokens: Annotated[int, Meta(ge=8)] = 24
    window_tokens: Annotated[int, Meta(ge=16)] = 64
    rank: Count = 32
    candidates: Positive = 6
    positives: Positive = 1
    negatives: Positive = 3
    epochs: Annotated[float, Meta(ge=0)] = 1
    learning_rate: Annotated[float, Meta(gt=0)] = 7e-4
    weight_decay: Annotated[float, Meta(ge=0)] = 0.01
    batch: Positive = 8
    micro_batch: Positive = 8
    bf16: bool = True
    dropout: bool = False
    gradient_checkpointing: bool = False
    validation: Annotated[float, Meta(ge=0, lt=1)] = 0.1
    validation_plans: str = ""
    checkpoint_every: Positive = 100
    seed: Count = 0

    def with_changes(self, changes: Mapping[str, str]) -> "Recipe":
        """Another base does not keep the revision of the one that it replaces."""
        pins = {"base": "revision", "clause_base": "clause_revision"}
        unpinned = {pin: None for base, pin in pins.items() if base in changes}
        try:
            return msgspec.convert(msgspec.structs.asdict(self) | unpinned | dict(changes), Recipe, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"--set is wrong: {error}") from None


RECIPES = {
    "light": Recipe(),
    "full": Recipe(afresh=True),
    "paper": Recipe(
        base="allenai/longformer-base-4096",
        query_tokens=128,
        window_tokens=1404,  # 1,536 with the query and the four special tokens
        rank=0,
        candidates=59,
        negatives=59,
        epochs=2.5,
        learning_rate=2e-5,
        micro_batch=1,
        dropout=True,
        gradient_checkpointing=True,
    ),
}
