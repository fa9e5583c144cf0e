"""Watches one move in the position and in the picture, which gives the video's delay."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import cv2
import numpy as np
import trio

from activevision.arrays import Array
from activevision.hardware.driver import Axes, Driver
from activevision.hardware.steering import POLL_S, STILL, offset
from activevision.hardware.video.stream import Develop, Video
from activevision.runtime.clock import Compute, first_error
from activevision.runtime.stillness import GLANCE_COST_S, LONGEST_DELAY_S
from activevision.runtime.system import alongside
from activevision.vision.registration import same_view, thumbnail

GLANCE_PX, LEAST_SHIFT_PX, LEAST_PEAK = (160, 120), 0.5, 0.3
SLACK_S = 1.0  # beyond the longest delay, for the move to get under way
Glance = tuple[Array, Array]


def _glance(develop: Develop) -> Glance:
    small = cv2.resize(develop(), GLANCE_PX, interpolation=cv2.INTER_AREA)
    return thumbnail(small), cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32)


def _differs(old: Glance, develop: Develop) -> bool:
    """Thumbnails miss a turn of under a degree. Someone walking past changes them, but leaves the peak."""
    new, window = _glance(develop), cv2.createHanningWindow(GLANCE_PX, cv2.CV_32F)
    shift_px, peak = cv2.phaseCorrelate(old[1] * window, new[1] * window)
    return math.hypot(*shift_px) > LEAST_SHIFT_PX if peak > LEAST_PEAK else not same_view(new[0], old[0])


class Witness:
    def __init__(self, start: Axes | None) -> None:
        self._started_s = trio.current_time()
        self._readings = [(self._started_s, start or Axes(0, 0, 0))]
        self._changed, self._changed_at_s = trio.Event(), math.inf

    async def read(self, driver: Driver) -> None:
        while position := await driver.position():
            self._readings.append((trio.current_time(), position))
            await trio.sleep(POLL_S)

    async def watch(self, video: Video, compute: Compute, old: Glance) -> None:
        while not self._changed.is_set():
            develop, arrived_at_s = await video.next_picture(), trio.current_time()
            if await compute(partial(_differs, old, develop), GLANCE_COST_S):
                self._changed_at_s = arrived_at_s
                self._changed.set()

    def _path(self) -> Array:
        """The times, and how far it had turned by each."""
        start = self._readings[0][1]
        return np.array([(time_s, np.abs(offset(at, start))[:2].max()) for time_s, at in self._readings]).T

    @property
    def turned(self) -> bool:
        return bool(self._path()[1].max() > STILL[0])

    @property
    def top_speed(self) -> float:
        """In the camera's own units."""
        times_s, away = self._path()
        return float((np.abs(away[3:] - away[:-3]) / (times_s[3:] - times_s[:-3])).max(initial=0))

    async def delay_s(self) -> float | None:
        """From the last reading at rest, or else from the start, to the first changed picture."""
        with trio.move_on_after(LONGEST_DELAY_S + SLACK_S):
            await self._changed.wait()
            times_s, away = self._path()
            return float(max(self._changed_at_s - times_s[max(int(np.argmax(away > STILL[0])) - 1, 0)], 0))
        return None


@asynccontextmanager
async def witnessed(driver: Driver, video: Video | None, compute: Compute) -> AsyncIterator[Witness]:
    """Make the move inside the block. Without a video, only the position is watched."""
    old = await compute(partial(_glance, await video.next_picture()), GLANCE_COST_S) if video else None
    witness = Witness(await driver.position())
    watching = [partial(witness.watch, video, compute, old)] if video and old else []
    try:
        async with alongside(partial(witness.read, driver), *watching):
            yield witness
    except ExceptionGroup as errors:
        raise first_error(errors) from None
