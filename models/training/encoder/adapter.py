"""Low-rank adapters: peft trains them, and they are stored as weights.py reads them."""

from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import load_file, save_file

_NAMES = {".lora_A.default.weight": ".down", ".lora_B.default.weight": ".up", ".base_layer.bias": ".bias"}


def add_adapter(network: Any, rank: int, fresh: set[str], start: Path | None) -> None:
    """Train only low-rank updates, biases and norms, and the head. To go on from `start`, take its rank."""
    stored = load_file(start) if start else {}
    rank = next((len(tensor) for name, tensor in stored.items() if name.endswith(".down")), rank)
    layers = [
        name
        for name, module in network.named_modules()
        if isinstance(module, torch.nn.Linear) and module.out_features > 1 and f"{name}.weight" not in fresh
    ]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=layers), network)
    for module in network.modules():
        if hasattr(module, "cast_input_dtype_enabled"):
            module.cast_input_dtype_enabled = False
    for name, parameter in network.named_parameters():
        small = parameter.dim() == 1 or len(parameter) == 1
        parameter.requires_grad_(small or name in fresh or ".lora_" in name)
        if _stored_name(name) in stored:
            parameter.data.copy_(stored[_stored_name(name)])


def save_adapter(network: Any, path: Path) -> None:
    trained = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
    tensors = {_stored_name(name): (t.half() if ".lora_" in name else t).detach().cpu() for name, t in trained.items()}
    save_file(tensors, path)


def _stored_name(name: str) -> str:
    return next((name.removesuffix(old) + new for old, new in _NAMES.items() if name.endswith(old)), name)
