"""Notices that someone else is steering a camera while we are turning it ourselves."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from activevision.arrays import Array
from activevision.geometry.frames import wrapped
from activevision.runtime.messages import PoseReading

MEMORY_S, VERDICT_S = 0.8, 0.25  # a camera answers within the first; the second is under a glide's life
FASTER, SLACK_RAD_S, EVIDENT_RAD = 3.0, math.radians(2), math.radians(0.4)
JITTER_S = 0.03  # in when a position was read
PROVEN_AFTER_S = 1.0


class Interference:
    """Our next command would cancel their move. So at the first odd reading we send none, and watch."""

    def __init__(self) -> None:
        self._commands: deque[tuple[float, Array]] = deque([(-math.inf, np.zeros(2))])
        self._suspect: PoseReading | None = None  # the last reading before the odd one
        self._blind_until_s = -math.inf
        self._obeyed_s = 0.0  # until it has obeyed for a while, it may be a camera that has one speed
        self._judged_at_s = -math.inf

    @property
    def suspected(self) -> bool:
        return self._suspect is not None

    def commanded(self, now_s: float, speeds_rad_s: Array) -> None:
        self._commands.append((now_s, speeds_rad_s))
        while len(self._commands) > 1 and self._commands[1][0] < now_s - MEMORY_S:
            self._commands.popleft()

    def jumped(self, until_s: float) -> None:
        """A move of ours to a goal, at the camera's own speed."""
        self._blind_until_s, self._suspect = until_s, None

    def _unasked_rad(self, earlier: PoseReading, later: PoseReading, one_speed: bool) -> float:
        """How far it turned beyond anything that recent commands explain."""
        turned_rad = np.array(
            [wrapped(later.pose.pan_rad - earlier.pose.pan_rad), later.pose.tilt_rad - earlier.pose.tilt_rad]
        )
        asked = np.max([np.sign(turned_rad) * speeds for _, speeds in self._commands], axis=0).clip(0)
        span_s = later.read_at_s - earlier.read_at_s
        most_rad = FASTER * asked * (span_s + JITTER_S) + SLACK_RAD_S * span_s
        return float((np.abs(turned_rad) - np.where(one_speed & (asked > 0), np.inf, most_rad)).max())

    def is_evident(self, history: Sequence[PoseReading]) -> bool:
        if len(history) < 2 or history[-1].read_at_s <= max(self._judged_at_s, history[-2].read_at_s):
            return False
        earlier, later, one_speed = history[-2], history[-1], self._obeyed_s < PROVEN_AFTER_S
        self._judged_at_s = later.read_at_s
        if earlier.read_at_s < self._blind_until_s:
            if self._unasked_rad(earlier, later, False) > 0:  # a slow camera is still on its way
                self._blind_until_s = max(self._blind_until_s, later.read_at_s + VERDICT_S)
            return False
        if suspect := self._suspect:
            if self._unasked_rad(suspect, later, one_speed) > EVIDENT_RAD:
                return True
            if later.read_at_s > suspect.read_at_s + VERDICT_S:
                self._suspect = None
        elif (unasked_rad := self._unasked_rad(earlier, later, one_speed)) > 0:
            self._suspect = earlier
            return unasked_rad > EVIDENT_RAD
        elif one_speed and earlier.pose != later.pose:
            obeyed = self._unasked_rad(earlier, later, False) <= 0
            self._obeyed_s = self._obeyed_s + later.read_at_s - earlier.read_at_s if obeyed else 0
        return False
