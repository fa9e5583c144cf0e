"""A simulated pan-tilt-zoom camera. Every call names its time, so it runs on any clock."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.frames import Pose
from activevision.geometry.lens import Lens, magnification, magnified
from activevision.geometry.view import View
from activevision.runtime.protocols import CameraSpec
from activevision.sim.motors import Axis
from activevision.sim.sensor import EXPOSURE_S, Remembering, Scenery, photograph


@dataclass(frozen=True)
class Hardware:
    """Roughly an AXIS 214. None of the errors shows in the motors' readings."""

    speed_deg_s: float = 90.0
    acceleration_deg_s2: float = 350.0
    zoom_octaves_s: float = 2.2
    backlash_deg: float = 0.06
    pointing_error_deg: float = 0.03  # standard deviation, drawn anew for each move
    video_delay_s: float = 0.15
    frame_hz: float = 15.0
    noise: float = 2.0  # grey levels


class Gimbal:
    def __init__(
        self,
        spec: CameraSpec,
        hardware: Hardware,
        scenery_at: Callable[[float], Scenery],
        start: Pose,
        seed: tuple[int, ...],
    ) -> None:
        self.spec, self.hardware = spec, hardware
        self.scenery_at, self._seed, self._rng = scenery_at, seed, np.random.default_rng(seed)
        self._memory = Remembering()
        limits = (math.radians(hardware.speed_deg_s), math.radians(hardware.acceleration_deg_s2))
        self._encoders = [Axis(start.pan_rad, *limits), Axis(start.tilt_rad, *limits)]
        self._optics = [Axis(start.pan_rad, *limits), Axis(start.tilt_rad, *limits)]
        self._zoom = Axis(self._octaves(start.hfov_rad), hardware.zoom_octaves_s, 8 * hardware.zoom_octaves_s)

    def _octaves(self, hfov_rad: float) -> float:
        return math.log2(magnification(self.spec.widest_rad, hfov_rad))

    def move(self, time_s: float, goal: Pose) -> None:
        goal = self.spec.reachable(goal)
        for encoder, optics, goal_rad in zip(
            self._encoders, self._optics, (goal.pan_rad, goal.tilt_rad), strict=True
        ):
            position_rad, speed = encoder.state(time_s)
            if abs(goal_rad - position_rad) > 1e-9 or speed:
                lag_deg = math.copysign(self.hardware.backlash_deg / 2, goal_rad - position_rad)
                encoder.go(time_s, goal_rad)
                optics.go(
                    time_s,
                    goal_rad + math.radians(self._rng.normal(-lag_deg, self.hardware.pointing_error_deg)),
                )
        self._zoom.go(time_s, self._octaves(goal.hfov_rad))

    def stop(self, time_s: float, turning: bool = True, zooming: bool = True) -> None:
        for axis in (self._encoders + self._optics) * turning + [self._zoom] * zooming:
            axis.brake(time_s)

    def reading(self, time_s: float) -> Pose:
        pan_rad, tilt_rad = (axis.state(time_s)[0] for axis in self._encoders)
        return Pose(pan_rad, tilt_rad, magnified(self.spec.widest_rad, 2 ** self._zoom.state(time_s)[0]))

    def true_view(self, time_s: float) -> View:
        pan_rad, tilt_rad = (axis.state(time_s)[0] for axis in self._optics)
        return self.spec.view(Pose(pan_rad, tilt_rad, self.reading(time_s).hfov_rad))

    def smear_px(self, time_s: float, lens: Lens) -> Array:
        pan_speed, tilt_speed = (axis.state(time_s)[1] for axis in self._optics)
        return np.array([pan_speed, -tilt_speed]) * EXPOSURE_S * lens.focal_px

    def picture(self, delivered_at_s: float) -> Callable[[], Image]:
        """The frame that arrives at this time. It is rendered when called, as things were at its exposure."""
        time_s = delivered_at_s - self.hardware.video_delay_s
        view = self.true_view(time_s)
        smear_px = self.smear_px(time_s, view.lens)
        rng = np.random.default_rng([*self._seed, round(delivered_at_s * 1000)])
        return partial(
            photograph,
            partial(self._memory.picture, self.scenery_at(time_s)),
            view,
            smear_px,
            self.hardware.noise,
            rng,
        )
