"""A position for a camera that reports none: each picture at rest is located among earlier ones.

Pan is counted from where the camera pointed at first. Zoom is the log of the magnification.
"""

import math
from collections import deque
from dataclasses import replace
from functools import partial

import numpy as np
import trio

from activevision.arrays import Array, Image
from activevision.errors import DeviceError
from activevision.geometry.frames import Pose
from activevision.geometry.lens import Lens, magnification, magnified
from activevision.hardware.bursts import FIRST_S, LONGEST_S, SLOW
from activevision.hardware.driver import Axes, Driver
from activevision.hardware.steering import Steering
from activevision.hardware.video.stream import Develop, Video
from activevision.runtime.clock import Compute
from activevision.runtime.stillness import until_still
from activevision.vision.keypoints import Keypoints
from activevision.vision.registration import same_view, thumbnail
from activevision.vision.rotations import GUESSED_HFOV_RAD, fit_sweep, landmarks, locate, shift_and_scale

MOST_MAGNIFICATION = 32  # at zoom 1
GAP_S, LONGEST_SETTLING_S, ZOOM_OUT_S, IDLE_CHECK_S = 0.6, 10.0, 4.0, 1.0
STEP, GROPES = 0.4, 4  # the first is a share of the view
MOST_KEYFRAMES, KEYFRAMES_TRIED, LOCATING_COST_S = 200, 5, 0.1


class Compass:
    def __init__(self, video: Video, compute: Compute) -> None:
        self._video, self._compute = video, compute
        self.lens = Lens(640, 480, GUESSED_HFOV_RAD)  # at its widest
        self._keyframes: deque[tuple[Pose, Keypoints]] = deque(maxlen=MOST_KEYFRAMES)
        self._pose, self._picture, self._checked_at_s = (
            Pose(0, 0, GUESSED_HFOV_RAD),
            np.zeros((2, 2, 3), np.uint8),
            math.inf,
        )
        self._turn = trio.Lock()

    def _axes(self, pose: Pose) -> Axes:
        zoom = math.log(magnification(self.lens.hfov_rad, pose.hfov_rad), MOST_MAGNIFICATION)
        return Axes(math.degrees(pose.pan_rad), math.degrees(pose.tilt_rad), zoom)

    def hfov_rad(self, zoom: float) -> float:
        return magnified(self.lens.hfov_rad, MOST_MAGNIFICATION**zoom)

    def longest_step(self, position: Axes) -> Array:
        self._checked_at_s = math.inf  # a burst follows, and `at_rest` after it
        lens = replace(self.lens, hfov_rad=self.hfov_rad(position.zoom))
        return np.array(
            [
                STEP * math.degrees(lens.hfov_rad),
                STEP * math.degrees(lens.vfov_rad),
                math.log(1.8, MOST_MAGNIFICATION),
            ]
        )

    async def read(self) -> Axes:
        """Between our own moves the picture is watched, in case someone else moves the camera."""
        if trio.current_time() > self._checked_at_s + IDLE_CHECK_S and not self._turn.locked():
            self._checked_at_s = trio.current_time()
            develop, known = await self._video.next_picture(), self._picture
            if (
                not await self._compute(lambda: same_view(thumbnail(develop()), thumbnail(known)), 0.005)
                and self._checked_at_s < math.inf
            ):
                await self.at_rest()
        await trio.lowlevel.checkpoint()
        return self._axes(self._pose)

    async def _still_picture(self, moved: bool) -> Image:
        before: Develop | None = partial(np.asarray, self._picture) if moved else None
        develop = await until_still(
            self._video.next_picture,
            lambda develop: develop(),
            self._compute,
            before,
            GAP_S,
            LONGEST_SETTLING_S,
        )
        self._picture = await self._compute(develop, 0.005)
        return self._picture

    async def at_rest(self, expected: Axes | None = None) -> Axes:
        async with self._turn:
            try:
                bgr = await self._still_picture(expected is not None)
                self._pose = await self._compute(
                    partial(self._located, bgr, expected or self._axes(self._pose)), LOCATING_COST_S
                )
            finally:
                self._checked_at_s = trio.current_time()
        return self._axes(self._pose)

    def _located(self, bgr: Image, expected: Axes) -> Pose:
        seen, view_deg = landmarks(bgr), math.degrees(self.hfov_rad(expected.zoom))

        def distance(pose: Pose, to: Axes) -> float:
            return float(np.abs(np.subtract(self._axes(pose), to) / [view_deg, view_deg, 0.3]).sum())

        # Early keyframes come first among equals: errors add up along a chain.
        near = sorted(self._keyframes, key=lambda keyframe: round(2 * distance(keyframe[0], expected)))
        for pose, known in [*near[:KEYFRAMES_TRIED], self._keyframes[-1], *near[KEYFRAMES_TRIED:]]:
            if found := locate(known, pose, self.lens, seen):
                if distance(pose, self._axes(found)) > 0.15:
                    self._keyframes.append((found, seen))
                return found
        raise DeviceError(
            "the camera reports no position, and its picture shows nothing that it has seen;"
            " turn it to a view with more detail"
        )

    async def start(self, driver: Driver) -> Steering:
        """Zooms out, and turns a little each way to measure the lens and the tilt."""
        steering = Steering(driver, self, ("continuous",))
        await steering.run_motors(np.array([0, 0, -1]), np.array([0, 0, ZOOM_OUT_S]))
        height_px, width_px = (bgr := await self._still_picture(False)).shape[:2]
        self.lens = Lens(width_px, height_px, GUESSED_HFOV_RAD)
        pictures, runs = [await self._compute(partial(landmarks, bgr), LOCATING_COST_S)], []
        for axis, signs in ((0, (1, 1)), (1, (-1,))):
            seconds = FIRST_S
            for sign in signs:
                for _ in range(GROPES):  # ever longer, until the view has moved enough to tell
                    await steering.run_motors(np.eye(3)[axis] * sign * SLOW, np.eye(3)[axis] * seconds)
                    pictures.append(
                        await self._compute(
                            partial(landmarks, await self._still_picture(True)), LOCATING_COST_S
                        )
                    )
                    runs.append((axis, sign * SLOW, seconds))
                    moved = shift_and_scale(pictures[-2], pictures[-1], self.lens)
                    if moved is None or (share := abs(moved[0][axis]) / self.lens.centre_px[axis] / 2) > 0.12:
                        break
                    seconds = min(seconds * min(0.25 / max(share, 1e-3), 4), LONGEST_S)
        sweep = await self._compute(partial(fit_sweep, pictures, self.lens), LOCATING_COST_S)
        if sweep is None or np.isnan(sweep.angles_rad[-1]).any():
            raise DeviceError(
                "the camera reports no position, and its picture does not show it turning;"
                " point it at a scene with more detail"
            )
        self.lens = sweep.lens
        poses = [
            Pose(pan_rad, tilt_rad, self.lens.hfov_rad) for pan_rad, tilt_rad in sweep.angles_rad.tolist()
        ]
        self._keyframes += [
            pair for pair in zip(poses, pictures, strict=True) if math.isfinite(pair[0].pan_rad)
        ]
        for (axis, speed, seconds), step_deg in zip(
            runs, np.degrees(np.diff(sweep.angles_rad, axis=0)), strict=True
        ):
            if math.isfinite(step_deg[axis]):
                steering.bursts[axis].note(speed, seconds, step_deg[axis], 0.1)
        self._pose = poses[-1]
        await steering.go(self._axes(poses[0]), Axes(2, 2, 1))
        return steering
