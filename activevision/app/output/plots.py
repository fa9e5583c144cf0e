"""Line plots, saved as PNG."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from activevision.storage import replacing


def plot_lines(
    path: Path, lines: Mapping[str, tuple[ArrayLike, ArrayLike]], marker: str, **settings: Any
) -> None:
    """`settings` are those of matplotlib's axes, such as xlabel."""
    figure = Figure(figsize=(6, 4.2), layout="constrained")
    axes = figure.add_subplot(**settings)
    for label, (x, y) in lines.items():
        axes.plot(x, y, marker=marker, label=label)
    axes.grid(alpha=0.3)
    axes.legend()
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=110)
