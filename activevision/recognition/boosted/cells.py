"""A crop as a grid of cells: oriented gradients, and colours relative to the crop's own.

Hammers come in every colour, so the colour channels say only how far a cell is from the surroundings,
from the middle of the object and from its front end.
"""

import math
from dataclasses import dataclass

import numpy as np

from activevision.arrays import Array
from activevision.kernels import kernel
from activevision.recognition.boosted.gradients import gradient_cells
from activevision.recognition.boosted.windows import CROP_HEIGHT, CROP_WIDTH

ORIENTATIONS = 6
ROWS, COLUMNS = CROP_HEIGHT // 4, CROP_WIDTH // 4
_CHANNELS, _FINE_CHANNELS = ORIENTATIONS + 7, ORIENTATIONS + 5
CELL_FEATURES = (ROWS - 2) * (COLUMNS - 2) * _FINE_CHANNELS + ROWS * COLUMNS // 4 * _CHANNELS
_RIM = np.array(
    [(y, x) for y in (1, 22) for x in range(1, 32, 3)] + [(y, x) for y in (5, 18) for x in (0, 9, 31)]
)


@dataclass(frozen=True, eq=False)
class Described:
    features: Array  # uint8 (n, CELL_FEATURES)
    planes: Array  # float32 (n, 2, height, width): intensity and edges, for patches
    hog: Array  # float32 (n, ROWS, COLUMNS, ORIENTATIONS)


def describe(crops: Array) -> Described:
    count = len(crops)
    described = Described(
        np.empty((count, CELL_FEATURES), np.uint8),
        np.zeros((count, 2, CROP_HEIGHT, CROP_WIDTH), np.float32),
        np.empty((count, ROWS, COLUMNS, ORIENTATIONS), np.float32),
    )
    _describe(
        np.ascontiguousarray(crops.transpose(0, 3, 1, 2)), described.features, described.planes, described.hog
    )
    return described


@kernel
def _describe(crops: Array, features: Array, planes: Array, hog: Array) -> None:
    maps = np.empty((_CHANNELS, 2 * ROWS, 2 * COLUMNS), np.float32)
    cells = np.empty((_CHANNELS, ROWS, COLUMNS), np.float32)
    for n in range(len(crops)):
        gradient_cells(crops[n], maps[: ORIENTATIONS + 1])
        _colour_maps(crops[n], maps[ORIENTATIONS + 1 :])
        for c in range(_CHANNELS):
            for y in range(ROWS):
                for x in range(COLUMNS):
                    upper = maps[c, 2 * y, 2 * x] + maps[c, 2 * y, 2 * x + 1]
                    cells[c, y, x] = (upper + maps[c, 2 * y + 1, 2 * x] + maps[c, 2 * y + 1, 2 * x + 1]) / 4
        _normalise(cells, hog[n])
        _intensity_and_edges(crops[n], planes[n])
        at = 0
        for c in range(_CHANNELS):
            for y in range(0, ROWS, 2):
                for x in range(0, COLUMNS, 2):
                    total = cells[c, y, x] + cells[c, y, x + 1] + cells[c, y + 1, x] + cells[c, y + 1, x + 1]
                    features[n, at] = min(total * 64, 255)
                    at += 1
        for c in range(_FINE_CHANNELS):
            for y in range(1, ROWS - 1):
                for x in range(1, COLUMNS - 1):
                    features[n, at] = min(cells[c, y, x] * 255, 255)
                    at += 1


@kernel
def _normalise(cells: Array, hog: Array) -> None:
    """Divide gradients by the energy around them, half from the neighbours and half from the whole crop."""
    magnitude = cells[ORIENTATIONS].copy()
    overall = 0.0
    for y in range(ROWS):
        for x in range(COLUMNS):
            overall += magnitude[y, x] / (ROWS * COLUMNS)
    for y in range(ROWS):
        for x in range(COLUMNS):
            around = 0.0
            for i in range(y - 1, y + 2):
                for j in range(x - 1, x + 2):
                    around += magnitude[min(max(i, 0), ROWS - 1), min(max(j, 0), COLUMNS - 1)] / 9
            gain = 0.5 / (around + 0.5 * overall + 10)
            for c in range(ORIENTATIONS + 1):
                cells[c, y, x] = math.sqrt(cells[c, y, x] * gain)
            for c in range(ORIENTATIONS):
                hog[y, x, c] = cells[c, y, x]


