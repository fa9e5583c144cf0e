"""The Kalman filter on a followed thing's pan and tilt."""

import math

import numpy as np
from filterpy.common import Q_continuous_white_noise
from filterpy.kalman import KalmanFilter

from activevision.arrays import Array

ACCELERATION = math.radians(32) ** 2  # spectral density
FIRST_SPEED_RAD_S, TOP_SPEED_RAD_S, TOP_ACCELERATION = math.radians(18), math.radians(40), math.radians(100)
COASTS_S, COASTS_RAD = 2.0, math.radians(14)  # a hidden thing is taken to carry on so far
GATE = 4.0  # standard deviations


class TrackFilter:
    """Updated at the time of each exposure, so that predictions span the video's delay."""

    def __init__(self, time_s: float, angles_rad: Array) -> None:
        self._kalman = KalmanFilter(dim_x=4, dim_z=2)  # pan, its speed, tilt, its speed
        self._kalman.H = np.eye(4)[::2]
        self._restart(angles_rad, np.zeros(2), math.radians(0.2))
        self.seen_at_s = time_s

    def _restart(self, angles_rad: Array, speeds_rad_s: Array, error_rad: float) -> None:
        self._kalman.x = np.column_stack([angles_rad, speeds_rad_s]).ravel()
        self._kalman.P = np.diag([error_rad, FIRST_SPEED_RAD_S] * 2) ** 2

    @property
    def _speeds_rad_s(self) -> Array:
        """Each is believed as far as it stands out from its own error."""
        speeds, variances = self._kalman.x[1::2], np.diag(self._kalman.P)[1::2]
        return speeds**3 / (speeds**2 + variances / 2)

    @property
    def _coasts_s(self) -> float:
        return min(COASTS_S, 0.3 + COASTS_RAD / (np.hypot(*self._speeds_rad_s) + 1e-9))

    def angles_at(self, time_s: float) -> Array:
        return self._kalman.x[::2] + self._speeds_rad_s * min(time_s - self.seen_at_s, self._coasts_s)

    def speeds_at(self, time_s: float) -> Array:
        return self._speeds_rad_s * (time_s - self.seen_at_s < self._coasts_s)

    def doubt_rad(self, time_s: float) -> float:
        """How far it may be from where it is expected."""
        hidden_s = max(time_s - self.seen_at_s, 0)
        return min(TOP_ACCELERATION * hidden_s / 2, TOP_SPEED_RAD_S) * hidden_s

    def update(self, time_s: float, angles_rad: Array, error_rad: float) -> None:
        step_s, self.seen_at_s = max(time_s - self.seen_at_s, 1e-3), time_s
        kalman, last = self._kalman, self._kalman.x.copy()
        angles_rad = last[::2] + (angles_rad - last[::2] + math.pi) % math.tau - math.pi
        if step_s > 0.35:  # it was hidden, and only its mean speed since then is known
            speeds = ((angles_rad - last[::2]) / step_s).clip(-TOP_SPEED_RAD_S, TOP_SPEED_RAD_S)
            return self._restart(angles_rad, speeds * (step_s < 1.2), error_rad)
        kalman.predict(
            F=np.kron(np.eye(2), [[1, step_s], [0, 1]]),
            Q=Q_continuous_white_noise(2, step_s, ACCELERATION, block_size=2),
        )
        miss_rad = angles_rad - kalman.x[::2]
        if (miss_rad**2 > GATE**2 * (np.diag(kalman.P)[::2] + error_rad**2)).any():
            kalman.P[[0, 2], [0, 2]] += miss_rad**2  # the place was wrong, which says little of the speed
        kalman.update(angles_rad, R=np.eye(2) * error_rad**2)
        # A thing that is half hidden seems to stop or jump; a real one has inertia.
        change = (kalman.x[1::2] - last[1::2]).clip(-TOP_ACCELERATION * step_s, TOP_ACCELERATION * step_s)
        kalman.x[1::2] = (last[1::2] + change).clip(-TOP_SPEED_RAD_S, TOP_SPEED_RAD_S)
