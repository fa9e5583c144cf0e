"""The continuous-move command that gives a wanted speed. Cameras' scales are far from linear."""

import math

import numpy as np

EFFORTS = np.linspace(0, 1, 9)
WINDOW_S, STEADY, LEARNING = 0.3, 0.15, 0.5


class Throttle:
    """Starts linear, and learns from the positions that follow each steady command."""

    def __init__(self, top_speed: float) -> None:
        self._speeds = EFFORTS * top_speed
        self._efforts: list[float] = []  # since the last reading that was used
        self._start: tuple[float, float] | None = None
        self._commanded_at_s = -math.inf

    def effort(self, speed: float, now_s: float) -> float:
        if now_s > self._commanded_at_s + WINDOW_S:
            self._start = None
        self._commanded_at_s = now_s
        self._efforts.append(math.copysign(float(np.interp(abs(speed), self._speeds, EFFORTS)), speed))
        return self._efforts[-1]

    def note(self, time_s: float, position: float) -> None:
        if self._start and time_s < self._start[0] + WINDOW_S:
            return
        effort = abs(float(np.mean(self._efforts or [0])))
        if self._start and effort > 0.02 and np.std(self._efforts) < STEADY * effort:
            speed = abs(position - self._start[1]) / (time_s - self._start[0])
            ratio = np.clip(speed / np.interp(effort, EFFORTS, self._speeds), 0.3, 3)
            nearness = np.exp(-(((EFFORTS - effort) / 0.25) ** 2))
            self._speeds = (
                np.maximum.accumulate(self._speeds * ratio ** (LEARNING * nearness)) + EFFORTS * 1e-6
            )
        self._start, self._efforts = (time_s, position), self._efforts[-1:]
