"""The colour of each pixel, from the faces that its four samples hit."""

import math

import numpy as np

from activevision.arrays import Array
from activevision.kernels import kernel
from activevision.sim.render.raster import edge

SHADOW_BIAS_M = 0.004


@kernel
def _blend(a: int, b: int, weight: int) -> int:
    """Mix two texels whose channels lie 20 bits apart; `weight` is out of 256."""
    return ((a * (256 - weight) + b * weight) >> 8) & 0xFF_000FF_000FF


@kernel
def _spread(texel: int) -> int:
    bits = np.int64(texel)
    return (bits & 0xFF) | ((bits & 0xFF00) << 12) | ((bits & 0xFF0000) << 24)  # type: ignore[return-value]


@kernel
def _bilinear(texels: Array, start: int, side: int, u: float, v: float) -> int:
    x, y = math.floor((u * side - 0.5) * 256), math.floor((v * side - 0.5) * 256)
    x0, x1 = (x >> 8) & (side - 1), ((x >> 8) + 1) & (side - 1)
    upper, lower = start + ((y >> 8) & (side - 1)) * side, start + (((y >> 8) + 1) & (side - 1)) * side
    above = _blend(_spread(texels[np.uint64(upper + x0)]), _spread(texels[np.uint64(upper + x1)]), x & 255)
    below = _blend(_spread(texels[np.uint64(lower + x0)]), _spread(texels[np.uint64(lower + x1)]), x & 255)
    return _blend(above, below, y & 255)


@kernel
def _trilinear(texels: Array, start: int, side: int, u: float, v: float, footprint: float) -> int:
    """`footprint` is the width of a pixel in texels of the top level."""
    while footprint >= 2 and side > 1:
        start, side, footprint = start + side * side, side >> 1, footprint / 2
    texel = _bilinear(texels, start, side, u, v)
    if footprint > 1 and side > 1:
        coarser = _bilinear(texels, start + side * side, side >> 1, u, v)
        texel = _blend(texel, coarser, int((footprint - 1) * 256))
    return texel


@kernel
def _lit_share(shadow: Array, x: float, y: float, nearness: float) -> float:
    """Percentage-closer filtering of the lamp's depth map."""
    if not (0 <= x < shadow.shape[1] - 1 and 0 <= y < shadow.shape[0] - 1):
        return 1.0
    i, j = int(y), int(x)
    above = (shadow[i, j] < nearness) * (j + 1 - x) + (shadow[i, j + 1] < nearness) * (x - j)
    below = (shadow[i + 1, j] < nearness) * (j + 1 - x) + (shadow[i + 1, j + 1] < nearness) * (x - j)
    return above * (i + 1 - y) + below * (y - i)


