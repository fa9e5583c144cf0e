"""Follows one thing with one camera, until it is lost. Call this while holding the gaze."""

import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import trio

from activevision.arrays import Array, Image
from activevision.behaviours.interference import Interference
from activevision.behaviours.notices import Notice, Notify
from activevision.behaviours.saccade import saccade
from activevision.errors import DeviceError
from activevision.geometry.frames import Pose, wrapped
from activevision.geometry.view import View
from activevision.recognition.detection import Detection
from activevision.recognition.protocols import Recogniser
from activevision.recognition.sighting import Hypothesis, Sighting
from activevision.runtime.clock import Pace
from activevision.runtime.messages import Frame
from activevision.runtime.protocols import GLIDE_S
from activevision.runtime.system import Eye, System, alongside
from activevision.vision.appearance import Appearance
from activevision.vision.following import Fix, fix, movers
from activevision.vision.motion import reduced
from activevision.vision.track_filter import TrackFilter

FIELD_LENGTHS, LEAST_FIELD_RAD = 8.0, math.radians(44)  # the view's width: a sudden turn must stay inside it
CONTROL_HZ, CHECK_HZ, REPORT_HZ = 20, 3, 1
GAIN_HZ, MOST_PULL_RAD_S = 5.0, math.radians(30)  # a faster camera sees too little to follow by
DEAD_ZONE, REST_ZONE, CATCH_UP = 0.09, 0.03, 0.55  # of the view's width
STILL_RAD_S, RESIZE = math.radians(1.5), 1.35
LOST_S, UNCONFIRMED_S, CONFIRMS_LOG_ODDS = 3.0, 8.0, -2.5
TAKES_OVER_LOG_ODDS = 1.5
RENEW_S, LONGEST_LEAD_S = 0.28, 0.5
URGENT_RAD = math.radians(0.6)  # how far the last command may lead astray before the next is sent
MOTION_SPAN_S, TRACKING_COST_S = 0.25, 0.02

# From the track, the camera's pose and the time, to the speeds of pan and tilt.
Controller = Callable[[TrackFilter, Pose, float], Array]


def offset_rad(angles_rad: Array, pose: Pose) -> Array:
    return np.array([wrapped(angles_rad[0] - pose.pan_rad), angles_rad[1] - pose.tilt_rad])


def predictive(track: TrackFilter, pose: Pose, now_s: float) -> Array:
    """The thing's own speed, and a pull towards where it must be by now."""
    return track.speeds_at(now_s) + (GAIN_HZ * offset_rad(track.angles_at(now_s), pose)).clip(
        -MOST_PULL_RAD_S, MOST_PULL_RAD_S
    )


