"""Where a run has got to: the trained weights and the optimiser's moments, as safetensors."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch.optim import Optimizer

from covertrace.schemas.base import InputError


class Checkpoint:
    """`run` is a digest of the recipe and the data, so that only the same run resumes."""

    def __init__(self, folder: Path, run: str) -> None:
        self.path = folder / f"{run}.checkpoint"

    def save(self, optimiser: Optimizer, step: int) -> None:
        parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
        tensors = {"step": parameters[0].new_tensor(step).detach()}
        for number, parameter in enumerate(parameters):
            state = {"value": parameter.detach(), **optimiser.state[parameter]}
            tensors |= {f"{number}.{name}": tensor for name, tensor in state.items()}
        save_file(tensors, partial := self.path.with_suffix(".partial"))
        partial.replace(self.path)

    def resume(self, optimiser: Optimizer) -> int:
        """Put the weights and the optimiser back as they were, and give the number of steps already taken."""
        if not self.path.exists():
            return 0
        try:
            tensors = load_file(self.path)
        except SafetensorError as error:
            raise InputError(f"{self.path} is damaged; delete it to start again: {error}") from None
        parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
        saved = optimiser.state_dict()
        step = int(tensors.pop("step"))
        for key, tensor in tensors.items():
            number, name = key.split(".")
            if name == "value":
                parameters[int(number)].data.copy_(tensor)
            else:
                saved["state"].setdefault(int(number), {})[name] = tensor
        optimiser.load_state_dict(saved)
        return step
