"""Where a target could still be: what has been seen, how finely, and how likely it was missed there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.frames import Mount, direction
from activevision.geometry.region import Region
from activevision.geometry.view import View
from activevision.recognition.detection import Target
from activevision.vision.pictures import shrunk
from activevision.vision.privacy import within

RANGES_M = np.array([2.0, 3.2, 5.0])  # equally likely
MIDDLE = 1
CELL_RAD, MOST_CELLS = math.radians(1.0), 12_000
USEFUL_WIDTH_PX = 1024  # recognisers shrink wider pictures
# How much likelier than average a place of this `local_contrast` is to hold a thing; from tuning rooms.
CONTRASTS, LIKELIHOODS = (20, 33, 50, 70), (0.08, 0.3, 1.0, 2.0)
HABIT, HABIT_RAD = 1.0, math.radians(3)  # the extra weight on where a thing was last found


@dataclass(frozen=True, eq=False)
class Footprint:
    """The points of a grid that a view holds."""

    indices: Array
    pixels: Array
    px_per_m: Array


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
        self.mount, self.rays = mount, direction(pans.ravel(), tilts.ravel()) @ mount.world_from_mount.T
        self.areas = np.tile(np.cos(tilts.ravel()), len(RANGES_M))
        self.points_m = (mount.position_m + RANGES_M[:, None, None] * self.rays).reshape(-1, 3)
        self.forbidden = within(no_look, mount, self.points_m)
        self.middle = slice(MIDDLE * len(self.rays), (MIDDLE + 1) * len(self.rays))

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
        return Footprint(
            near[inside], pixels[inside], px_per_m[inside] * min(USEFUL_WIDTH_PX / lens.width_px, 1)
        )


def miss_rate(target: Target, px_per_m: Array | float) -> Array:
    """How often the recogniser proposes nothing for a target in plain view."""
    return np.asarray(1 / (1 + (target.size_m * px_per_m / target.legible_px) ** 3))


class Belief:
    """A second look no finer than the first finds nothing new, so only the best one counts."""

    def __init__(self, grid: Grid, target: Target, last_found_m: Array | None) -> None:
        self._grid, self._target = grid, target
        self._prior = grid.areas / grid.areas.sum()
        self._missed, self.seen = 1.0 - grid.forbidden, grid.forbidden.copy()
        if last_found_m is not None:
            ray = last_found_m - grid.mount.position_m
            near = np.tile(
                np.exp((grid.rays @ ray / np.linalg.norm(ray) - 1) / (HABIT_RAD / 2) ** 2), len(RANGES_M)
            )
            self._prior = self._prior + HABIT * near / max(near.sum(), 1)

    @property
    def residual(self) -> float:
        """The chance that a target which is there has not been proposed."""
        return float(self._prior @ self._missed)

    @property
    def unseen(self) -> Array:
        """Indices of the grid's directions."""
        return np.flatnonzero(~self.seen[self._grid.middle])

    def gain(self, footprint: Footprint) -> float:
        better = self._missed[footprint.indices] - miss_rate(self._target, footprint.px_per_m)
        return float(self._prior[footprint.indices] @ np.maximum(better, 0))

    def note(self, footprint: Footprint, contrast: Array) -> None:
        """The first sight of a place also tells whether anything lies there, or it is bare floor or wall."""
        indices, first = footprint.indices, ~self.seen[footprint.indices]
        self._prior[indices[first]] *= np.interp(contrast[first], CONTRASTS, LIKELIHOODS)
        self._missed[indices] = np.minimum(self._missed[indices], miss_rate(self._target, footprint.px_per_m))
        self.seen[indices] = True


def local_contrast(bgr: Image, footprint: Footprint) -> Array:
    """The most that any spot near each point differs in colour from its surroundings."""
    lab = cv2.cvtColor(shrunk(bgr, 320), cv2.COLOR_BGR2Lab)
    differences = cv2.GaussianBlur(lab, (0, 0), 1.2).astype(np.float32) - cv2.medianBlur(lab, 21)
    contrast = cv2.dilate(
        np.linalg.norm(differences * np.array([1, 2.5, 2.5], np.float32), axis=2), np.ones((9, 9))
    )
    x, y = (footprint.pixels * len(lab) / len(bgr)).astype(int).clip(0, np.array(contrast.shape[::-1]) - 1).T
    return contrast[y, x]
