"""A lens placed in the world."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from activevision.arrays import Array
from activevision.geometry.frames import Mount, mount_from_camera
from activevision.geometry.lens import Lens


@dataclass(frozen=True, slots=True, eq=False)
class View:
    lens: Lens
    position_m: Array
    world_from_camera: Array

    @classmethod
    def of(cls, lens: Lens, mount: Mount, pan_rad: float, tilt_rad: float) -> Self:
        return cls(lens, mount.position_m, mount.world_from_mount @ mount_from_camera(pan_rad, tilt_rad))

    @classmethod
    def looking_at(cls, lens: Lens, position_m: Array, point_m: Array) -> Self:
        mount = Mount(position_m)
        return cls.of(lens, mount, *mount.aim(point_m - position_m))

    def rays(self, pixels: ArrayLike) -> Array:
        """World unit vectors (..., 3) through pixels (..., 2)."""
        return self.lens.rays(pixels) @ self.world_from_camera.T

    def project(self, points_m: ArrayLike) -> Array:
        return self.lens.project((np.asarray(points_m) - self.position_m) @ self.world_from_camera)

    def sees(self, points_m: ArrayLike) -> Array:
        return (np.abs(self.project(points_m) - self.lens.centre_px) <= self.lens.centre_px + 0.5).all(-1)
