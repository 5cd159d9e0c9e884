"""The model that a run starts from, and the folder that it writes."""

import os
import shutil
from pathlib import Path
from typing import Any

from covertrace.models.encoders.encoder import ADAPTER, CONFIG, TOKENIZER, WEIGHTS, Encoder
from covertrace.models.retrieval.model import MANIFEST, Manifest, Model
from covertrace.models.training.encoder.adapter import save_adapter
from covertrace.models.training.recipe import Recipe
from covertrace.schemas.base import InputError


def starting_model(recipe: Recipe) -> Model:
    """A model that was trained before, or a bare encoder."""
    if recipe.base is None or Path(recipe.base, MANIFEST).exists():
        return Model.open(recipe.base)
    base = Encoder.pinned(recipe.base, recipe.revision)
    manifest = Manifest(
        base=base.base, revision=base.revision, query_tokens=recipe.query_tokens, window_tokens=recipe.window_tokens
    )
    return Model(None, manifest)


def check_writable(out: Path) -> None:
    """Find out before training, not after it, that the result has nowhere to go."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {out}: {error.strerror}") from None
    if any((out / name).exists() for name in (MANIFEST, ADAPTER, WEIGHTS)):
        raise InputError(f"{out} already holds a model; choose another folder")
    if not os.access(out, os.W_OK):
        raise InputError(f"cannot write to {out}")


def save_model(network: Any, manifest: Manifest, start: Model, recipe: Recipe, out: Path) -> None:
    if recipe.rank:
        save_adapter(network, out / ADAPTER)
        for path in filter(None, map(start.encoder.own, (CONFIG, WEIGHTS, TOKENIZER))):
            shutil.copy(path, out)
    else:
        network.save_pretrained(out)
        shutil.copy(start.encoder.file(TOKENIZER), out)
    manifest.save(out)
    for weights in out.rglob("*.safetensors"):  # safetensors lets only the owner read what it writes.
        shutil.copymode(out / MANIFEST, weights)
