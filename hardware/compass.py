"""A position for a camera whose own is missing or false: each still picture is located among earlier ones.

Pan is counted from where the camera pointed at first. Zoom is the log of the magnification.
"""

import math
from collections import deque
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import trio

from activevision.arrays import Array, Image
from activevision.errors import DeviceError
from activevision.geometry.frames import Pose
from activevision.geometry.lens import Lens, magnification, magnified
from activevision.hardware.bursts import FIRST_S, LONGEST_S, SLOW
from activevision.hardware.driver import Axes, Driver
from activevision.hardware.steering import Lost, Steering, undone_on_failure
from activevision.hardware.video.shape import Shaped
from activevision.hardware.video.stream import Develop
from activevision.runtime.clock import Compute
from activevision.runtime.stillness import SETTLING_S, until_still
from activevision.vision.keypoints import Keypoints
from activevision.vision.registration import same_view, thumbnail
from activevision.vision.rotations import (
    GUESSED_HFOV_RAD,
    Sweep,
    fit_sweep,
    landmarks,
    locate,
    shift_and_scale,
)

MOST_MAGNIFICATION = 32  # at zoom 1
GAP_S, LONGEST_SETTLING_S, ZOOM_OUT_S, IDLE_CHECK_S = 0.6, 10.0, 4.0, 1.0
STEP, ENOUGH, NO_PROGRESS = 0.4, 0.12, 0.002  # shares of the view
GROPES = 4
MOST_KEYFRAMES, KEYFRAMES_TRIED, LOCATING_COST_S = 200, 5, 0.1
Run = tuple[int, float, float]  # an axis, its speed, and the seconds


class Compass:
    def __init__(self, video: Shaped, compute: Compute, delay_s: float) -> None:
        self._video, self._compute, self._delay_s = video, compute, delay_s
        video.lenient = True  # a picture of another view cannot be located, so it does no harm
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
        await trio.sleep(self._delay_s if moved else 0)
        develop = await until_still(
            self._video.next_picture,
            lambda develop: develop(),
            self._compute,
            before,
            GAP_S,
            LONGEST_SETTLING_S,
            SETTLING_S,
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
        raise Lost(
            "the camera reports no usable position, and its picture shows nothing that it has seen;"
            " turn it to a view with more detail"
        )

    async def _grope(self, steering: Steering, runs: list[Run]) -> list[tuple[Image, Keypoints]]:
        """The pictures before and after each burst. Those are added to `runs`."""

        async def shot(moved: bool) -> tuple[Image, Keypoints]:
            bgr = await self._still_picture(moved)
            return bgr, await self._compute(partial(landmarks, bgr), LOCATING_COST_S)

        shots, self.lens = [await shot(False)], Lens(*self._video.size_px, GUESSED_HFOV_RAD)
        for axis, legs in ((0, 2), (1, 1)):
            seconds, speed, turned_back = FIRST_S[SLOW], (SLOW, -SLOW)[axis], False
            for _ in range(legs):
                for _ in range(GROPES):  # longer each time that the view has moved, but too little
                    await steering.run_motors(np.eye(3)[axis] * speed, np.eye(3)[axis] * seconds)
                    runs.append((axis, speed, seconds))
                    shots.append(await shot(True))
                    moved = shift_and_scale(shots[-2][1], shots[-1][1], self.lens)
                    if moved is None or (share := abs(moved[0][axis]) / self._video.size_px[axis]) > ENOUGH:
                        break
                    if share > NO_PROGRESS:
                        seconds = min(seconds * min(2 * ENOUGH / share, 4), LONGEST_S)
                    elif turned_back:
                        break
                    else:  # it may be at its stop
                        speed, turned_back = -speed, True
        return shots

    def _fitted(self, shots: list[tuple[Image, Keypoints]]) -> tuple[Sweep, list[Keypoints]]:
        sweep = fit_sweep(pictures := [seen for _, seen in shots], self.lens)
        if sweep and sweep.pixel_aspect != 1:
            self._video.square(self._video.view_aspect * sweep.pixel_aspect)
            pictures = [landmarks(cv2.resize(bgr, self._video.size_px)) for bgr, _ in shots]
            sweep = fit_sweep(pictures, Lens(*self._video.size_px, GUESSED_HFOV_RAD))
        if sweep is None or np.isnan(sweep.angles_rad[-1]).any():
            raise DeviceError(
                "the camera reports no usable position, and its picture does not show it turning;"
                " point it at a scene with more detail"
            )
        return sweep, pictures

    def _home(self, first: Image, pose: Pose, known: Keypoints) -> Pose:
        """The first move's way back was only timed. A picture from farther off is a stale one."""
        found = locate(known, pose, self.lens, landmarks(cv2.resize(first, self._video.size_px)))
        near = found and abs(found.pan_rad - pose.pan_rad) < ENOUGH * pose.hfov_rad
        return replace(found, hfov_rad=pose.hfov_rad) if found and near else pose

    async def start(self, driver: Driver, first: Image) -> Steering:
        """Zooms out, and turns a little each way to measure the lens and the tilt. `first` shows pan 0."""
        steering = Steering(driver, self, ("continuous",))
        await steering.run_motors(np.array([0, 0, -1]), np.array([0, 0, ZOOM_OUT_S]))
        await trio.sleep(self._delay_s)
        runs: list[Run] = []

        async def undo() -> None:
            for axis, speed, seconds in reversed(runs):
                await steering.run_motors(np.eye(3)[axis] * -speed, np.eye(3)[axis] * seconds)

        async with undone_on_failure(undo):
            shots = await self._grope(steering, runs)
            sweep, pictures = await self._compute(partial(self._fitted, shots), LOCATING_COST_S)
        self.lens = sweep.lens
        poses = [
            Pose(pan_rad, tilt_rad, self.lens.hfov_rad) for pan_rad, tilt_rad in sweep.angles_rad.tolist()
        ]
        home = await self._compute(partial(self._home, first, poses[0], pictures[0]), LOCATING_COST_S)
        home, *poses = (replace(pose, pan_rad=pose.pan_rad - home.pan_rad) for pose in (home, *poses))
        self._keyframes += [
            pair for pair in zip(poses, pictures, strict=True) if math.isfinite(pair[0].pan_rad)
        ]
        for (axis, speed, seconds), step_deg in zip(
            runs, np.degrees(np.diff(sweep.angles_rad, axis=0)), strict=True
        ):
            if math.isfinite(step_deg[axis]):
                steering.bursts[axis].note(speed, seconds, step_deg[axis], 0.1)
        self._pose = poses[-1]
        await steering.go(self._axes(home), Axes(2, 2, 1))
        return steering
