"""Where a target could still be without having been proposed."""

import math
from functools import cached_property

import numpy as np

from activevision.arrays import Array
from activevision.geometry.lens import Lens
from activevision.memory.coverage import Coverage
from activevision.memory.grid import RANGES_M, USEFUL_WIDTH_PX, Footprint
from activevision.planning.odds import Odds, model_name
from activevision.recognition.detection import Target
from activevision.recognition.fitted import weights

EDGE_LENGTHS = 0.25  # a thing whose middle is nearer than this to a picture's edge is not recognised
HABIT, HABIT_RAD = 1.0, math.radians(3)  # the extra weight on where a thing was last found
MOST_CROWDING = 2.0  # beyond this, a region is larger rather than more cluttered
BARE = 0.25  # a room with less clutter than this share of the usual is unlikely to hold the target anywhere


def too_small(legibility: Array) -> Array:
    """How often a thing is missed for want of pixels. Half are missed at a legibility of 1."""
    return 1 / (1 + legibility**3)


def cluttered(floor: Array | float, crowding: Array | float) -> Array:
    """Things lie on and behind each other in clutter, so more are missed there, however fine the view."""
    return np.minimum(floor * np.minimum(crowding, MOST_CROWDING), 1)


class Belief:
    """Of one target, given what has been seen."""

    def __init__(self, coverage: Coverage, target: Target, odds: Odds, last_found_m: Array | None) -> None:
        self._grid = grid = coverage.grid
        # The floor is the share of targets that no view proposes, however fine it is.
        floor, blindness = weights(model_name(odds.fitted, "miss")).tolist()
        self.floor = float(cluttered(floor, odds.crowding))
        self._legibility_m = target.size_m / target.legible_px / blindness
        prior = grid.areas / grid.areas.sum()
        if last_found_m is not None:
            ray = last_found_m - grid.mount.position_m
            near = np.exp((grid.rays @ ray / np.linalg.norm(ray) - 1) / (HABIT_RAD / 2) ** 2)
            prior = prior + HABIT * np.tile(near, len(RANGES_M)) / max(len(RANGES_M) * near.sum(), 1)
        prior = prior * coverage.likelihoods
        self._prior = prior / max(prior.sum(), BARE)
        self._missed = self._miss_rate(coverage.px_per_m)

    def _miss_rate(self, px_per_m: Array) -> Array:
        return too_small(self._legibility_m * px_per_m)

    def miss_at(self, lens: Lens) -> Array:
        """At each of the ranges."""
        return self._miss_rate(lens.resized(min(lens.width_px, USEFUL_WIDTH_PX)).focal_px / RANGES_M)

    @cached_property
    def hiding(self) -> float:
        """The chance that a target which is there was missed, and that more or finer views would show it."""
        return float(self._prior @ self._missed)

    @property
    def missed(self) -> float:
        """The chance that a target which is there has not been proposed."""
        return self.floor + (1 - self.floor) * self.hiding

    def gain(self, footprint: Footprint) -> float:
        better = self._missed[footprint.indices] - self._miss_rate(footprint.px_per_m)
        return float(self._prior[footprint.indices] @ np.maximum(better, 0))

    def gains(self, lens: Lens) -> Array:
        """For each direction, from a view of it through this lens."""
        better = self._missed - self.miss_at(lens).repeat(len(self._grid.rays))
        return (self._prior * better.clip(0)).reshape(-1, *self._grid.shape).sum(0)
