"""Oriented edge energy, on which every stage of the cascade builds."""

import math

import numpy as np

from activevision.arrays import Array
from activevision.kernels import kernel

BAND_PX = 3072


@kernel
def gradient_cells(planes: Array, out: Array) -> None:
    """Sum the strongest colour gradient of uint8 `planes` (3, h, w) over 2 x 2 pixels.

    `out` is float32 (n + 1, h / 2, w / 2): n orientations spread over 180 degrees, then the magnitude.
    A gradient votes by the cosine of twice its angle, which needs no arctangent.
    """
    bins, height, width = out.shape[0] - 1, planes.shape[1], planes.shape[2]
    pixels, cells = planes.reshape(3, height * width), out.reshape(bins + 1, out.shape[1] * out.shape[2])
    floor = np.float32(math.cos(2.4 * math.pi / bins))
    gain, zero = np.float32(1 / (1 - floor)), np.float32(0)
    # Bands of rows are treated as one long row, which keeps the vector units busy on small crops.
    rows = max(BAND_PX // width // 2 * 2, 2)
    a, b, m = (
        np.zeros(rows * width, np.float32),
        np.zeros(rows * width, np.float32),
        np.zeros(rows * width, np.float32),
    )
    votes = np.empty(rows * width, np.float32)
    for top in range(0, 2 * out.shape[1], rows):
        bottom = min(top + rows, 2 * out.shape[1])
        first, last = max(top, 1), min(bottom, height - 1)
        if top == 0:
            _strongest(pixels, 1, width - 2, 0, width, a[1:], b[1:], m[1:])
        at = (first - top) * width + 1
        _strongest(
            pixels, first * width + 1, (last - first) * width - 2, width, width, a[at:], b[at:], m[at:]
        )
        if bottom == height:
            at = (last - top) * width + 1
            _strongest(pixels, last * width + 1, width - 2, width, 0, a[at:], b[at:], m[at:])
        for y in range(bottom - top):
            for at in (y * width, y * width + width - 1):
                a[at] = b[at] = m[at] = 0
        for k in range(bins + 1):
            cos, sin = (
                np.float32(math.cos(2 * math.pi * k / bins)),
                np.float32(math.sin(2 * math.pi * k / bins)),
            )
            if k < bins:
                for i in range((bottom - top) * width):
                    votes[i] = gain * max(a[i] * cos + b[i] * sin - m[i] * floor, zero)
            source = votes if k < bins else m
            for y in range(0, bottom - top, 2):
                upper, lower, row = (
                    source[y * width :],
                    source[(y + 1) * width :],
                    cells[k, (top + y) // 2 * out.shape[2] :],
                )
                for x in range(out.shape[2]):
                    row[x] = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]


@kernel
def _strongest(
    pixels: Array, start: int, count: int, up: int, down: int, a: Array, b: Array, m: Array
) -> None:
    """For a run of pixels: the magnitude m, and m times the cosine and the sine of twice the angle."""
    for i in range(count):
        best_x = best_y = np.float32(0)
        best = np.float32(-1)
        for colour in range(3):
            at = start + i
            gx = np.float32(
                np.int32(pixels[colour, np.uint64(at + 1)]) - np.int32(pixels[colour, np.uint64(at - 1)])
            )
            gy = np.float32(
                np.int32(pixels[colour, np.uint64(at + down)]) - np.int32(pixels[colour, np.uint64(at - up)])
            )
            energy = gx * gx + gy * gy
            best_x, best_y, best = (
                (gx if energy > best else best_x),
                (gy if energy > best else best_y),
                max(energy, best),
            )
        magnitude = np.sqrt(best + np.float32(1e-6))
        inverse = np.float32(1) / magnitude
        a[i], b[i], m[i] = (
            (best_x * best_x - best_y * best_y) * inverse,
            (best_x + best_x) * best_y * inverse,
            magnitude,
        )
