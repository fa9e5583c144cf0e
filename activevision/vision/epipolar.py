"""The wide pair's epipolar geometry, updated online (Eklundh and Björkman, section 3).

In the neck's frame, matching rays of aligned eyes differ only along the baseline. What is left across it is
the optical flow of the eyes' small rotations (Longuet-Higgins and Prazdny), which does not depend on depth.
Solving for them and turning the rays again, until nothing changes, is the non-linear method.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from activevision.arrays import Array
from activevision.geometry.binocular import LEFT, RIGHT, neck_from_eye
from activevision.geometry.lens import Lens, magnified
from activevision.vision.corners import match_corners, robust_weights

LEAST_MATCHES, ITERATIONS = 20, 6
WORST_MISALIGNMENT_RAD = math.radians(3)
MATCH_PX = 0.35  # more than a match's error, because successive frames show the same corners
DRIFT_RAD = math.radians(0.01)  # an update
KNOCKED = 1.3  # how much better a fresh fit must be for the old estimate to be dropped

# The unknowns are both eyes' rotation vectors, and the log of the right lens's relative focal length.
# The pictures show how the eyes differ far better than how both are turned, so the latter is held tighter.
_APART, _TOGETHER = (np.kron([[1, sign], [sign, 1]], np.eye(3)) for sign in (-1, 1))
_UNKNOWN = np.zeros((7, 7))
_UNKNOWN[:6, :6] = _APART * math.radians(1) ** 2 + _TOGETHER * math.radians(0.3) ** 2
_UNKNOWN[6, 6] = 0.005**2
_DRIFT = np.diag([DRIFT_RAD**2] * 6 + [0])


@dataclass(frozen=True, eq=False)
class Alignment:
    errors: Array = field(default_factory=lambda: np.zeros(7))
    covariance: Array = field(default_factory=_UNKNOWN.copy)

    @property
    def divergence_rad(self) -> float:
        """By how much less the eyes verge than their motor reads."""
        return float(self.errors[4] - self.errors[1])

    def neck_from_eye(self, side: int, vergence_rad: float) -> Array:
        return neck_from_eye(side, vergence_rad, self.errors[3 * side : 3 * side + 3])

    def lens(self, side: int, nominal: Lens) -> Lens:
        return replace(nominal, hfov_rad=magnified(nominal.hfov_rad, math.exp(side * self.errors[6])))

    def rectified(self, side: int, pixels: Array, lens: Lens, vergence_rad: float) -> Array:
        """(2, n): x / z and y / z of the pixels' rays, in the neck's frame."""
        x, y, z = self.neck_from_eye(side, vergence_rad) @ self.lens(side, lens).rays(pixels).T
        return np.array([x / z, y / z])

    def updated(self, left: Array, right: Array, lens: Lens, vergence_rad: float) -> "Alignment":
        """After one more pair of grey pictures; unchanged if they hold too little texture."""
        slack_px, shift_px = lens.focal_px * WORST_MISALIGNMENT_RAD, lens.focal_px * vergence_rad
        low_px, high_px = [shift_px - lens.width_px / 3, -slack_px], [shift_px + slack_px, slack_px]
        matches = match_corners(left, right, np.array(low_px), np.array(high_px))
        if len(matches[LEFT]) < LEAST_MATCHES:
            return self
        steady, steady_px = _fit(
            Alignment(self.errors, self.covariance + _DRIFT), matches, lens, vergence_rad
        )
        fresh, fresh_px = _fit(Alignment(self.errors), matches, lens, vergence_rad)
        return fresh if steady_px > KNOCKED * fresh_px else steady


def _flow(x: Array, y: Array) -> Array:
    """(n, 3): the vertical flow for a unit turn about each axis."""
    return np.column_stack([-1 - y * y, x * y, x])


def _fit(
    prior: Alignment, matches: tuple[Array, Array], lens: Lens, vergence_rad: float
) -> tuple[Alignment, float]:
    """The iterated Kalman update, and the median vertical disparity that it leaves, in pixels."""
    estimate, known = prior, np.linalg.inv(prior.covariance)
    for _ in range(ITERATIONS):
        left, right = (estimate.rectified(side, matches[side], lens, vergence_rad) for side in (LEFT, RIGHT))
        residuals_px = (left[1] - right[1]) * lens.focal_px
        slopes = np.column_stack([_flow(*left), -_flow(*right), right[1]]) * lens.focal_px
        weighted = slopes.T * robust_weights(residuals_px, 0.05) / MATCH_PX**2
        covariance = np.linalg.inv(known + weighted @ slopes)
        step = covariance @ (known @ (prior.errors - estimate.errors) - weighted @ residuals_px)
        estimate = Alignment(estimate.errors + step, covariance)
    return estimate, float(np.median(np.abs(residuals_px)))
