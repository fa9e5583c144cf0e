"""Rotations and directions. World: x forward, y left, z up. Pan is positive to the right, tilt upward."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from activevision.arrays import Array

_BODY_FROM_CAMERA = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])


@dataclass(frozen=True, slots=True)
class Pose:
    """The state of a camera's three motors."""

    pan_rad: float
    tilt_rad: float
    hfov_rad: float


def rotation(yaw_rad: float = 0.0, pitch_rad: float = 0.0, roll_rad: float = 0.0) -> Array:
    """Right-handed turns about x (roll), then y (pitch), then z (yaw)."""
    (cy, sy), (cp, sp), (cr, sr) = ((math.cos(a), math.sin(a)) for a in (yaw_rad, pitch_rad, roll_rad))
    about_z = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    about_y = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    about_x = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    return about_z @ about_y @ about_x


def mount_from_camera(pan_rad: float, tilt_rad: float) -> Array:
    return rotation(-pan_rad, -tilt_rad) @ _BODY_FROM_CAMERA


def direction(pan_rad: ArrayLike, tilt_rad: ArrayLike) -> Array:
    """Unit vectors (..., 3)."""
    level = np.cos(tilt_rad)
    return np.stack([level * np.cos(pan_rad), -level * np.sin(pan_rad), np.sin(tilt_rad)], axis=-1)


def pan_tilt(rays: Array) -> Array:
    """(2, ...): pan and tilt of vectors (..., 3) of any length."""
    x, y, z = np.moveaxis(rays, -1, 0)
    return np.array([np.arctan2(-y, x), np.arctan2(z, np.hypot(x, y))])


def angle_between(a: Array, b: Array) -> float:
    (x, y, z), (u, v, w) = a.tolist(), b.tolist()  # NumPy is thirty times slower on three numbers
    return math.atan2(math.hypot(y * w - z * v, z * u - x * w, x * v - y * u), x * u + y * v + z * w)


def wrapped(angle_rad: float) -> float:
    return math.remainder(angle_rad, math.tau)


@dataclass(frozen=True, slots=True, eq=False)
class Mount:
    """Where a pan-tilt unit is fixed."""

    position_m: Array = field(default_factory=lambda: np.zeros(3))
    world_from_mount: Array = field(default_factory=lambda: np.eye(3))

    def aim(self, world_ray: Array) -> tuple[float, float]:
        """The pan and tilt that look along a ray."""
        pan_rad, tilt_rad = pan_tilt(world_ray @ self.world_from_mount)
        return float(pan_rad), float(tilt_rad)

    def ray(self, pan_rad: float, tilt_rad: float) -> Array:
        return self.world_from_mount @ direction(pan_rad, tilt_rad)
