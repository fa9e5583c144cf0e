"""Where a target could still be: what has been seen, how finely, and how likely it was missed there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.defaults import USUAL_RANGE_M
from activevision.geometry.frames import Mount, direction
from activevision.geometry.lens import Lens
from activevision.geometry.region import Region
from activevision.geometry.view import View
from activevision.recognition.detection import Target
from activevision.vision.pictures import shrunk
from activevision.vision.privacy import within

RANGES_M = np.array([2.0, USUAL_RANGE_M, 5.0])  # equally likely
MIDDLE = 1
CELL_RAD, MOST_CELLS = math.radians(1.0), 12_000
USEFUL_WIDTH_PX = 1024  # recognisers shrink wider pictures
EDGE_LENGTHS = 0.25  # a thing whose middle is nearer than this to a picture's edge is not recognised
# A place is likelier than average to hold a thing by these powers of its contrasts; from tuning rooms.
USUAL_CONTRASTS, POWERS, LIKELIHOODS = np.array([52, 31]), np.array([1.3, 0.7]), (0.005, 4)
FITTED_SR = 1.2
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
        self.region, self.shape, self.angles_rad = region, pans.shape, (pans, tilts)
        self._steps_rad = extents / counts
        self.mount, self.rays = mount, direction(pans.ravel(), tilts.ravel()) @ mount.world_from_mount.T
        self.areas = np.tile(np.cos(tilts.ravel()), len(RANGES_M))
        self.solid_angle_sr = float(np.cos(tilts).sum() * self._steps_rad.prod())
        self.points_m = (mount.position_m + RANGES_M[:, None, None] * self.rays).reshape(-1, 3)
        self.forbidden = within(no_look, mount, self.points_m)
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
        return Footprint(
            near[inside], pixels[inside], px_per_m[inside] * min(USEFUL_WIDTH_PX / lens.width_px, 1)
        )


def miss_rate(target: Target, px_per_m: Array | float) -> Array:
    """How often the recogniser proposes nothing for a target in plain view."""
    return np.asarray(1 / (1 + (target.size_m * px_per_m / target.legible_px) ** 3))


def miss_at(lens: Lens, target: Target) -> Array:
    """At each of the ranges."""
    return miss_rate(target, lens.resized(min(lens.width_px, USEFUL_WIDTH_PX)).focal_px / RANGES_M)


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
        return float(self._prior @ self._missed) / self._total

    @property
    def _total(self) -> float:
        """A bare room is unlikely to hold it anywhere."""
        return max(float(self._prior.sum()), 0.25)

    @property
    def crowding(self) -> float:
        """How many times more look-alikes the region holds than the rooms that recognisers are fitted on."""
        return max(self._grid.solid_angle_sr * self._total / FITTED_SR, 1)

    @property
    def unseen(self) -> Array:
        """Indices of the grid's directions."""
        return np.flatnonzero(~self.seen[self._grid.middle])

    def gain(self, footprint: Footprint) -> float:
        better = self._missed[footprint.indices] - miss_rate(self._target, footprint.px_per_m)
        return float(self._prior[footprint.indices] @ np.maximum(better, 0)) / self._total

    def gains(self, lens: Lens) -> Array:
        """For each direction, from a view of it through this lens."""
        better = self._missed - miss_at(lens, self._target).repeat(len(self._grid.rays))
        return (self._prior * better.clip(0)).reshape(-1, *self._grid.shape).sum(0) / self._total

    def note(self, footprint: Footprint, likelihoods: Array) -> None:
        """The first sight of a place also tells whether anything lies there, or it is bare floor or wall."""
        indices, first = footprint.indices, ~self.seen[footprint.indices]
        self._prior[indices[first]] *= likelihoods[first]
        self._missed[indices] = np.minimum(self._missed[indices], miss_rate(self._target, footprint.px_per_m))
        self.seen[indices] = True


def thing_likelihoods(bgr: Image, footprint: Footprint) -> Array:
    """From the most that a spot near each point differs from its surroundings: in all, and in hue alone."""
    lab = cv2.cvtColor(shrunk(bgr, 320), cv2.COLOR_BGR2Lab)
    differences = cv2.GaussianBlur(lab, (0, 0), 1.2).astype(np.float32) - cv2.medianBlur(lab, 21)
    squares = cv2.transform(differences**2, np.array([[1, 6.25, 6.25], [0, 6.25, 6.25]]))
    x, y = (footprint.pixels * len(lab) / len(bgr)).astype(int).clip(0, np.array(lab.shape[1::-1]) - 1).T
    contrasts = np.sqrt(cv2.dilate(squares, np.ones((9, 9)))[y, x]) + np.array(
        [0, 4]
    )  # a black tool is a thing too
    return np.clip(((contrasts / USUAL_CONTRASTS) ** POWERS).prod(1), *LIKELIHOODS)
