"""Line plots, saved as PNG."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from activevision.app.output.own_files import write_own

KIND = "plot"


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
    figure.savefig(png := io.BytesIO(), format="png", dpi=110)
    write_own(path, KIND, png.getvalue())