@kernel
def _colour_maps(crop: Array, maps: Array) -> None:
    """Six maps at half size, 0 to 1: distance from the rim in colour and in tint alone (which ignores
    shadows), from the middle, from the front; then brightness and saturation."""
    height, width = maps.shape[1], maps.shape[2]
    size = height * width
    colour, flat = np.empty((5, size), np.float32), maps.reshape(6, size)
    for y in range(height):
        for x in range(width):
            for c in range(3):
                upper = np.float32(crop[c, 2 * y, 2 * x]) + np.float32(crop[c, 2 * y, 2 * x + 1])
                colour[c, y * width + x] = (
                    upper + np.float32(crop[c, 2 * y + 1, 2 * x]) + np.float32(crop[c, 2 * y + 1, 2 * x + 1])
                )
    brightness = np.float32(0)
    for i in range(size):
        luma = (colour[0, i] + colour[1, i] + colour[2, i]) * np.float32(1 / 12)
        red, blue = (
            (colour[2, i] - colour[1, i]) * np.float32(0.4),
            (colour[0, i] - colour[1, i]) * np.float32(0.4),
        )
        tint = np.float32(100) / (luma + np.float32(20))
        colour[0, i], colour[1, i], colour[2, i], colour[3, i], colour[4, i] = (
            luma,
            red,
            blue,
            red * tint,
            blue * tint,
        )
        brightness += luma
        flat[0, i] = flat[1, i] = 1e9
    for site in range(len(_RIM)):
        at = _RIM[site, 0] * width + _RIM[site, 1]
        c0, c1, c2, c3, c4 = colour[0, at], colour[1, at], colour[2, at], colour[3, at], colour[4, at]
        for i in range(size):
            d0, d1, d2, d3, d4 = (
                colour[0, i] - c0,
                colour[1, i] - c1,
                colour[2, i] - c2,
                colour[3, i] - c3,
                colour[4, i] - c4,
            )
            flat[0, i], flat[1, i] = (
                min(flat[0, i], d0 * d0 + d1 * d1 + d2 * d2),
                min(flat[1, i], d3 * d3 + d4 * d4),
            )
    for channel, column in ((2, 15), (3, 25)):
        at = 11 * width + column
        for i in range(size):
            flat[channel, i] = 0
        for c in range(3):
            mean = (
                colour[c, at] + colour[c, at + 1] + colour[c, at + width] + colour[c, at + width + 1]
            ) * np.float32(0.25)
            for i in range(size):
                flat[channel, i] += (colour[c, i] - mean) * (colour[c, i] - mean)
    for i in range(size):
        flat[4, i] = colour[0, i] / (colour[0, i] + brightness / np.float32(size) + np.float32(1))
        flat[5, i] = colour[3, i] * colour[3, i] + colour[4, i] * colour[4, i]
    for channel in (0, 1, 2, 3, 5):
        total = np.float32(0)
        for i in range(size):
            flat[channel, i] = np.sqrt(flat[channel, i])
            total += flat[channel, i]
        knee = np.float32(50 if channel == 5 else total / size + 6)
        for i in range(size):
            flat[channel, i] /= flat[channel, i] + knee


@kernel
def _intensity_and_edges(crop: Array, planes: Array) -> None:
    grey = planes[0]
    for y in range(CROP_HEIGHT):
        for x in range(CROP_WIDTH):
            grey[y, x] = (
                np.float32(crop[0, y, x]) + np.float32(crop[1, y, x]) + np.float32(crop[2, y, x])
            ) * np.float32(1 / 3)
    for y in range(CROP_HEIGHT - 2):
        for x in range(CROP_WIDTH - 2):
            gx, gy = grey[y + 1, x + 2] - grey[y + 1, x], grey[y + 2, x + 1] - grey[y, x + 1]
            planes[1, y + 1, x + 1] = np.sqrt(gx * gx + gy * gy)
