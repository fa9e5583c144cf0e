"""What every recogniser says about a target, and about a picture."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from activevision.arrays import Array
from activevision.recognition.fitted import Cues

MOST_SIZE_COST = 3.0


@dataclass(frozen=True, slots=True, eq=False)
class Target:
    name: str
    size_m: float  # the usual longest side
    hues: Array | None = None  # as `vision.saliency.hue_histogram` gives
    girth_m: float | None = None  # the side of a square as large as its usual outline, if known
    size_spread: float = 0.4  # of log(size / usual size)
    colours: Array | None = None  # shares of the bins of `vision.colour`, for one particular object
    legible_px: float = 17.0  # at this length, the recogniser proposes half of them

    @property
    def blob_m(self) -> float:
        return self.girth_m or 0.5 * self.size_m

    def size_cost(self, size_m: float) -> float:
        """In log-odds, for a candidate whose size is measured."""
        return min((math.log(size_m / self.size_m) / self.size_spread) ** 2 / 2, MOST_SIZE_COST)


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    log_odds: float
    box_px: Array  # x0, y0, x1, y1: tight
    centre_px: Array
    size_px: float  # how long the longest side would look if it faced the camera: the same from every side
    axis_rad: float | None = None  # the pose: where the object points in the picture, clockwise from +x
    frame_px: Array | None = None  # the pose: (8, 2) corners of the object's box, in binary order
    cues: Cues | None = None  # from which a built-in recogniser has its log-odds

    def weighed(self, cues: Cues) -> "Detection":
        return replace(self, log_odds=cues.log_odds, cues=cues)

    @classmethod
    def around(cls, pixel: Array, size_px: float, log_odds: float) -> "Detection":
        """A place of which nothing but the size is known."""
        return cls(log_odds, np.r_[pixel - size_px / 2, pixel + size_px / 2], pixel, size_px)

    def scaled(self, factor: float) -> "Detection":
        """In a picture that many times as large."""
        return replace(
            self,
            box_px=self.box_px * factor,
            centre_px=(self.centre_px + 0.5) * factor - 0.5,
            size_px=self.size_px * factor,
            frame_px=None if self.frame_px is None else self.frame_px * factor,
        )

    @property
    def probability(self) -> float:
        return float(expit(self.log_odds))


def _area(boxes: Array) -> Array:
    return np.clip(boxes[..., 2:] - boxes[..., :2], 0, None).prod(-1)


def _shared(a: Array, b: Array) -> Array:
    return _area(np.concatenate([np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:])], -1))


def overlaps(boxes: Array, box: Array) -> Array:
    """Intersection over union."""
    shared = _shared(boxes, box)
    return shared / (_area(boxes) + _area(box) - shared + 1e-12)


def overlap(a: Array, b: Array) -> float:
    return float(overlaps(a, b))


def covered(a: Array, b: Array) -> float:
    """The share of the smaller box that lies in the other."""
    return float(_shared(a, b) / (np.minimum(_area(a), _area(b)) + 1e-12))
