"""A camera on the wall clock, shared between a server's threads."""

import threading
import time
from collections.abc import Iterator, Sequence

import cv2

from activevision.hardware.driver import Axes
from activevision.sim.emulators.login import Login
from activevision.sim.emulators.quirks import CHEAP, CONTINUOUS_ONLY
from activevision.sim.mechanism import Mechanism
from activevision.vision.pictures import jpeg

FRAME_HZ = 8  # each frame is rendered, and the client shares the processor
SQUEEZED_PX, RESIZED_PX, RESIZES_AT_ZOOM = (640, 480), (960, 540), 0.01
LOCKS_AFTER = 2  # failed logins


class Device:
    def __init__(self, mechanism: Mechanism, login: Login, quirks: frozenset[str], started_s: float) -> None:
        self.mechanism, self.login, self.quirks, self._started_s = mechanism, login, quirks, started_s
        self.reports_position = CHEAP not in quirks
        self.takes_goals = self.reports_position and not quirks & CONTINUOUS_ONLY
        self.closed = threading.Event()
        self._lock, self._rendering, self._commands = threading.Lock(), threading.Lock(), 0
        self._last: tuple[object, bytes] = (None, b"")
        self.size_px = SQUEEZED_PX if "squeezed" in quirks else None  # if not the sensor's
        self.failed_logins, self.port = 0, 0
        self.urls: dict[str, str] = {}  # of its other servers, by scheme

    @property
    def locked(self) -> bool:
        return "locks-account" in self.quirks and self.failed_logins >= LOCKS_AFTER

    def told_position(self) -> Axes | None:
        """None if it is stuck at zero."""
        return None if "stuck-position" in self.quirks else self.position()

    def now_s(self) -> float:
        return time.monotonic() - self._started_s

    def drop_out(self, seconds: float) -> None:
        self.mechanism.gimbal.back_at_s = self.now_s() + seconds

    @property
    def offline(self) -> bool:
        return self.now_s() < self.mechanism.gimbal.back_at_s or self.closed.is_set()

    def position(self) -> Axes:
        with self._lock:
            return self.mechanism.position(self.now_s())

    def moving(self) -> bool:
        with self._lock:
            return self.mechanism.position(self.now_s()) != self.mechanism.position(self.now_s() + 0.05)

    def go_to(self, goal: Sequence[float | None], relative: bool = False) -> None:
        """An axis whose goal is None carries on to where it was going."""
        with self._lock:
            self._commands += 1
            now, heading = (self.mechanism.position(self.now_s() + ahead_s) for ahead_s in (0, 1e4))
            axes = [
                last if value is None else value + here * relative
                for value, here, last in zip(goal, now, heading, strict=True)
            ]
            self.mechanism.go_to(self.now_s(), Axes(*axes))

    def drive(self, speeds: Sequence[float | None], timeout_s: float | None = None) -> None:
        with self._lock:
            self._commands += 1
            command = self._commands
            self.mechanism.drive(self.now_s(), speeds)
        if timeout_s and any(speeds):
            timer = threading.Timer(
                timeout_s, lambda: self.drive((0, 0, 0)) if command == self._commands else None
            )
            timer.daemon = True
            timer.start()

    def snapshot(self) -> bytes:
        """While nothing moves, a picture is reused for up to a second."""
        with self._lock:
            now_s, gimbal = self.now_s(), self.mechanism.gimbal
            if "resizes" in self.quirks and self.mechanism.position(now_s).zoom > RESIZES_AT_ZOOM:
                self.size_px = RESIZED_PX  # at the first close look, which is well into a run
            state = (gimbal.reading(now_s - gimbal.hardware.video_delay_s), int(now_s), self.size_px)
            develop, last = gimbal.picture(now_s), self._last
        with self._rendering:
            if state != last[0] and not self.closed.is_set():
                self._last = last = (state, jpeg(cv2.resize(develop(), state[2]) if state[2] else develop()))
        return last[1]

    def close(self) -> None:
        """A thread that is still rendering when Python exits would abort the process."""
        with self._rendering:
            self.closed.set()

    def video(self) -> Iterator[bytes]:
        while not self.offline:
            due_s = time.monotonic() + 1 / FRAME_HZ
            yield self.snapshot()
            self.closed.wait(due_s - time.monotonic())