class Pursuit:
    def __init__(
        self,
        system: System,
        eye: Eye,
        recogniser: Recogniser,
        sighting: Sighting,
        notify: Notify,
        controller: Controller = predictive,
    ) -> None:
        self._system, self._eye, self._recogniser, self._notify, self._controller = (
            system,
            eye,
            recogniser,
            notify,
            controller,
        )
        self._size_rad, self._last = sighting.size_rad, sighting
        self._appearance = Appearance.of(
            sighting.shot.bgr, sighting.detection.centre_px, sighting.detection.size_px
        )
        self._track = TrackFilter(trio.current_time(), np.array(eye.spec.mount.aim(sighting.ray)))
        self._confirmed_at_s = trio.current_time()
        self._recent: deque[tuple[float, tuple[Image, View]]] = deque()

    @property
    def _seen_now_s(self) -> float:
        """The present or, on late video, a moment that a prediction can still reach."""
        return trio.current_time() - max(self._eye.delay_s - LONGEST_LEAD_S, 0)

    @property
    def _goal(self) -> Pose:
        hfov_rad = max(FIELD_LENGTHS * self._size_rad, LEAST_FIELD_RAD)
        pan_rad, tilt_rad = self._track.angles_at(self._seen_now_s)
        return self._eye.spec.reachable(Pose(pan_rad, tilt_rad, hfov_rad))

    async def run(self) -> None:
        """Returns when the thing is lost, or someone else takes the camera. The motors are stopped."""
        eye = self._eye
        (frame,) = await saccade(self._system, {eye: self._goal})
        self._track.seen_at_s = self._confirmed_at_s = frame.exposed_at_s
        eye.pursuing = True
        try:
            async with alongside(self._see, self._check, self._report):
                await self._steer()
        finally:
            eye.steering = eye.pursuing = False
            with trio.CancelScope(shield=True), suppress(DeviceError):
                if not eye.taken:
                    await eye.camera.stop()

    async def _steer(self) -> None:
        eye, resting, zoomed_rad = self._eye, True, self._goal.hfov_rad
        others, sent_rad_s, sent_at_s = Interference(), np.zeros(2), -math.inf
        async for _ in Pace(CONTROL_HZ):
            reading, now_s = await eye.poses.current(), trio.current_time()
            if others.is_evident(eye.history):
                eye.taken_at_s = now_s
            ends_s = min(self._track.seen_at_s + LOST_S, self._confirmed_at_s + UNCONFIRMED_S)
            if eye.taken or self._seen_now_s > ends_s:
                return
            if others.suspected:
                continue
            goal, pose = self._goal, reading.pose
            off = np.abs(offset_rad(np.array([goal.pan_rad, goal.tilt_rad]), pose)).max() / pose.hfov_rad
            slow = np.hypot(*self._track.speeds_at(self._seen_now_s)) < STILL_RAD_S * (2 if resting else 1)
            was_resting, resting = (
                resting,
                bool(off < (DEAD_ZONE if resting else REST_ZONE) and (slow or (resting and off < REST_ZONE))),
            )
            eye.steering = not resting
            eye.roused.set()
            if off > CATCH_UP or (slow and not 1 / RESIZE < goal.hfov_rad / zoomed_rad < RESIZE):
                eye.steering, resting, zoomed_rad, sent_at_s = True, False, goal.hfov_rad, -math.inf
                await eye.camera.start_move(goal)
                await trio.sleep(min(off * pose.hfov_rad / eye.spec.speed_rad_s + 0.25, 1))
                others.jumped(trio.current_time() + RENEW_S)
            elif not resting:
                speeds_rad_s = self._controller(self._track, pose, self._seen_now_s)
                # Each command cancels any move of someone else's, so a small change waits.
                age_s = now_s - sent_at_s
                if age_s > RENEW_S or np.abs(speeds_rad_s - sent_rad_s).max() * age_s > URGENT_RAD:
                    await eye.camera.glide(*speeds_rad_s.tolist())
                    sent_rad_s, sent_at_s = speeds_rad_s, now_s
                    if trio.current_time() > now_s + GLIDE_S:  # it cannot glide, and has made a whole step
                        others.jumped(trio.current_time() + RENEW_S)
                    others.commanded(now_s, speeds_rad_s)
            else:
                if not was_resting:
                    await eye.camera.stop()
                sent_at_s = -math.inf
                others.commanded(now_s, np.zeros(2))

    def _expected(self, frame: Frame) -> tuple[Array, float]:
        ray = self._eye.spec.mount.ray(*self._track.angles_at(frame.exposed_at_s))
        return frame.view.project(frame.view.position_m + ray), self._size_rad * frame.view.lens.focal_px

    def _doubt(self, frame: Frame) -> float:
        """How many of its lengths it may be from where it is expected."""
        return self._track.doubt_rad(frame.exposed_at_s) / self._size_rad

    def _note(self, frame: Frame, detection: Detection, error: float = 0.1) -> None:
        self._last = Sighting(frame.shot, detection)
        if frame.exposed_at_s > self._track.seen_at_s:
            self._track.update(
                frame.exposed_at_s, np.array(self._eye.spec.mount.aim(self._last.ray)), error * self._size_rad
            )

    def _found(self, frame: Frame, known: Appearance) -> Fix | None:
        now, (pixel, size_px) = reduced(frame.bgr, frame.view), self._expected(frame)
        scale = len(frame.bgr) / len(now[0])
        movers_px = [
            each * scale for each in movers([then for _, then in self._recent], now, size_px / scale)
        ]
        self._recent.append((frame.exposed_at_s, now))
        while len(self._recent) > 2 and self._recent[0][0] < frame.exposed_at_s - MOTION_SPAN_S:
            self._recent.popleft()
        return (
            fix(frame.bgr, known, pixel, size_px, self._doubt(frame), movers_px)
            if np.isfinite(pixel).all()
            else None
        )

    async def _see(self) -> None:
        """On every frame."""
        while True:
            frame, known = await self._eye.frames.next(), self._appearance
            found = await self._system.compute(partial(self._found, frame, known), TRACKING_COST_S)
            self._system.tallies["pursuit"] += 1
            if found and known is self._appearance:
                self._appearance = found.appearance
                self._note(
                    frame,
                    Detection.around(found.pixel, self._expected(frame)[1], self._last.detection.log_odds),
                    found.error,
                )

    def _recognised(self, frame: Frame) -> Detection | None:
        pixel, size_px = self._expected(frame)
        reach_px = size_px * (1.5 + self._doubt(frame))
        x0, y0, x1, y1 = (
            np.nan_to_num(np.r_[pixel - reach_px, pixel + reach_px])
            .clip(0, frame.bgr.shape[1::-1] * 2)
            .astype(int)
        )
        if min(x1 - x0, y1 - y0) < size_px:
            return None
        found = self._recogniser.detect(frame.bgr[y0:y1, x0:x1].copy(), (0.6 * size_px, 1.6 * size_px))
        best = max(found, key=lambda detection: detection.log_odds, default=None)
        if best is None or best.log_odds < CONFIRMS_LOG_ODDS:
            return None
        return Detection.around(best.centre_px + np.array([x0, y0]), best.size_px, best.log_odds)

    async def _check(self) -> None:
        """The recogniser keeps the template from drifting, and finds the thing as it comes out of hiding."""
        async for _ in Pace(CHECK_HZ):
            frame = await self._eye.frames.next()
            found = await self._system.compute(partial(self._recognised, frame), self._recogniser.cost_s / 2)
            if found is None:
                continue
            pixel, size_px = self._expected(frame)
            agrees = math.dist(pixel, found.centre_px) < 0.4 * size_px
            if not agrees and found.log_odds < TAKES_OVER_LOG_ODDS:
                continue
            self._confirmed_at_s = frame.exposed_at_s
            self._last = replace(self._last, detection=replace(self._last.detection, log_odds=found.log_odds))
            if found.log_odds > TAKES_OVER_LOG_ODDS:  # else it may be half hidden
                self._size_rad += 0.3 * (found.size_px / frame.view.lens.focal_px - self._size_rad)
                if not agrees or self._track.seen_at_s < frame.exposed_at_s:
                    self._appearance = Appearance.of(
                        frame.bgr, found.centre_px, self._size_rad * frame.view.lens.focal_px
                    )
                    self._note(frame, found)

    async def _report(self) -> None:
        async for _ in Pace(REPORT_HZ):
            if self._seen_now_s - self._track.seen_at_s < 1:
                await self._notify(
                    Notice(
                        "position",
                        self._recogniser.target.name,
                        Hypothesis((self._last,), self._last.detection.log_odds),
                    )
                )
