"""Where rays from several cameras meet."""

from collections.abc import Sequence

import numpy as np

from activevision.arrays import Array
from activevision.geometry.frames import angle_between


def triangulate(origins_m: Sequence[Array], rays: Sequence[Array]) -> tuple[Array, float]:
    """The point nearest to all unit rays, and the largest angle by which a ray misses it.

    Rays that diverge or are parallel miss by a right angle or more.
    """
    across = np.eye(3) - np.einsum("ni,nj->nij", rays, rays)
    normal = across.sum(0)
    if np.linalg.det(normal) < 1e-9:
        return np.mean(origins_m, axis=0), np.pi
    point_m = np.linalg.solve(normal, np.einsum("nij,nj->i", across, origins_m))
    offsets_m = [point_m - origin_m for origin_m in origins_m]
    if min(offset_m @ ray for offset_m, ray in zip(offsets_m, rays, strict=True)) < 1e-3:
        return point_m, np.pi
    return point_m, max(map(angle_between, offsets_m, rays))
