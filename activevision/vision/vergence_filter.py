"""The Kalman filter on the vergence angle at which the fixated surface would have no disparity."""

import math

import numpy as np
from filterpy.common import Q_continuous_white_noise
from filterpy.kalman import KalmanFilter

PRESET_RAD, RATE_RAD_S = math.radians(0.5), math.radians(0.3)  # the doubt after a saccade
JERK = math.radians(0.5) ** 2  # spectral density of changes in the rate
GATE = 4.0  # standard deviations


class VergenceFilter:
    """Filtering the goal, not the disparity, makes the video's delay and our own moves harmless."""

    def __init__(self, preset_rad: float) -> None:
        self._kalman = KalmanFilter(dim_x=2, dim_z=1)
        self._kalman.H = np.array([[1.0, 0.0]])
        self._time_s: float | None = None
        self._restart(preset_rad)

    def _restart(self, angle_rad: float) -> None:
        self._kalman.x, self._kalman.P = np.array([angle_rad, 0.0]), np.diag([PRESET_RAD, RATE_RAD_S]) ** 2
        self._doubted = False

    def angle_at(self, time_s: float) -> float:
        """A rate that may be only noise is not followed."""
        angle_rad, rate_rad_s = self._kalman.x
        moving = self._time_s is not None and rate_rad_s**2 > self._kalman.P[1, 1]
        return float(angle_rad + rate_rad_s * min(time_s - (self._time_s or 0), 0.5) * moving)

    def update(self, time_s: float, angle_rad: float, error_rad: float) -> None:
        """One wild measurement, as a highlight gives, is ignored; a second one means a new surface."""
        step_s = 0 if self._time_s is None else time_s - self._time_s
        self._time_s = time_s
        self._kalman.predict(F=np.array([[1, step_s], [0, 1]]), Q=Q_continuous_white_noise(2, step_s, JERK))
        if (angle_rad - self._kalman.x[0]) ** 2 > GATE**2 * (self._kalman.P[0, 0] + error_rad**2):
            if not self._doubted:
                self._doubted = True
                return
            self._restart(angle_rad)
        self._doubted = False
        self._kalman.update(angle_rad, R=error_rad**2)
