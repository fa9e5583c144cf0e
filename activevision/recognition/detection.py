"""What every recogniser says about a target, and about a picture."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from activevision.arrays import Array


@dataclass(frozen=True, slots=True, eq=False)
class Target:
    name: str
    size_m: float  # the usual longest side
    hues: Array | None = None  # as `vision.saliency.hue_histogram` gives


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    log_odds: float
    box_px: Array  # x0, y0, x1, y1: tight
    centre_px: Array
    size_px: float  # how long the longest side would look if it faced the camera: the same from every side
    axis_rad: float | None = None  # the pose: where the object points in the picture, clockwise from +x

    @property
    def probability(self) -> float:
        return float(expit(self.log_odds))


def overlap(a: Array, b: Array) -> float:
    """Intersection over union of two boxes."""
    shared = np.clip(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0, None).prod()
    return float(shared / ((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - shared + 1e-12))
