"""The few solids that every built-in object is made of."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from activevision.arrays import Array
from activevision.geometry.frames import rotation
from activevision.sim.mesh import Material, Mesh, Model, vertex_normals

SIDES = 16
ROUND, SOFT, SQUARE = 2.0, 3.5, 9.0  # exponents of the superellipse that a sweep carries


def sweep(stations: ArrayLike, material: Material, squareness: float = ROUND, sides: int = SIDES) -> Model:
    """A closed solid along a path in the xy-plane. Each station is (x, y, half width, half height[, z])."""
    rows = np.asarray(stations, float)
    rows = np.pad(rows, ((0, 0), (0, 5 - rows.shape[1])))
    tangents = np.gradient(rows[:, :2], axis=0)
    across = tangents[:, ::-1] * [-1, 1] / (np.linalg.norm(tangents, axis=1, keepdims=True) + 1e-12)
    travelled = np.r_[0, np.linalg.norm(np.diff(rows[:, :4], axis=0), axis=1).cumsum()]
    # Each end ring stands three times: for the side, for the cap's rim and, shrunk, for its centre.
    order = np.r_[0, 0, : len(rows), -1, -1]
    rows, across, travelled = rows[order], across[order], travelled[order]
    rows[[0, -1], 2:4] = 0
    turn = np.linspace(0, math.tau, sides + 1) - math.pi / 2
    radius = (np.abs(np.cos(turn)) ** squareness + np.abs(np.sin(turn)) ** squareness) ** (-1 / squareness)
    vertices_m = np.empty((len(rows), sides + 1, 3))
    vertices_m[..., :2] = (
        rows[:, None, :2] + (rows[:, 2:3] * radius * np.cos(turn))[..., None] * across[:, None]
    )
    vertices_m[..., 2] = rows[:, 4:5] + rows[:, 3:4] * radius * np.sin(turn)
    uv = np.dstack(
        np.broadcast_arrays(np.linspace(0, 1, sides + 1), 0.99 - 0.98 * travelled[:, None] / travelled[-1])
    )
    corner = (np.arange(len(rows) - 1)[:, None] * (sides + 1) + np.arange(sides)).reshape(-1, 1)
    faces = (corner + np.array([0, 1, sides + 2, 0, sides + 2, sides + 1])).reshape(-1, 3)
    flat_m = vertices_m.reshape(-1, 3)
    return Model((Mesh(flat_m, faces, vertex_normals(flat_m, faces), uv.reshape(-1, 2), material),))


def bar(
    profile: Sequence[tuple[float, float]],
    material: Material,
    flatness: float = 1.0,
    squareness: float = ROUND,
) -> Model:
    """A straight solid along x, from (x, half width) pairs. `flatness` is height over width."""
    return sweep([(x, 0, half, half * flatness) for x, half in profile], material, squareness)


def blade(profile: Sequence[tuple[float, float]], material: Material, half_height_m: float = 0.0015) -> Model:
    """A flat sheet along x, from (x, half width) pairs."""
    return sweep([(x, 0, half, half_height_m) for x, half in profile], material, SQUARE)


def lathe(profile: Sequence[tuple[float, float]], material: Material) -> Model:
    """An upright solid of revolution, from (z, radius) pairs."""
    stations = [(z, 0, radius, radius) for z, radius in profile]
    return sweep(stations, material, sides=24).transformed(rotation(pitch_rad=-math.pi / 2))


def arc(
    radius_m: float, start_rad: float, end_rad: float, half_width_m: ArrayLike, half_height_m: float
) -> Array:
    """Stations round the origin, for `sweep`. Several widths are spread along the arc."""
    turn, widths_m = np.linspace(start_rad, end_rad, 14), np.atleast_1d(half_width_m)
    width_m = np.interp(np.linspace(0, 1, 14), np.linspace(0, 1, len(widths_m)), widths_m)
    return np.column_stack(
        [radius_m * np.cos(turn), radius_m * np.sin(turn), width_m, np.full(14, half_height_m)]
    )


def box(size_m: ArrayLike, material: Material, tile_m: float | None = None) -> Model:
    """Stands on z = 0. The texture fills each side, or repeats every `tile_m`."""
    size = np.asarray(size_m, float)
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
    corners, normals, uv = np.zeros((6, 4, 3)), np.zeros((6, 4, 3)), np.zeros((6, 4, 2))
    for side, (axis, plane) in enumerate([(0, [1, 2]), (1, [0, 2]), (2, [0, 1])] * 2):
        far = side >= 3
        corners[side][:, plane], corners[side][:, axis], normals[side, :, axis] = square, far, 2 * far - 1
        mirrored = far == (axis == 1)
        uv[side] = np.abs(square - [mirrored, 1]) * (size[plane] / tile_m if tile_m else 1)
    faces = (np.arange(6)[:, None] * 4 + np.array([0, 1, 2, 0, 2, 3])).reshape(-1, 3)
    vertices_m = (corners.reshape(-1, 3) - [0.5, 0.5, 0]) * size
    return Model((Mesh(vertices_m, faces, normals.reshape(-1, 3), uv.reshape(-1, 2), material),))


def turned(model: Model, yaw_rad: float, x_m: float = 0.0, y_m: float = 0.0) -> Model:
    return model.transformed(rotation(yaw_rad)).shifted([x_m, y_m, 0])


def mirrored(model: Model) -> Model:
    return model.transformed(np.diag([1.0, -1, 1]))
