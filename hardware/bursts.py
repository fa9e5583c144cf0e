"""How long to run one motor to move it a given way, learnt from what earlier runs did."""

import math

import numpy as np

FAST, SLOW = 1.0, 0.15
FIRST_S = {FAST: 0.15, SLOW: 0.3}
SHORTEST_S, LONGEST_S = 0.02, 4.0
PATIENT_S = 1.0  # the slow speed coasts less, and is used for whatever it can do in this time
REMEMBERED = 8


class Bursts:
    """No model is assumed, so it serves on/off motors, coasting ones, and ones wired backwards alike.

    A burst that shows no progress is never lengthened: the motor may be at its stop, or its reading stuck.
    """

    def __init__(self) -> None:
        self._runs: dict[float, list[tuple[float, float]]] = {FAST: [], SLOW: []}  # seconds, distance
        self._sign = 1.0
        self.stalled: tuple[float, float] | None = None  # the last burst, if it should have moved and did not

    def plan(self, distance: float) -> tuple[float, float]:
        """The signed speed, and the seconds."""
        speed, wanted = SLOW, abs(distance)
        if self._runs[SLOW] and self._seconds(SLOW, wanted) > PATIENT_S:
            overshoots = (
                self._runs[FAST]
                and self._seconds(FAST, wanted) < FIRST_S[FAST]
                and wanted < min(d for _, d in self._runs[FAST])
            )
            speed = SLOW if overshoots else FAST
        # Far beyond what has been tried, the camera might leave the view that it is known by.
        longest_s = 4 * max((seconds for seconds, _ in self._runs[speed]), default=FIRST_S[speed] / 4)
        seconds = min(max(self._seconds(speed, wanted), SHORTEST_S), longest_s, LONGEST_S)
        if self.stalled and self.stalled[0] * distance * self._sign > 0:
            speed, seconds = min(speed, abs(self.stalled[0])), min(seconds, self.stalled[1])
        return math.copysign(speed, distance * self._sign), seconds

    def note(self, speed: float, seconds: float, moved: float, least: float) -> None:
        """Motion under `least` may be noise."""
        runs = self._runs[abs(speed)]
        too_short = seconds < min((run_s for run_s, distance in runs if distance > least), default=0)
        self.stalled = None if abs(moved) > least or too_short else (speed, seconds)
        if self.stalled:
            return
        if abs(moved) > least:
            self._sign = math.copysign(1, moved * speed)
        # The newest run is believed over those that contradict it.
        runs[:] = [run for run in runs if (run[0] - seconds) * (run[1] - abs(moved)) > 0][-REMEMBERED:]
        runs.append((seconds, abs(moved)))

    def _seconds(self, speed: float, distance: float) -> float:
        if not self._runs[speed]:
            return FIRST_S[speed]
        seconds, distances = np.array([(0, 0), *sorted(self._runs[speed])]).T
        if distance <= distances[-1]:
            return float(np.interp(distance, distances, seconds))
        return float(seconds[-1] * distance / max(distances[-1], 1e-9))
