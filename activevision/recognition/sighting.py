"""Detections placed in the world."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy.special import expit

from activevision.arrays import Array, Image
from activevision.geometry.frames import angle_between
from activevision.geometry.view import View
from activevision.recognition.detection import Detection, Target
from activevision.vision.keypoints import Keypoints, find_keypoints
from activevision.vision.pictures import shrunk

SCALE_WEIGHT = 0.3  # in lengths, for each factor of e between two sizes
BEARING_WEIGHT = 2.0  # a ray is known about twice as well as a position


@dataclass(frozen=True, eq=False)
class Shot:
    """One camera's picture, and where it pointed."""

    camera: str
    view: View
    bgr: Image

    @cached_property
    def keypoints(self) -> Keypoints:
        return find_keypoints(self.bgr)

    def reduced(self, longest_px: int) -> "Shot":
        if (bgr := shrunk(self.bgr, longest_px)) is self.bgr:
            return self
        bgr.flags.writeable = False
        return Shot(self.camera, replace(self.view, lens=self.view.lens.resized(bgr.shape[1])), bgr)


@dataclass(frozen=True, eq=False)
class Sighting:
    shot: Shot
    detection: Detection

    @property
    def origin_m(self) -> Array:
        return self.shot.view.position_m

    @cached_property
    def ray(self) -> Array:
        return self.shot.view.rays(self.detection.centre_px)

    @cached_property
    def size_rad(self) -> float:
        half_px = np.array([self.detection.size_px / 2, 0])
        return angle_between(
            *self.shot.view.rays([self.detection.centre_px - half_px, self.detection.centre_px + half_px])
        )

    @cached_property
    def colours(self) -> Array:
        """The mean colour of its box, less the brightness that another camera's exposure would change."""
        x0, y0, x1, y1 = self.detection.box_px.clip(0).astype(int)
        levels = np.log(np.add(cv2.mean(self.shot.bgr[y0 : y1 + 1, x0 : x1 + 1])[:3], 8))
        return levels - levels.mean()

    @cached_property
    def axis(self) -> Array | None:
        """The pose, as a world vector across the ray."""
        if (angle := self.detection.axis_rad) is None:
            return None
        return (
            self.shot.view.rays(self.detection.centre_px + np.array([math.cos(angle), math.sin(angle)]))
            - self.ray
        )


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """One object, as at most one sighting from each camera."""

    sightings: tuple[Sighting, ...]
    log_odds: float
    position_m: Array | None = None

    @property
    def probability(self) -> float:
        return float(expit(self.log_odds))

    @cached_property
    def place(self) -> "Place":
        bearings = {s.shot.camera: (s.origin_m, s.ray, s.size_rad) for s in self.sightings}
        return Place(bearings, self.position_m)

    def seen_by(self, camera: str) -> Sighting | None:
        return next((sighting for sighting in self.sightings if sighting.shot.camera == camera), None)

    def at(self, position_m: Array, target: Target) -> "Hypothesis":
        """With a position from depth, which also tells whether it is of the target's size."""
        lead = self.sightings[0]
        size_m = lead.size_rad * math.dist(position_m, lead.origin_m)
        return Hypothesis(self.sightings, self.log_odds - target.size_cost(size_m), position_m)

    def likely_point_m(self, usual_size_m: float) -> Array:
        """The position or, without one, where an object of the usual size would look as this does."""
        lead = self.sightings[0]
        return (
            lead.origin_m + lead.ray * usual_size_m / lead.size_rad
            if self.position_m is None
            else self.position_m
        )


@dataclass(frozen=True, eq=False)
class Place:
    """A hypothesis without its pictures: enough to know the same object again."""

    bearings: dict[str, tuple[Array, Array, float]]  # by camera: origin, ray and size
    position_m: Array | None

    def separation(self, other: "Place") -> float:
        """How far apart the two are, in lengths of the smaller; infinite if nothing can compare them.

        Two that are both placed in 3D are compared there, as one may lie behind the other. A range is less
        sure than a bearing, so two that nearly share a camera's ray are one object all the same.
        """
        gaps = [
            angle_between(ray, other.bearings[camera][1]) / min(size_rad, other.bearings[camera][2])
            for camera, (_, ray, size_rad) in self.bearings.items()
            if camera in other.bearings
        ]
        if self.position_m is not None and other.position_m is not None:
            small_m, large_m = sorted((self._size_m, other._size_m))
            in_space = math.dist(self.position_m, other.position_m) / small_m
            in_scale = SCALE_WEIGHT * math.log(large_m / small_m)
            return min(max(in_space, in_scale), BEARING_WEIGHT * min(gaps, default=math.inf))
        for located, seen in ((self, other), (other, self)):
            if not gaps and located.position_m is not None:
                gaps = [
                    angle_between(ray, located.position_m - at_m) / size
                    for at_m, ray, size in seen.bearings.values()
                ]
        return max(gaps, default=math.inf)

    @cached_property
    def _size_m(self) -> float:
        assert self.position_m is not None
        return max(size * math.dist(self.position_m, at_m) for at_m, _, size in self.bearings.values())
