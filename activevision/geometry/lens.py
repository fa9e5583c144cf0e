"""A lens and sensor. The camera frame has x right, y down and z forward."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from activevision.arrays import Array


@dataclass(frozen=True, slots=True)
class Lens:
    """`distortion` is k of the division model, r_ideal = r / (1 + k r^2), with r in focal lengths.

    Negative is barrel. Pixel centres have whole coordinates.
    """

    width_px: int
    height_px: int
    hfov_rad: float
    distortion: float = 0.0

    @property
    def focal_px(self) -> float:
        return self.width_px / 2 / math.tan(self.hfov_rad / 2)

    @property
    def vfov_rad(self) -> float:
        return 2 * math.atan(self.height_px / 2 / self.focal_px)

    @property
    def centre_px(self) -> Array:
        return np.array([self.width_px - 1, self.height_px - 1]) / 2

    @property
    def matrix(self) -> Array:
        """From the camera's frame to pixels, distortion aside."""
        (x, y), focal_px = self.centre_px, self.focal_px
        return np.array([[focal_px, 0, x], [0, focal_px, y], [0, 0, 1]])

    def resized(self, width_px: int) -> "Lens":
        return replace(self, width_px=width_px, height_px=round(self.height_px * width_px / self.width_px))

    def rays(self, pixels: ArrayLike) -> Array:
        """Unit vectors (..., 3) through pixels (..., 2)."""
        xy = (np.asarray(pixels) - self.centre_px) / self.focal_px
        rays = np.concatenate([xy, 1 + self.distortion * (xy * xy).sum(-1, keepdims=True)], axis=-1)
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)

    def project(self, points: ArrayLike) -> Array:
        """Pixels (..., 2) of camera-frame points (..., 3); NaN for those that have no image."""
        xyz = np.asarray(points, dtype=float)
        xy = xyz[..., :2] / np.where(xyz[..., 2:] > 1e-9, xyz[..., 2:], np.nan)
        discriminant = 1 - 4 * self.distortion * (xy * xy).sum(-1, keepdims=True)
        root = np.sqrt(np.where(discriminant >= 0, discriminant, np.nan))
        return self.centre_px + self.focal_px * 2 * xy / (1 + root)

    def pixel_grid(self) -> Array:
        """(height, width, 2): the coordinates of every pixel."""
        return np.dstack(np.meshgrid(np.arange(self.width_px), np.arange(self.height_px)))


def magnified(hfov_rad: float, factor: float) -> float:
    """The field of view after zooming in by `factor`."""
    return 2 * math.atan(math.tan(hfov_rad / 2) / factor)


def magnification(wide_rad: float, hfov_rad: float) -> float:
    return math.tan(wide_rad / 2) / math.tan(hfov_rad / 2)
