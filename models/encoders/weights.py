"""An encoder's weights with its adapter folded in, so that the adapter costs nothing when it runs."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from covertrace.models.encoders.encoder import ADAPTER, WEIGHTS, Encoder, reading

Floats = NDArray[np.float32]


def merged_weights(encoder: Encoder) -> dict[str, Floats]:
    return adapted(load_weights(encoder.file(WEIGHTS)), encoder)


def adapted(weights: dict[str, Floats], encoder: Encoder) -> dict[str, Floats]:
    """A layer's weight gains LAYER.up times LAYER.down, or the 8-bit LAYER.change times LAYER.scale.

    The adapter's other tensors replace those of their name.
    """
    adapter = load_weights(path) if (path := encoder.own(ADAPTER)) else {}
    with reading(f"{path} as an adapter of {encoder.base}"):
        _fold_in(adapter, weights)
    return weights


def _fold_in(adapter: dict[str, Floats], weights: dict[str, Floats]) -> None:
    for name, array in adapter.items():
        layer, _, part = name.rpartition(".")
        if part == "up":
            update = array.astype(np.float64) @ adapter[f"{layer}.down"].astype(np.float64)
            weights[f"{layer}.weight"] = (weights[f"{layer}.weight"] + update).astype(np.float32)
        elif part == "change":
            weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + array * adapter[f"{layer}.scale"]
        elif part not in ("down", "scale"):
            weights[name] = array


def load_weights(path: Path) -> dict[str, Floats]:
    with reading(path):
        return {name: array.astype(np.float32, copy=False) for name, array in load_file(path).items()}
