"""Two eyes on a neck. The neck's frame is a camera frame midway between them: x right, y down, z forward."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from activevision.arrays import Array
from activevision.geometry.lens import Lens
from activevision.geometry.view import View

LEFT, RIGHT = 0, 1


@dataclass(frozen=True, slots=True)
class StereoSpec:
    """Each eye holds a wide and a foveal camera, which turn together."""

    baseline_m: float
    wide: Lens
    foveal: Lens
    foveal_drop_m: float = 0.0  # how far below the wide cameras the foveal ones sit
    verges: bool = True

    def eye_m(self, side: int, foveal: bool = False) -> Array:
        """In the neck's frame."""
        return np.array([(side - 0.5) * self.baseline_m, self.foveal_drop_m * foveal, 0])

    def vergence_for(self, range_m: float) -> float:
        return 2 * math.atan(self.baseline_m / 2 / range_m)

    def view(self, neck: View, side: int, neck_from_eye: Array, foveal: bool = False) -> View:
        return View(
            self.foveal if foveal else self.wide,
            neck.position_m + neck.world_from_camera @ self.eye_m(side, foveal),
            neck.world_from_camera @ neck_from_eye,
        )


def turn(vector_rad: Array) -> Array:
    """The matrix of a rotation vector."""
    return Rotation.from_rotvec(vector_rad).as_matrix()


def neck_from_eye(side: int, vergence_rad: float, error_rad: Array) -> Array:
    """Vergence is symmetric, and is the angle between the eyes' axes. `error_rad` is a rotation vector."""
    return turn(error_rad) @ turn(np.array([0, (0.5 - side) * vergence_rad, 0]))
