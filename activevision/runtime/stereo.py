"""The streams and the online calibration that a stereo head's tasks share."""

import math
import statistics
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import trio

from activevision.arrays import Image
from activevision.geometry.binocular import LEFT
from activevision.geometry.view import View
from activevision.runtime.channels import Latest
from activevision.runtime.protocols import Binocular
from activevision.vision.depth import DepthMap
from activevision.vision.epipolar import Alignment
from activevision.vision.fixation import EpipolarLines
from activevision.vision.transfer import Transfer

WIDE, FOVEAL = "wide", "foveal"  # the names of the left eye's cameras
FARTHEST_RAD = math.radians(0.3)


@dataclass(frozen=True, eq=False)
class StereoFrame:
    exposed_at_s: float
    neck: View
    vergence_rad: float
    vergence_doubt_rad: float  # the eyes were moving by this much between two readings
    develop_left: Callable[[], Image]
    develop_right: Callable[[], Image]

    @cached_property
    def pictures(self) -> tuple[Image, Image]:
        """The first use decodes or renders, so make it inside `compute`."""
        return self.develop_left(), self.develop_right()


@dataclass(frozen=True, eq=False)
class Depth:
    frame: StereoFrame
    map: DepthMap


@dataclass(frozen=True, eq=False)
class Fixation:
    frame: StereoFrame  # of the foveal pair
    lines: EpipolarLines
    goal_rad: float  # the vergence at which the centre would have no disparity
    disparity_px: float | None  # as measured
    settled: bool


class StereoEyes:
    """Pairs are published only while the neck rests or pursues: vision is suppressed during a saccade."""

    def __init__(self, device: Binocular, silence_s: float) -> None:
        self.device, self.spec = device, device.spec
        self.wide: Latest[StereoFrame] = Latest()
        self.foveal: Latest[StereoFrame] = Latest()
        complaint = (
            "the stereo head sends no pictures at rest; check its cameras, and that nothing else steers it"
        )
        self.depth: Latest[Depth] = Latest(silence_s, complaint)
        self.fixation: Latest[Fixation] = Latest(silence_s, complaint)
        self.presets_rad: Latest[float] = Latest()  # each restarts the vergence
        self.alignment = Alignment()
        self.aligned: Latest[float] = Latest()  # the exposure of each update; depth means nothing before one
        self.realign = trio.Event()  # asks for one now
        self.transfer = Transfer.nominal(self.spec)
        self._biases_rad: deque[float] = deque(maxlen=7)

    @property
    def foveal_bias_rad(self) -> float:
        """The vergence that the foveal pair needs beyond what the range calls for."""
        return statistics.median(self._biases_rad or [0.0]) + self.alignment.divergence_rad

    def learn_bias(self, fixation: Fixation, depth: Depth) -> None:
        """From the wide pair's depth at the spot that the foveal pair has settled on."""
        range_m = depth.map.usual_depth_m
        for _ in range(2):
            fovea = self.foveal_view(fixation.frame.neck, fixation.frame.vergence_rad, range_m)
            ray = fovea.position_m + fovea.world_from_camera[:, 2] * range_m - depth.map.view.position_m
            if (point_m := depth.map.point_m(ray / math.hypot(*ray), 0)) is None:
                return
            range_m = math.dist(point_m, fovea.position_m)
        self._biases_rad.append(
            fixation.goal_rad - self.spec.vergence_for(range_m) - self.alignment.divergence_rad
        )

    def range_m(self, goal_rad: float) -> float:
        """Of a surface on which the foveal pair would verge at this angle."""
        return self.spec.baseline_m / 2 / math.tan(max(goal_rad - self.foveal_bias_rad, FARTHEST_RAD) / 2)

    def wide_view(self, neck: View, vergence_rad: float) -> View:
        """Of the left eye."""
        return self.spec.view(neck, LEFT, self.alignment.neck_from_eye(LEFT, vergence_rad))

    def foveal_view(self, neck: View, vergence_rad: float, range_m: float) -> View:
        """Of the left eye."""
        return self.transfer.foveal_view(self.wide_view(neck, vergence_rad), self.spec, range_m)
