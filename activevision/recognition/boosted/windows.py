"""Windows, and the crops cut from them.

A window is a row (x, y, length, angle): a centre and a length in pixels, and the direction of the
object's axis, clockwise from +x. In its crop the object always points right.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from activevision.arrays import Array, Image

CROP_WIDTH, CROP_HEIGHT, CROP_LENGTH = 64, 48, 48
LEVELS_PER_OCTAVE = 3
_BEARINGS = np.linspace(0, math.tau, 24, endpoint=False)
OUTLINE_NORMALS = np.column_stack([np.cos(_BEARINGS), np.sin(_BEARINGS)])


class CropShape(NamedTuple):
    width_px: int
    height_px: int
    length_px: int  # of the object in it


CROP = CropShape(CROP_WIDTH, CROP_HEIGHT, CROP_LENGTH)


class Pyramid:
    """A picture at every third of an octave."""

    def __init__(self, bgr: Image) -> None:
        self.levels = [bgr]
        size = np.array(bgr.shape[1::-1])
        while (smaller := np.rint(size / self.shrink(len(self.levels))).astype(int)).min() >= 8:
            source = self.levels[max(len(self.levels) - LEVELS_PER_OCTAVE, 0)]
            self.levels.append(cv2.resize(source, smaller.tolist(), interpolation=cv2.INTER_LINEAR))
        self.scales = np.array([level.shape[1::-1] for level in self.levels]) / size

    @staticmethod
    def shrink(level: int) -> float:
        return 2 ** (level / LEVELS_PER_OCTAVE)

    def crops(self, windows: Array, shape: CropShape = CROP) -> Array:
        """(n, height, width, 3), each from the smallest level that is not enlarged for it."""
        x, y, length, angle = windows.T
        step = length / shape.length_px
        levels = np.clip(np.log2(step) * LEVELS_PER_OCTAVE, 0, len(self.levels) - 1).astype(int)
        cos, sin = step * np.cos(angle), step * np.sin(angle)
        u, v = (shape.width_px - 1) / 2, (shape.height_px - 1) / 2
        rows = [[cos, -sin, x + 0.5 - cos * u + sin * v], [sin, cos, y + 0.5 - sin * u - cos * v]]
        level_from_crop = np.moveaxis(np.array(rows), -1, 0) * self.scales[levels, :, None] - [0, 0, 0.5]
        crops = np.empty((len(windows), shape.height_px, shape.width_px, 3), np.uint8)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        for crop, level, matrix in zip(crops, levels, level_from_crop, strict=True):
            cv2.warpAffine(self.levels[level], matrix, shape[:2], crop, flags, cv2.BORDER_REPLICATE)
        return crops


def moved(windows: Array, offsets: Array) -> Array:
    """Apply offsets (along, across, log of scale, turn); the first two are in lengths."""
    x, y, length, angle = np.moveaxis(windows, -1, 0)
    along, across, growth, turn = np.moveaxis(offsets, -1, 0)
    cos, sin = length * np.cos(angle), length * np.sin(angle)
    centre = [x + cos * along - sin * across, y + sin * along + cos * across]
    return np.stack([*centre, length * np.exp(growth), angle + turn], axis=-1)


def offsets_between(windows: Array, goals: Array) -> Array:
    """The inverse of `moved`. Broadcasts."""
    dx, dy, _, turn = np.moveaxis(goals - windows, -1, 0)
    cos, sin = np.cos(windows[..., 3]) / windows[..., 2], np.sin(windows[..., 3]) / windows[..., 2]
    growth = np.log(goals[..., 2] / windows[..., 2])
    return np.stack(
        [cos * dx + sin * dy, cos * dy - sin * dx, growth, (turn + np.pi) % math.tau - np.pi], axis=-1
    )


def fronts(windows: Array) -> Array:
    """Enlarged windows across the front end, where a tool differs most from its look-alikes."""
    return moved(windows, np.array([0.33, 0, math.log(0.55), -math.pi / 2]))


def outline(window: Array, reaches: Array) -> Array:
    """The convex polygon that reaches so many lengths along each of OUTLINE_NORMALS, in pixels."""
    lines = np.stack([OUTLINE_NORMALS, np.roll(OUTLINE_NORMALS, 1, axis=0)], axis=1)
    corners = np.linalg.solve(lines, np.column_stack([reaches, np.roll(reaches, 1)])[..., None])[..., 0]
    return cv2.convexHull(moved(window, np.pad(corners, ((0, 0), (0, 2))))[:, :2].astype(np.float32)).reshape(
        -1, 2
    )
