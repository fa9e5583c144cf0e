"""The looks that a planner chooses among, and the time that they take."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from activevision.arrays import Array
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Pose
from activevision.memory.things import Candidate

SETTLING_S, OCTAVE_S = 0.45, 0.45
MOST_FAILURES = 2  # a look that keeps failing is given up

Poses = Mapping[str, Pose]  # by camera
# A "gap" view fills what the planned ones left. A "witness" view only shows that a camera still works.
Purpose = Literal["wide", "gap", "closer", "witness"]


@dataclass(frozen=True, eq=False)
class Cover:
    """A look at a part of the region, which may also check several candidates at once."""

    goals: Poses
    purpose: Purpose
    gain: float = 0.0  # the probability that it settles
    zoom_step: int = 0  # of a closer view
    windows: Mapping[str, Array] = field(default_factory=dict)  # the directions that each is meant for

    @property
    def closer(self) -> bool:
        return self.purpose == "closer"


@dataclass(frozen=True, eq=False)
class Examine:
    agenda: int  # its index in the snapshot
    candidate: Candidate


def travel_s(
    camera: CameraSpec, here: Pose, pan_rad: Array | float, tilt_rad: Array | float, hfov_rad: float
) -> Array:
    turn_rad = np.maximum(np.abs(pan_rad - here.pan_rad), np.abs(tilt_rad - here.tilt_rad))
    zoom_s = OCTAVE_S * abs(math.log2(hfov_rad / here.hfov_rad))
    return np.maximum(turn_rad / camera.speed_rad_s, zoom_s) + SETTLING_S


@dataclass(frozen=True)
class Costs:
    cameras: Mapping[str, CameraSpec]
    thought_s: float  # for one picture

    @property
    def lead(self) -> CameraSpec:
        """The camera whose lens sets the zoom of each pass."""
        return max(self.cameras.values(), key=lambda camera: camera.steerable)

    def seconds(self, here: Poses, goals: Poses) -> float:
        return self.thought_s * len(goals) + max(
            float(travel_s(self.cameras[name], here[name], goal.pan_rad, goal.tilt_rad, goal.hfov_rad))
            for name, goal in goals.items()
        )
