"""The Kalman filter on a followed thing's pan and tilt."""

import math

import numpy as np
from filterpy.common import Q_continuous_white_noise
from filterpy.kalman import KalmanFilter

from activevision.arrays import Array

ACCELERATION = math.radians(14) ** 2  # spectral density
MEASUREMENT_RAD, FIRST_SPEED_RAD_S = math.radians(0.15), math.radians(15)
COASTS_S = 1.5  # a hidden thing is taken to carry on for this long


class TrackFilter:
    """Updated at the time of each exposure, so that predictions span the video's delay."""

    def __init__(self, time_s: float, angles_rad: Array) -> None:
        self._kalman = KalmanFilter(dim_x=4, dim_z=2)  # pan, its speed, tilt, its speed
        self._kalman.H, self._kalman.R = np.eye(4)[::2], np.eye(2) * MEASUREMENT_RAD**2
        self._kalman.x = np.array([angles_rad[0], 0, angles_rad[1], 0])
        self._kalman.P = np.diag([MEASUREMENT_RAD, FIRST_SPEED_RAD_S] * 2) ** 2
        self.seen_at_s = time_s

    def angles_at(self, time_s: float) -> Array:
        return self._kalman.x[::2] + self._kalman.x[1::2] * min(time_s - self.seen_at_s, COASTS_S)

    def speeds_at(self, time_s: float) -> Array:
        return self._kalman.x[1::2] * (time_s - self.seen_at_s < COASTS_S)

    def update(self, time_s: float, angles_rad: Array) -> None:
        step_s, self.seen_at_s = max(time_s - self.seen_at_s, 1e-3), time_s
        self._kalman.predict(
            F=np.kron(np.eye(2), [[1, step_s], [0, 1]]),
            Q=Q_continuous_white_noise(2, step_s, ACCELERATION, block_size=2),
        )
        expected_rad = self._kalman.x[::2]
        self._kalman.update(expected_rad + (angles_rad - expected_rad + math.pi) % math.tau - math.pi)
