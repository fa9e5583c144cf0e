"""Triangle meshes, their materials, and models made of several."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from activevision.arrays import Array, Image

LARGEST_TEXTURE_PX = 1024


@dataclass(frozen=True, eq=False)
class Material:
    bgr: Image = field(default_factory=lambda: np.full((1, 1, 3), 255, np.uint8))
    gloss: float = 0.15  # 0 is chalk, 1 is polished
    metal: float = 0.0  # the share of the colour that is a reflection of the room

    @cached_property
    def mipmaps(self) -> tuple[int, Array]:
        """The side of the square top level, and every level's BGRA texels end to end."""
        top_px = min(1 << (max(self.bgr.shape[:2]) - 1).bit_length(), LARGEST_TEXTURE_PX)
        shrinking = top_px < max(self.bgr.shape[:2])
        top = cv2.resize(
            self.bgr, (top_px, top_px), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        )
        levels = [cv2.cvtColor(top, cv2.COLOR_BGR2BGRA)]
        while len(levels[-1]) > 1:
            levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return top_px, np.concatenate([level.ravel() for level in levels]).view(np.uint32)


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices_m: Array  # (n, 3)
    faces: Array  # (m, 3)
    normals: Array  # (n, 3), of any length
    uv: Array  # (n, 2); v runs down the texture, which repeats
    material: Material
    tint: Array | None = None  # (n, 3) BGR from 0 to 1, multiplies the texture


def vertex_normals(vertices_m: Array, faces: Array) -> Array:
    a, b, c = vertices_m[faces].transpose(1, 0, 2)
    per_corner = np.repeat(np.cross(b - a, c - a), 3, axis=0)
    sums = np.stack([np.bincount(faces.ravel(), axis, len(vertices_m)) for axis in per_corner.T], axis=1)
    return sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-30)


@dataclass(frozen=True, eq=False)
class Model:
    """One rigid object. At rest it stands on z = 0, centred in x and y."""

    meshes: tuple[Mesh, ...]

    def __add__(self, other: "Model") -> "Model":
        return Model(self.meshes + other.meshes)

    @cached_property
    def vertices_m(self) -> Array:
        return np.concatenate([mesh.vertices_m for mesh in self.meshes])

    @cached_property
    def bounds_m(self) -> Array:
        return np.array([self.vertices_m.min(0), self.vertices_m.max(0)])

    @cached_property
    def plan_m(self) -> Array:
        """The vertices of the convex outline seen from above."""
        return self.vertices_m[
            cv2.convexHull(self.vertices_m[:, :2].astype(np.float32), returnPoints=False).ravel()
        ]

    @property
    def size_m(self) -> Array:
        return self.bounds_m[1] - self.bounds_m[0]

    def shifted(self, offset_m: ArrayLike) -> "Model":
        return Model(tuple(replace(m, vertices_m=m.vertices_m + np.asarray(offset_m)) for m in self.meshes))

    def transformed(self, matrix: Array) -> "Model":
        """Rotate, stretch or mirror about the origin."""
        inverse = np.linalg.inv(matrix) * abs(np.linalg.det(matrix)) ** (1 / 3)
        return Model(
            tuple(
                replace(m, vertices_m=m.vertices_m @ matrix.T, normals=m.normals @ inverse)
                for m in self.meshes
            )
        )

    def at_rest(self) -> "Model":
        x_m, y_m, _ = self.bounds_m.mean(0)
        return self.shifted([-x_m, -y_m, -self.bounds_m[0, 2]])
