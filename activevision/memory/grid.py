"""The directions of a search region, and which of them a view holds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array
from activevision.defaults import USUAL_RANGE_M
from activevision.geometry.frames import Mount, direction
from activevision.geometry.region import Region
from activevision.geometry.view import View
from activevision.vision.privacy import within

RANGES_M = np.array([2.0, USUAL_RANGE_M, 5.0])  # equally likely
MIDDLE = 1
CELL_RAD, MOST_CELLS = math.radians(1.0), 12_000
USEFUL_WIDTH_PX = 1024  # recognisers shrink wider pictures
MASK_MARGIN_RAD = math.radians(10)


@dataclass(frozen=True, eq=False)
class Footprint:
    """The points of a grid that a view holds."""

    indices: Array
    px_per_m: Array

    def only(self, kept: Array) -> "Footprint":
        return Footprint(self.indices[kept], self.px_per_m[kept])


class Grid:
    """Directions over the region, from the first camera, each at a few ranges."""

    def __init__(self, region: Region, mount: Mount, no_look: Sequence[Region] = ()) -> None:
        spans = np.array([region.pan_rad, region.tilt_rad])
        extents = np.ptp(spans, axis=1)
        cell_rad = max(CELL_RAD, math.sqrt(extents.prod() / MOST_CELLS))
        counts = np.maximum(np.ceil(extents / cell_rad), 6).astype(int)
        pans, tilts = np.meshgrid(
            *(
                low + (np.arange(n) + 0.5) / n * (high - low)
                for (low, high), n in zip(spans, counts, strict=True)
            )
        )
        self.region, self.shape, self.angles_rad = region, pans.shape, (pans, tilts)
        self._steps_rad = extents / counts
        self.mount, self.rays = mount, direction(pans.ravel(), tilts.ravel()) @ mount.world_from_mount.T
        self.areas = np.tile(np.cos(tilts.ravel()), len(RANGES_M))
        self.points_m = (mount.position_m + RANGES_M[:, None, None] * self.rays).reshape(-1, 3)
        self.forbidden = within(no_look, mount, self.points_m)
        # A picture is blacked out a little way beyond each zone, which is no lack of light.
        self.masked = within(no_look, mount, self.points_m, MASK_MARGIN_RAD)
        self.middle = slice(MIDDLE * len(self.rays), (MIDDLE + 1) * len(self.rays))

    def cell(self, point_m: Array) -> int:
        return int(np.argmax(self.rays @ (point_m - self.mount.position_m)))

    def _reach(self, across_rad: float, up_rad: float) -> tuple[Array, int]:
        """In columns, for each row, and in rows."""
        columns = across_rad / self._steps_rad[0] / np.cos(self.angles_rad[1][:, :1]).clip(0.3)
        return (columns - 0.3).clip(0, self.shape[1]).astype(int), int(
            max(up_rad / self._steps_rad[1] - 0.3, 0)
        )

    def window(self, cell: int, across_rad: float, up_rad: float) -> Array:
        """The directions that lie no further than this from one."""
        (row, column), (across, up) = divmod(cell, self.shape[1]), self._reach(across_rad, up_rad)
        rows, columns = np.indices(self.shape, sparse=True)
        return (abs(rows - row) <= up) & (abs(columns - column) <= across[row])

    def window_sums(self, values: Array, across_rad: float, up_rad: float) -> Array:
        """The sum of `values` over the `window` of every direction."""
        sums, (across, up) = cv2.integral(values), self._reach(across_rad, up_rad)
        rows, columns = np.indices(self.shape, sparse=True)
        top, bottom = (rows - up).clip(0), (rows + up + 1).clip(0, self.shape[0])
        left, right = (columns - across).clip(0), (columns + across + 1).clip(0, self.shape[1])
        return sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]

    def footprint(self, view: View, margin_m: float = 0.0) -> Footprint:
        """A thing `margin_m` from a point must be in the picture too."""
        lens, axis = view.lens, view.world_from_camera[:, 2]
        depths_m = self.points_m @ axis - view.position_m @ axis
        near = np.flatnonzero(
            depths_m
            > 0.8 * lens.rays([0, 0])[2] * np.repeat(RANGES_M, len(self.rays))
            - math.dist(view.position_m, self.mount.position_m)
        )
        pixels, px_per_m = view.project(self.points_m[near]), lens.focal_px / depths_m[near]
        inside = (
            np.abs(pixels - lens.centre_px) + (margin_m * px_per_m)[:, None] <= lens.centre_px + 0.5
        ).all(1)
        return Footprint(near[inside], px_per_m[inside] * min(USEFUL_WIDTH_PX / lens.width_px, 1))
