"""The rest of the clutter: packaging, crockery, offcuts and cables."""

import math

import numpy as np
from numpy.random import Generator

from activevision.geometry.frames import rotation
from activevision.sim.mesh import Model
from activevision.sim.objects import materials
from activevision.sim.objects.shapes import SOFT, SQUARE, arc, box, lathe, sweep


def carton(rng: Generator) -> Model:
    return box(rng.permutation(rng.uniform([0.08, 0.06, 0.025], [0.26, 0.18, 0.1])), materials.printed(rng))


def can(rng: Generator) -> Model:
    radius_m, height_m = rng.uniform(0.03, 0.06), rng.uniform(0.05, 0.16)
    label = lathe([(0.004, radius_m), (height_m - 0.004, radius_m)], materials.printed(rng))
    return label + lathe([(0, radius_m * 0.99), (height_m, radius_m * 0.99)], materials.steel(rng))


def bottle(rng: Generator) -> Model:
    radius_m, height_m = rng.uniform(0.025, 0.045), rng.uniform(0.1, 0.2)
    neck_m = height_m + rng.uniform(0.02, 0.06)
    body = lathe([(0, radius_m), (height_m, radius_m), (neck_m, 0.012)], materials.printed(rng))
    return body + lathe([(neck_m, 0.015), (neck_m + 0.022, 0.015)], materials.plastic(rng))


def mug(rng: Generator) -> Model:
    u = rng.uniform
    glaze = materials.plastic(rng)
    radius_m, height_m = u(0.036, 0.048), u(0.078, 0.11)
    foot_m, inner_m = radius_m * u(0.75, 1), radius_m - 0.004
    outside = [(0, foot_m * 0.9), (0.008, foot_m), (height_m * 0.5, radius_m), (height_m - 0.003, radius_m)]
    inside = [
        (height_m, radius_m - 0.002),
        (height_m - 0.003, inner_m),
        (height_m * 0.5, inner_m),
        (0.01, foot_m - 0.006),
    ]
    # A lathe's path must not double back, so the hollow is drawn as a second, open solid.
    cup = _open(lathe(outside + inside[:1], materials.printed(rng) if rng.random() < 0.3 else glaze))
    hollow = _open(lathe(inside[::-1], glaze))
    ear = sweep(arc(height_m * u(0.26, 0.34), -1.75, 1.75, 0.0045, 0.007), glaze)
    return (
        cup + hollow + ear.transformed(rotation(roll_rad=math.pi / 2)).shifted([radius_m, 0, height_m * 0.52])
    )


def _open(solid: Model) -> Model:
    """Without the cap on its top."""
    (mesh,) = solid.meshes
    below = mesh.vertices_m[mesh.faces, 2].min(1) < mesh.vertices_m[:, 2].max() - 1e-6
    return Model((type(mesh)(mesh.vertices_m, mesh.faces[below], mesh.normals, mesh.uv, mesh.material),))


def tape(rng: Generator) -> Model:
    stations = arc(rng.uniform(0.025, 0.05), 0, math.tau, rng.uniform(0.004, 0.01), rng.uniform(0.008, 0.024))
    return sweep(stations, materials.plastic(rng), SQUARE)


def offcut(rng: Generator) -> Model:
    return box(rng.uniform([0.1, 0.015, 0.01], [0.45, 0.09, 0.045]), materials.wood(rng))


def paper(rng: Generator) -> Model:
    return box(rng.uniform([0.12, 0.1, 0.001], [0.3, 0.21, 0.02]), materials.printed(rng))


def cable(rng: Generator) -> Model:
    heading = np.cumsum(np.convolve(rng.normal(0.1, 0.7, 44), np.ones(5) / 5, "valid"))
    half_m = np.full(40, rng.uniform(0.002, 0.007))
    path_m = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0) * rng.uniform(0.01, 0.02)
    return sweep(np.column_stack([path_m, half_m, half_m]), materials.plastic(rng), sides=6)


def rag(rng: Generator) -> Model:
    along_m = np.linspace(0, rng.uniform(0.1, 0.25), 8)
    folds_m = rng.uniform([-0.012, 0.03, 0.004], [0.012, 0.07, 0.018], (8, 3))
    return sweep(np.column_stack([along_m, folds_m]), materials.plastic(rng), SOFT)
