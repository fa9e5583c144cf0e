"""Oriented edge energy, on which every stage of the cascade builds."""

import math

import numpy as np

from activevision.arrays import Array
from activevision.kernels import kernel


@kernel
def gradient_cells(planes: Array, out: Array) -> None:
    """Sum the strongest colour gradient of uint8 `planes` (3, h, w) over 2 x 2 pixels.

    `out` is float32 (n + 1, h / 2, w / 2): n orientations spread over 180 degrees, then the magnitude.
    A gradient votes by the cosine of twice its angle, which needs no arctangent.
    """
    bins, height, width = out.shape[0] - 1, planes.shape[1], planes.shape[2]
    work = np.zeros((7, width), np.float32)
    floor = np.float32(math.cos(2.4 * math.pi / bins))
    gain, zero = np.float32(1 / (1 - floor)), np.float32(0)
    for row in range(out.shape[1]):
        for half in range(2):
            y = 2 * row + half
            a, b, m = work[3 * half, 1:], work[3 * half + 1, 1:], work[3 * half + 2, 1:]
            for colour in range(3):
                above, below = planes[colour, max(y - 1, 0), 1:], planes[colour, min(y + 1, height - 1), 1:]
                left, right = planes[colour, y], planes[colour, y, 2:]
                for x in range(width - 2):
                    gx, gy = (
                        np.float32(right[x]) - np.float32(left[x]),
                        np.float32(below[x]) - np.float32(above[x]),
                    )
                    energy = gx * gx + gy * gy
                    stronger = (energy > m[x]) | (colour == 0)
                    a[x], b[x], m[x] = (
                        (gx if stronger else a[x]),
                        (gy if stronger else b[x]),
                        (energy if stronger else m[x]),
                    )
            for x in range(width - 2):
                gx, gy, magnitude = a[x], b[x], np.sqrt(m[x] + np.float32(1e-6))
                a[x], b[x], m[x] = (gx * gx - gy * gy) / magnitude, (gx + gx) * gy / magnitude, magnitude
        votes = work[6]
        for k in range(bins + 1):
            if k < bins:
                cos, sin = (
                    np.float32(math.cos(2 * math.pi * k / bins)),
                    np.float32(math.sin(2 * math.pi * k / bins)),
                )
                for x in range(width):
                    upper = max(work[0, x] * cos + work[1, x] * sin - work[2, x] * floor, zero)
                    votes[x] = gain * (
                        upper + max(work[3, x] * cos + work[4, x] * sin - work[5, x] * floor, zero)
                    )
            else:
                for x in range(width):
                    votes[x] = work[2, x] + work[5, x]
            for x in range(out.shape[2]):
                out[k, row, x] = votes[2 * x] + votes[2 * x + 1]
