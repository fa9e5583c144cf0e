"""How finely each direction has really been seen. A dark, blurred or frozen picture sees nothing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.view import View
from activevision.memory.grid import Footprint, Grid
from activevision.recognition.fitted import weights
from activevision.recognition.sighting import Shot
from activevision.vision.clarity import Clarity, Fault
from activevision.vision.saliency import contrasts_at

SHARP_PX = 1.5  # edges that are spread wider than this hide small things, as fewer pixels would
HUE_FLOOR = 4  # a black tool on a grey bench has no hue, and is a thing too
LIKELIHOODS = (0.005, 4)


@dataclass(frozen=True, eq=False)
class Sight:
    """A picture, and whether it can be believed."""

    shot: Shot
    clarity: Clarity

    @property
    def fault(self) -> Fault | None:
        return self.clarity.fault

    @property
    def shows_something(self) -> bool:
        """Whether it is worth recognising. A blurred or half-dark one may still propose a thing."""
        return self.fault not in ("blank", "frozen") and bool(self.clarity.lit.any())

    def reduced(self, longest_px: int) -> "Sight":
        shot = self.shot.reduced(longest_px)
        softness_px = self.clarity.softness_px * len(shot.bgr) / len(self.shot.bgr)
        return Sight(shot, replace(self.clarity, softness_px=softness_px))


@dataclass(frozen=True, eq=False)
class Glimpse:
    """One camera's part in a look at the region."""

    camera: str  # as the planner names it
    sight: Sight
    view: View  # the part of the picture in which things can be proposed
    range_m: float | None = None  # of the scene, if the head measures it

    def footprint(self, grid: Grid, margin_m: float) -> Footprint:
        footprint = grid.footprint(self.view, margin_m)
        px_per_m = footprint.px_per_m
        if self.range_m:
            px_per_m = np.full_like(px_per_m, self.view.lens.focal_px / self.range_m)
        return Footprint(footprint.indices, px_per_m / max(self.sight.clarity.softness_px / SHARP_PX, 1))

    def shares(self, points_m: Array) -> Array:
        """Where points lie, as shares of the picture's width and height."""
        view = self.sight.shot.view
        return (view.project(points_m) + 0.5) / (view.lens.width_px, view.lens.height_px)


def contrast_cues(bgr: Image, shares: Array) -> Array:
    return np.log(contrasts_at(bgr, shares) + np.array([1, HUE_FLOOR]))


def thing_likelihoods(bgr: Image, shares: Array) -> Array:
    """How many times likelier than average each place is to hold a thing, rather than bare floor or wall."""
    *powers, constant = weights("thing by contrast")
    return np.exp(contrast_cues(bgr, shares) @ powers + constant).clip(*LIKELIHOODS)


@dataclass(frozen=True, eq=False)
class Coverage:
    """A second look no finer than the first finds nothing new, so only the finest counts."""

    grid: Grid
    px_per_m: Array  # for each point of the grid: 0 if it is unseen, and infinite if it may not be seen
    likelihoods: Array  # of a thing, from the first sight of each point

    def __post_init__(self) -> None:
        self.px_per_m.flags.writeable = self.likelihoods.flags.writeable = False

    @classmethod
    def empty(cls, grid: Grid) -> Self:
        return cls(grid, np.where(grid.forbidden, np.inf, 0), np.ones(len(grid.points_m)))

    @cached_property
    def unseen(self) -> Array:
        """Indices of the grid's directions."""
        return np.flatnonzero(self.px_per_m[self.grid.middle] == 0)

    @property
    def seen_share(self) -> float:
        return 1 - float(self.grid.areas[self.unseen].sum() / self.grid.areas[self.grid.middle].sum())

    def with_view(self, footprint: Footprint, likelihoods: Array) -> Self:
        px_per_m, known, indices = self.px_per_m.copy(), self.likelihoods.copy(), footprint.indices
        known[indices] = np.where(px_per_m[indices] == 0, likelihoods, known[indices])
        px_per_m[indices] = np.maximum(px_per_m[indices], footprint.px_per_m)
        return replace(self, px_per_m=px_per_m, likelihoods=known)

    def without(self, indices: Array) -> Self:
        """For a view that turns out not to have shown these points."""
        px_per_m = self.px_per_m.copy()
        px_per_m[indices[~self.grid.forbidden[indices]]] = 0
        return replace(self, px_per_m=px_per_m)