@kernel
def shade(
    points: Array,
    faces: Array,
    attributes: Array,
    turns: Array,
    textures: Array,
    finishes: Array,
    texels: Array,
    shadow: Array,
    lamp_from_camera: Array,
    light: Array,
    focal: float,
    top: int,
    nearness: Array,
    nearest: Array,
    out: Array,
) -> None:
    """Shade a band of samples that starts at row `top` into `out`, the whole picture at half that size.

    `faces` rows are (i, j, k, mesh). `attributes` rows are (normal, uv, tint). For each mesh, `turns` is
    camera_from_model, `textures` (start, side) and `finishes` (gloss, metal). `light` rows are: towards
    the lamp, up (both in the camera frame), direct BGR, ambient BGR. Colours are squared to be linear.
    """
    lx, ly, lz, ux, uy, uz = light[0, 0], light[0, 1], light[0, 2], light[1, 0], light[1, 1], light[1, 2]
    centre_x, centre_y, per_focal = out.shape[1] - 0.5, out.shape[0] - 0.5, 1 / focal
    m = lamp_from_camera
    last = i = j = k = mesh = -1
    a0 = b0 = c0 = a1 = b1 = c1 = a2 = b2 = c2 = 0.0
    for row in range(0, nearest.shape[0], 2):
        for column in range(0, nearest.shape[1], 2):
            # Inside a smooth surface one shading serves all four samples.
            first, near = nearest[row, column], nearness[row, column]
            smooth = first >= 0
            for s in range(1, 4):
                other = nearest[row + (s >> 1), column + (s & 1)]
                if smooth and other != first:
                    close = abs(nearness[row + (s >> 1), column + (s & 1)] - near) < 8 * near * per_focal
                    smooth = other >= 0 and close and faces[other, 3] == faces[first, 3]
            blue = green = red = 0.0
            for s in range(1 if smooth else 4):
                face = nearest[row + (s >> 1), column + (s & 1)]
                if face < 0:
                    continue
                if face != last:
                    last, i, j, k, mesh = face, faces[face, 0], faces[face, 1], faces[face, 2], faces[face, 3]
                    a0, b0, c0 = edge(points, j, k)
                    a1, b1, c1 = edge(points, k, i)
                    a2, b2, c2 = edge(points, i, j)
                centred = 0.5 if smooth and nearest[row + 1, column + 1] == face else 0.0
                x, y = column + (s & 1) + centred, top + row + (s >> 1) + centred
                w0, w1, w2 = a0 * x + b0 * y + c0, a1 * x + b1 * y + c1, a2 * x + b2 * y + c2
                per_sum = 1 / (w0 + w1 + w2)
                w0, w1, w2 = w0 * per_sum, w1 * per_sum, w2 * per_sum

                u = w0 * attributes[i, 3] + w1 * attributes[j, 3] + w2 * attributes[k, 3]
                v = w0 * attributes[i, 4] + w1 * attributes[j, 4] + w2 * attributes[k, 4]
                u0, u1, u2 = attributes[i, 3] - u, attributes[j, 3] - u, attributes[k, 3] - u
                v0, v1, v2 = attributes[i, 4] - v, attributes[j, 4] - v, attributes[k, 4] - v
                along_x = (a0 * u0 + a1 * u1 + a2 * u2) ** 2 + (a0 * v0 + a1 * v1 + a2 * v2) ** 2
                along_y = (b0 * u0 + b1 * u1 + b2 * u2) ** 2 + (b0 * v0 + b1 * v1 + b2 * v2) ** 2
                side = textures[mesh, 1]
                footprint = math.sqrt(along_x + along_y) * abs(per_sum) * side
                texel = _trilinear(texels, textures[mesh, 0], side, u, v, footprint)
                tb = (texel & 255) * (w0 * attributes[i, 5] + w1 * attributes[j, 5] + w2 * attributes[k, 5])
                tg = (texel >> 20 & 255) * (
                    w0 * attributes[i, 6] + w1 * attributes[j, 6] + w2 * attributes[k, 6]
                )
                tr = (texel >> 40) * (w0 * attributes[i, 7] + w1 * attributes[j, 7] + w2 * attributes[k, 7])

                mx = w0 * attributes[i, 0] + w1 * attributes[j, 0] + w2 * attributes[k, 0]
                my = w0 * attributes[i, 1] + w1 * attributes[j, 1] + w2 * attributes[k, 1]
                mz = w0 * attributes[i, 2] + w1 * attributes[j, 2] + w2 * attributes[k, 2]
                nx = turns[mesh, 0, 0] * mx + turns[mesh, 0, 1] * my + turns[mesh, 0, 2] * mz
                ny = turns[mesh, 1, 0] * mx + turns[mesh, 1, 1] * my + turns[mesh, 1, 2] * mz
                nz = turns[mesh, 2, 0] * mx + turns[mesh, 2, 1] * my + turns[mesh, 2, 2] * mz
                dx, dy = (x - centre_x) * per_focal, (y - centre_y) * per_focal
                facing = nx * dx + ny * dy + nz
                unit = (-1 if facing > 0 else 1) / math.sqrt(nx * nx + ny * ny + nz * nz + 1e-20)
                nx, ny, nz, facing = nx * unit, ny * unit, nz * unit, facing * unit

                diffuse, lit = max(nx * lx + ny * ly + nz * lz, 0.0), 0.0
                if diffuse > 0:
                    z = w0 * points[i, 2] + w1 * points[j, 2] + w2 * points[k, 2]
                    px, py, pz = (
                        dx * z + nx * SHADOW_BIAS_M,
                        dy * z + ny * SHADOW_BIAS_M,
                        z + nz * SHADOW_BIAS_M,
                    )
                    depth = m[2, 0] * px + m[2, 1] * py + m[2, 2] * pz + m[2, 3] - SHADOW_BIAS_M
                    per_depth = 1 / depth
                    sx = (m[0, 0] * px + m[0, 1] * py + m[0, 2] * pz + m[0, 3]) / (depth + SHADOW_BIAS_M)
                    sy = (m[1, 0] * px + m[1, 1] * py + m[1, 2] * pz + m[1, 3]) / (depth + SHADOW_BIAS_M)
                    lit = _lit_share(shadow, sx, sy, per_depth)
                direct, ambient = diffuse * lit, 0.7 + 0.3 * (nx * ux + ny * uy + nz * uz)

                gloss, metal, highlight = finishes[mesh, 0], finishes[mesh, 1], 0.0
                if gloss > 0:
                    unit = 1 / math.sqrt(dx * dx + dy * dy + 1)
                    rx, ry = (dx - 2 * facing * nx) * unit, (dy - 2 * facing * ny) * unit
                    rz = (1 - 2 * facing * nz) * unit
                    lobe = max(1 - (1 - rx * lx - ry * ly - rz * lz) * (0.6 + 9 * gloss * gloss), 0.0)
                    highlight = lit * gloss * (lobe * lobe) ** 2 * (0.8 + 1.5 * metal) * 65025
                    if metal > 0:  # a bright ceiling over a dark floor, streaked as by windows
                        height = rx * ux + ry * uy + rz * uz
                        room = 1.3 + 0.9 * height + 0.6 * gloss * math.sin(7 * rx + 5 * height)
                        ambient, direct = (
                            ambient + metal * (max(room, 0.1) - ambient),
                            direct * (1 - 0.7 * metal),
                        )
                blue += tb * tb * (direct * light[2, 0] + ambient * light[3, 0]) + highlight * light[2, 0]
                green += tg * tg * (direct * light[2, 1] + ambient * light[3, 1]) + highlight * light[2, 1]
                red += tr * tr * (direct * light[2, 2] + ambient * light[3, 2]) + highlight * light[2, 2]
            share = 1.0 if smooth else 0.25
            out_row, out_column = (top + row) >> 1, column >> 1
            out[out_row, out_column, 0] = min(math.sqrt(blue * share), 255.0)
            out[out_row, out_column, 1] = min(math.sqrt(green * share), 255.0)
            out[out_row, out_column, 2] = min(math.sqrt(red * share), 255.0)
