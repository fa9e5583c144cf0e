"""A connected, calibrated camera as the runtime's `Camera`."""

import math
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import trio

from activevision.arrays import Image
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Pose
from activevision.geometry.region import Region
from activevision.hardware.calibration.model import Calibration
from activevision.hardware.driver import Axes
from activevision.hardware.throttle import Throttle
from activevision.hardware.unit import Unit
from activevision.hardware.video.stream import Develop
from activevision.runtime.protocols import GLIDE_S

UNTOLD_PAN_DEG, UNTOLD_TILT_DEG = (-170, 170), (-70, 20)
STEP_S = 0.25  # a camera that cannot glide is sent this far ahead
NEAR_ENOUGH = 1 / 16  # of the view, for moves that have to be corrected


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


class NetworkCamera:
    def __init__(self, unit: Unit, calibration: Calibration) -> None:
        self._unit, self._calibration = unit, calibration
        self._throttles = [
            Throttle(calibration.speed_deg_s / abs(scale))
            for scale in (calibration.pan_scale, calibration.tilt_scale)
        ]
        self._glide_ends_s = math.inf
        self.spec = CameraSpec(
            unit.settings.name,
            *unit.size_px,
            *calibration.hfov_rad,
            _reach(unit, calibration),
            calibration.mount or unit.settings.mount,
            calibration.distortion,
            calibration.video_delay_s if unit.settings.video_delay_s is None else unit.settings.video_delay_s,
            math.radians(calibration.speed_deg_s),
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
        self._glide_ends_s = now_s + GLIDE_S
        await self._unit.steering.driver.drive(Axes(efforts[0], efforts[1], 0))

    async def stop(self) -> None:
        self._glide_ends_s = math.inf
        await self._unit.steering.stop()

    async def read_pose(self) -> Pose:
        """It is called all the time, which makes it the watchdog on a glide."""
        if trio.current_time() > self._glide_ends_s:
            await self.stop()
        position = await self._unit.steering.read()
        for throttle, angle in (
            zip(self._throttles, position[:2], strict=True) if self._glide_ends_s < math.inf else ()
        ):
            throttle.note(trio.current_time(), angle)
        return self._calibration.pose(position)

    async def next_picture(self) -> Develop:
        return partial(self._sized, await self._unit.video.next_picture())

    def _sized(self, develop: Develop) -> Image:
        """A camera may come back from a restart at another resolution."""
        bgr = develop()
        return bgr if bgr.shape[1::-1] == self._unit.size_px else cv2.resize(bgr, self._unit.size_px)
