"""A gimbal on the wall clock, shared between a server's threads."""

import threading
import time
from collections.abc import Iterator

from activevision.geometry.frames import Pose
from activevision.sim.gimbal import Gimbal
from activevision.vision.pictures import jpeg

FRAME_HZ = 8  # each frame is rendered, and the client shares the processor


class Device:
    def __init__(self, gimbal: Gimbal, started_s: float) -> None:
        self.spec, self._gimbal, self._started_s = gimbal.spec, gimbal, started_s
        self._lock = threading.Lock()
        self._last: tuple[object, bytes] = (None, b"")
        self.closed = threading.Event()

    def _now_s(self) -> float:
        return time.monotonic() - self._started_s

    def pose(self) -> Pose:
        with self._lock:
            return self._gimbal.reading(self._now_s())

    def move(self, goal: Pose) -> None:
        with self._lock:
            self._gimbal.move(self._now_s(), goal)

    def stop(self, turning: bool, zooming: bool) -> None:
        with self._lock:
            self._gimbal.stop(self._now_s(), turning, zooming)

    def snapshot(self) -> bytes:
        """While nothing moves, a picture is reused for up to a second."""
        with self._lock:
            now_s = self._now_s()
            state = (self._gimbal.reading(now_s - self._gimbal.hardware.video_delay_s), int(now_s))
            develop, last = self._gimbal.picture(now_s), self._last
        if state != last[0]:
            self._last = last = (state, jpeg(develop()))
        return last[1]

    def video(self) -> Iterator[bytes]:
        while not self.closed.is_set():
            due_s = time.monotonic() + 1 / FRAME_HZ
            yield self.snapshot()
            self.closed.wait(due_s - time.monotonic())
