"""Errors against escalations, as the threshold moves."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from covertrace.models.training.evaluation.figures import Said, figures
from covertrace.schemas.base import InputError


def trade_off(answers: Sequence[Said], threshold: float) -> tuple[float, float]:
    """The shares of rows that are escalated, and that are answered wrongly."""
    found = figures([said.at(threshold) for said in answers])
    return found["escalated"] or 0.0, found["errors"] or 0.0


def plot(systems: Mapping[str, Sequence[Said]], threshold: float, path: Path) -> None:
    """A curve for each system, with a dot at the threshold in use. One that no threshold moves is only the dot."""
    figure = Figure(figsize=(6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, answers in systems.items():
        (line,) = axes.plot(*zip(*(trade_off(answers, step / 50) for step in range(50)), strict=True), label=name)
        axes.plot(*trade_off(answers, threshold), "o", color=line.get_color(), clip_on=False)
    axes.set(xlabel="Share escalated", ylabel="Share answered wrongly", xlim=(0, 1), ylim=(0, None))
    axes.set_title(f"Errors against escalations as τ moves (dots: τ = {threshold:g})")
    axes.legend()
    axes.grid(alpha=0.3)
    try:
        figure.savefig(path)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write the plot to {path}: {error}") from None
