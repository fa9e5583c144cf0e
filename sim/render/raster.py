"""Which triangle is nearest at each sample.

Triangles are tested in homogeneous coordinates (x w, y w, w), so those that cross the camera's plane
need no clipping.
"""

import math

from activevision.arrays import Array
from activevision.kernels import kernel

NEAR_M = 1e-3


@kernel
def transform(vertices_m: Array, spans: Array, matrices: Array, drawn: Array, out: Array) -> None:
    """Write (x w, y w, w, x, y) for the vertices of each drawn mesh. `matrices` is (meshes, 3, 4)."""
    for mesh in drawn:
        m = matrices[mesh]
        for i in range(spans[mesh, 0], spans[mesh, 1]):
            x, y, z = vertices_m[i, 0], vertices_m[i, 1], vertices_m[i, 2]
            for row in range(3):
                out[i, row] = m[row, 0] * x + m[row, 1] * y + m[row, 2] * z + m[row, 3]
            inverse = 1 / max(out[i, 2], NEAR_M)
            out[i, 3], out[i, 4] = out[i, 0] * inverse, out[i, 1] * inverse


@kernel
def edge(points: Array, j: int, k: int) -> tuple[float, float, float]:
    """(a, b, c) such that a x + b y + c is proportional to the weight of the vertex opposite j and k."""
    return (
        points[j, 1] * points[k, 2] - points[j, 2] * points[k, 1],
        points[j, 2] * points[k, 0] - points[j, 0] * points[k, 2],
        points[j, 0] * points[k, 1] - points[j, 1] * points[k, 0],
    )


@kernel
def _narrow(slope: float, level: float, left: float, right: float) -> tuple[float, float]:
    """The part of a row's span where slope x + level >= 0."""
    if slope > 0:
        return max(left, -level / slope), right
    if slope < 0:
        return left, min(right, -level / slope)
    return (left, right) if level >= 0 else (1.0, 0.0)


@kernel
def rasterise(
    points: Array, faces: Array, spans: Array, drawn: Array, top: int, nearness: Array, nearest: Array
) -> None:
    """Fill a band of rows, the first of which is `top`, with 1 / depth and the nearest face (or -1)."""
    last_x, last_y = nearness.shape[1] - 1.0, top + nearness.shape[0] - 1.0
    nearness[:] = 0
    nearest[:] = -1
    for mesh in drawn:
        for face in range(spans[mesh, 2], spans[mesh, 3]):
            i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
            x0, x1, y0, y1 = 0.0, last_x, float(top), last_y
            if min(points[i, 2], points[j, 2], points[k, 2]) > NEAR_M:
                y0 = math.ceil(max(y0, min(points[i, 4], points[j, 4], points[k, 4])))
                y1 = min(y1, max(points[i, 4], points[j, 4], points[k, 4]))
                if y0 > y1:
                    continue
                x0 = math.ceil(max(x0, min(points[i, 3], points[j, 3], points[k, 3])))
                x1 = min(x1, max(points[i, 3], points[j, 3], points[k, 3]))
                if x0 > x1:
                    continue
            elif max(points[i, 2], points[j, 2], points[k, 2]) <= NEAR_M:
                continue
            a0, b0, c0 = edge(points, j, k)
            a1, b1, c1 = edge(points, k, i)
            a2, b2, c2 = edge(points, i, j)
            volume = a0 * points[i, 0] + b0 * points[i, 1] + c0 * points[i, 2]
            if volume == 0:
                continue
            s = 1 / volume
            a0, b0, c0, a1, b1, c1 = a0 * s, b0 * s, c0 * s, a1 * s, b1 * s, c1 * s
            a2, b2, c2 = a2 * s, b2 * s, c2 * s
            for y in range(int(y0), int(y1) + 1):
                e0, e1, e2 = b0 * y + c0, b1 * y + c1, b2 * y + c2
                if x1 - x0 < 6:  # testing a few samples is cheaper than three divisions
                    for x in range(int(x0), int(x1) + 1):
                        w0, w1, w2 = a0 * x + e0, a1 * x + e1, a2 * x + e2
                        if min(w0, w1, w2) >= 0 and w0 + w1 + w2 > nearness[y - top, x]:
                            nearness[y - top, x], nearest[y - top, x] = w0 + w1 + w2, face
                    continue
                left, right = _narrow(a0, e0, x0, x1)
                left, right = _narrow(a1, e1, left, right)
                left, right = _narrow(a2, e2, left, right)
                if left > right:
                    continue
                start, stop = math.ceil(left - 1e-6), int(right + 1e-6) + 1
                near_row, face_row = nearness[y - top, start:stop], nearest[y - top, start:stop]
                slope = a0 + a1 + a2
                level = slope * start + e0 + e1 + e2
                for x in range(stop - start):
                    w = level + slope * x
                    if w > near_row[x]:
                        near_row[x], face_row[x] = w, face
