"""A range of pan and tilt, and the views that cover it."""

import math
from dataclasses import dataclass

import numpy as np

from activevision.geometry.lens import Lens

# An object cut by one view's edge is whole in its neighbour if it is under a seventh of a view long.
OVERLAP = 0.14


@dataclass(frozen=True, slots=True)
class Region:
    """Pan may run past 180 degrees, for a region behind the camera."""

    pan_rad: tuple[float, float]
    tilt_rad: tuple[float, float]

    def unwrapped(self, pan_rad: float) -> float:
        """The same pan, on the turn nearest to this region."""
        middle_rad = sum(self.pan_rad) / 2
        return middle_rad + math.remainder(pan_rad - middle_rad, math.tau)

    def nearest(self, pan_rad: float, tilt_rad: float) -> tuple[float, float]:
        pan_rad = self.unwrapped(pan_rad)
        return float(np.clip(pan_rad, *self.pan_rad)), float(np.clip(tilt_rad, *self.tilt_rad))

    def contains(self, pan_rad: float, tilt_rad: float, margin_rad: float = 0.0) -> bool:
        off_rad = math.dist((self.unwrapped(pan_rad), tilt_rad), self.nearest(pan_rad, tilt_rad))
        return off_rad <= margin_rad + 1e-9

    def tiles(self, lens: Lens) -> list[tuple[float, float]]:
        """Pan and tilt of views that cover the region, in rows from the top, alternating in direction."""
        tiles: list[tuple[float, float]] = []
        # Lines of equal tilt bend across a picture, so a row is only as tall as its corners.
        height_rad = 2 * math.atan(math.tan(lens.vfov_rad / 2) * math.cos(lens.hfov_rad / 2))
        for row, tilt_rad in enumerate(reversed(_centres(self.tilt_rad, height_rad))):
            # A picture spans least pan along its edge nearest to the horizon.
            edge_rad = max(abs(tilt_rad) - lens.vfov_rad / 2, 0.0)
            width_rad = 2 * math.atan(
                math.tan(lens.hfov_rad / 2) * math.cos(lens.vfov_rad / 2) / math.cos(edge_rad)
            )
            pans_rad = _centres(self.pan_rad, width_rad)
            tiles += [(pan_rad, tilt_rad) for pan_rad in pans_rad[:: -1 if row % 2 else 1]]
        return tiles


def _centres(span_rad: tuple[float, float], field_rad: float) -> list[float]:
    low, high = span_rad[0] + field_rad / 2, span_rad[1] - field_rad / 2
    if high <= low:
        return [(low + high) / 2]
    return list(np.linspace(low, high, 1 + math.ceil((high - low) / (field_rad * (1 - OVERLAP)))))
