"""A range of pan and tilt, and the views that cover it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from activevision.arrays import Array
from activevision.geometry.frames import direction, mount_from_camera, wrapped
from activevision.geometry.lens import Lens

# An object cut by one view's edge is whole in its neighbour if it is under a seventh of a view long.
OVERLAP = 0.14
_GRID = np.mgrid[-0.5:0.5:9j, -0.5:0.5:9j]


@dataclass(frozen=True, slots=True)
class Region:
    """Pan may run past 180 degrees, for a region behind the camera."""

    pan_rad: tuple[float, float]
    tilt_rad: tuple[float, float]

    @classmethod
    def of_degrees(cls, pan_deg: tuple[float, float], tilt_deg: tuple[float, float]) -> "Region":
        (left, right), (low, high) = np.radians([pan_deg, tilt_deg]).tolist()
        return cls((left, right), (low, high))

    def unwrapped(self, pan_rad: float) -> float:
        """The same pan, on the turn nearest to this region."""
        middle_rad = sum(self.pan_rad) / 2
        return middle_rad + wrapped(pan_rad - middle_rad)

    def nearest(self, pan_rad: float, tilt_rad: float) -> tuple[float, float]:
        pan_rad = self.unwrapped(pan_rad)
        return float(np.clip(pan_rad, *self.pan_rad)), float(np.clip(tilt_rad, *self.tilt_rad))

    def contains(self, pan_rad: float, tilt_rad: float, margin_rad: float = 0.0) -> bool:
        off_rad = math.dist((self.unwrapped(pan_rad), tilt_rad), self.nearest(pan_rad, tilt_rad))
        return off_rad <= margin_rad + 1e-9

    def tiles(self, lens: Lens) -> list[tuple[float, float]]:
        """Pan and tilt of views that cover the region, in rows from the top, alternating in direction."""
        fewest = max(math.ceil((self.tilt_rad[1] - self.tilt_rad[0]) / lens.vfov_rad), 1)
        layouts = (self._layout(lens, rows) for rows in range(fewest, 2 * fewest + 2))
        return min(filter(None, layouts), key=len)

    def _layout(self, lens: Lens, rows: int) -> list[tuple[float, float]] | None:
        """Lines of equal tilt bend across a picture, so each row's cells are narrowed until they fit."""
        tiles: list[tuple[float, float]] = []
        (left, right), height_rad = self.pan_rad, (self.tilt_rad[1] - self.tilt_rad[0]) / rows
        fewest = max(math.ceil((right - left) / lens.hfov_rad / 8), 1)
        for row in range(rows):
            tilt_rad = self.tilt_rad[1] - (row + 0.5) * height_rad
            for columns in range(fewest, 24 * fewest):
                width_rad = (right - left) / columns
                room_px = lens.centre_px * (1 - OVERLAP * np.array([columns > 1, rows > 1]))
                cell = direction(_GRID[0] * width_rad, tilt_rad + _GRID[1] * height_rad)
                if (aim_rad := _fitting_tilt_rad(cell, tilt_rad, lens, room_px)) is not None:
                    break
            else:
                return None
            tiles += [
                (left + (column + 0.5) * width_rad, aim_rad)
                for column in range(columns)[:: -1 if row % 2 else 1]
            ]
        return tiles


Zones = Sequence[tuple[str, Region]]  # named, as the first camera sees them


def _fitting_tilt_rad(cell: Array, middle_rad: float, lens: Lens, room_px: Array) -> float | None:
    """The cell's middle or, if its bent edges do not fit from there, the tilt that evens them out."""
    tilt_rad = middle_rad
    for _ in range(2):
        offsets_px = lens.project(cell @ mount_from_camera(0, tilt_rad)) - lens.centre_px
        if (np.abs(offsets_px) <= room_px).all():
            return tilt_rad
        tilt_rad -= float(offsets_px[..., 1].min() + offsets_px[..., 1].max()) / 2 / lens.focal_px
    return None
