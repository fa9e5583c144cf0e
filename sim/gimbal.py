"""A simulated pan-tilt-zoom camera. Every call names its time, so it runs on any clock."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Pose
from activevision.geometry.lens import Lens, magnification, magnified
from activevision.geometry.view import View
from activevision.sim.motors import Axis
from activevision.sim.sensor import EXPOSURE_S, Remembering, Scenery, photograph


@dataclass(frozen=True)
class Hardware:
    """Roughly an AXIS 214. None of the errors shows in the motors' readings."""

    speed_deg_s: float = 90.0
    acceleration_deg_s2: float = 350.0
    slowest_deg_s: float = 0.5
    coast_deg: float | None = None  # from top speed, if it brakes worse than it starts
    zoom_octaves_s: float = 2.2
    backlash_deg: float = 0.06
    pointing_error_deg: float = 0.03  # standard deviation, drawn anew for each move
    video_delay_s: float = 0.15
    frame_hz: float = 15.0
    noise: float = 2.0  # grey levels


# Timed moves only; from a stop to a still picture takes three seconds.
CHEAP = Hardware(
    speed_deg_s=7.8, slowest_deg_s=1.4, coast_deg=8, zoom_octaves_s=0.8, video_delay_s=0.95, frame_hz=10
)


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
        self.back_at_s = -math.inf  # until when it is off the network
        self._memory = Remembering()
        braking_deg_s2 = hardware.speed_deg_s**2 / 2 / hardware.coast_deg if hardware.coast_deg else 0
        limits = tuple(
            map(math.radians, (hardware.speed_deg_s, hardware.acceleration_deg_s2, braking_deg_s2))
        )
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

    def drive(self, time_s: float, speeds: Sequence[float | None]) -> None:
        """Pan, tilt and zoom run at shares of their top speeds, up to their limits. None leaves one alone."""
        hardware = self.hardware
        for index, speed in enumerate(speeds):
            if speed is not None:
                turning = math.radians(max(abs(speed) * hardware.speed_deg_s, hardware.slowest_deg_s))
                self.run(
                    time_s,
                    index,
                    speed and math.copysign(turning if index < 2 else speed * hardware.zoom_octaves_s, speed),
                )

    def run(self, time_s: float, index: int, speed: float, longest_s: float = 1e4) -> None:
        """Pan, tilt or zoom, in radians or octaves a second."""
        spans = (
            self.spec.reach.pan_rad,
            self.spec.reach.tilt_rad,
            (0, self._octaves(self.spec.narrowest_rad)),
        )
        for axis in (self._encoders[index], self._optics[index]) if index < 2 else (self._zoom,):
            axis.run(time_s, speed, spans[index], longest_s)

    def stop(self, time_s: float) -> None:
        self.drive(time_s, (0, 0, 0))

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
