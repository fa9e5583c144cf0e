"""A connected, calibrated camera as the runtime's `Camera`."""

import math
from dataclasses import replace

import numpy as np
import trio

from activevision.arrays import Array
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Pose
from activevision.geometry.region import Region
from activevision.hardware.calibration.model import Calibration
from activevision.hardware.driver import Axes
from activevision.hardware.steering import EVIDENT, STILL, offset
from activevision.hardware.throttle import Throttle
from activevision.hardware.unit import Unit
from activevision.hardware.video.stream import Develop
from activevision.runtime.protocols import GLIDE_S
from activevision.runtime.stillness import SETTLING_S

UNTOLD_PAN_DEG, UNTOLD_TILT_DEG = (-170, 170), (-70, 20)
STEP_S = 0.25  # a camera that cannot glide is sent this far ahead
NEAR_ENOUGH = 1 / 16  # of the view, for moves that have to be corrected
LATER_THAN_TOLD_S, RELEARN_S = 0.7, 20.0
FOREIGN_MOVE_S = 1.5  # how long a glide's stop may wait for someone else's move to end


def _reach(unit: Unit, calibration: Calibration) -> Region:
    facts = unit.steering.driver.facts
    if not facts.moves:
        return Region((0, 0), (0, 0))
    if unit.compass or not (facts.pan_deg and facts.tilt_deg):
        return Region.of_degrees(UNTOLD_PAN_DEG, UNTOLD_TILT_DEG)
    low, high = (
        calibration.pose(Axes(pan, tilt, 0)) for pan, tilt in zip(facts.pan_deg, facts.tilt_deg, strict=True)
    )
    lowest_rad, highest_rad = (
        min(max(tilt_rad, -math.pi / 2), math.pi / 2) for tilt_rad in sorted((low.tilt_rad, high.tilt_rad))
    )
    return Region((min(low.pan_rad, high.pan_rad), max(low.pan_rad, high.pan_rad)), (lowest_rad, highest_rad))


def _delay_s(unit: Unit, calibration: Calibration) -> tuple[float | None, float]:
    """The video's delay, and how much later a picture may be. What was told gives way to what was seen."""
    if unit.compass:
        return 0.0, 0.0  # its position changes only once the picture has
    told_s = calibration.video_delay_s if unit.settings.video_delay_s is None else unit.settings.video_delay_s
    if unit.delay_s is None or (told_s is not None and unit.delay_s < told_s + LATER_THAN_TOLD_S):
        return told_s, 0.0
    return unit.delay_s, SETTLING_S


class NetworkCamera:
    def __init__(self, unit: Unit, calibration: Calibration) -> None:
        unit.adopt(calibration)
        self._unit, self._calibration = unit, calibration
        self._throttles = [
            Throttle(calibration.speed_deg_s / abs(scale))
            for scale in (calibration.pan_scale, calibration.tilt_scale)
        ]
        self._glide_ends_s, self._efforts = math.inf, np.zeros(2)
        self._position = self._glided_from = Axes(0, 0, 0)  # as last read, and as read before the last glide
        self._motors, self._on_detour, self._relearn_at_s = trio.Lock(), False, -math.inf
        delay_s, doubt_s = _delay_s(unit, calibration)
        self.spec = CameraSpec(
            unit.settings.name,
            *unit.size_px,
            *calibration.hfov_rad,
            _reach(unit, calibration),
            calibration.mount or unit.settings.mount,
            calibration.distortion,
            delay_s,
            math.radians(calibration.speed_deg_s),
            doubt_s,
        )

    async def start_move(self, goal: Pose) -> None:
        self._glide_ends_s = math.inf
        axes, step_rad = self._calibration.axes(goal), NEAR_ENOUGH * goal.hfov_rad
        near = self._calibration.axes(
            replace(goal, pan_rad=goal.pan_rad + step_rad, tilt_rad=goal.tilt_rad + step_rad)
        )
        wider, narrower = (
            self._calibration.axes(replace(goal, hfov_rad=goal.hfov_rad * factor)).zoom
            for factor in (1.1, 0.9)
        )
        tolerance = Axes(
            abs(near.pan - axes.pan), abs(near.tilt - axes.tilt), (narrower - wider) / 2 or math.inf
        )
        async with self._motors:
            await self._unit.steering.go(self._unit.limited(axes), tolerance)

    async def glide(self, pan_rad_s: float, tilt_rad_s: float) -> None:
        calibration, now_s = self._calibration, trio.current_time()
        if "continuous" not in self._unit.steering.moves or self._unit.compass:
            pose = await self.read_pose()
            return await self.start_move(
                Pose(pose.pan_rad + pan_rad_s * STEP_S, pose.tilt_rad + tilt_rad_s * STEP_S, pose.hfov_rad)
            )
        speeds = np.degrees([pan_rad_s, tilt_rad_s]) / [calibration.pan_scale, calibration.tilt_scale]
        efforts = [
            throttle.effort(speed, now_s) for throttle, speed in zip(self._throttles, speeds, strict=True)
        ]
        async with self._motors:
            self._glide_ends_s = trio.current_time() + GLIDE_S
            self._efforts, self._glided_from = np.array(efforts), self._position
            await self._unit.steering.driver.drive(Axes(efforts[0], efforts[1], 0))

    async def stop(self) -> None:
        self._glide_ends_s = math.inf
        await self._unit.steering.stop()

    async def read_pose(self) -> Pose:
        """It is called all the time, which makes it the watchdog on a glide."""
        position = await self._unit.steering.read()
        if self._on_detour:
            position = self._position
        now_s, step, self._position = trio.current_time(), offset(position, self._position), position
        if now_s > self._glide_ends_s + (FOREIGN_MOVE_S if self._overruled(step) else 0):
            await self.stop()
        if self._glide_ends_s < math.inf:
            for throttle, angle in zip(self._throttles, position[:2], strict=True):
                throttle.note(now_s, angle)
        return self._calibration.pose(position)

    def _overruled(self, step: Array) -> bool:
        """Whether it is turning against the last glide. A stop would then cut someone else's move short."""
        against = offset(self._position, self._glided_from)[:2] * np.sign(self._efforts) < -2 * EVIDENT[:2]
        return bool(against.any() and (np.abs(step) > STILL).any())

    async def next_picture(self) -> Develop:
        if self._unit.video.strange and trio.current_time() > self._relearn_at_s:
            await self._detour()
        return await self._unit.video.next_picture()

    async def _detour(self) -> None:
        """The camera ends where it began and gives no picture meanwhile, so its pose is held."""
        async with self._motors:
            try:
                if self._glide_ends_s < math.inf:
                    await self.stop()
                self._position, self._on_detour = await self._unit.steering.feedback.at_rest(), True
                await self._unit.learn_shape()
            finally:
                self._on_detour, self._relearn_at_s = False, trio.current_time() + RELEARN_S
