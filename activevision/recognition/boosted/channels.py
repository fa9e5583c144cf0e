"""The cheap channels that all 18 poses share.

Nine orientations lie 20 degrees apart, as the poses do. Turning a window by one pose therefore moves
each feature to a turned place in the next orientation, and one forest serves every pose.
"""

import math

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.recognition.boosted.gradients import gradient_cells

POSES, ORIENTATIONS = 18, 9
POSE_RAD = math.tau / POSES
CHANNELS = ORIENTATIONS + 4  # and magnitude, local contrast of brightness and of colour, saturation
WINDOW_PX, STRIDE_PX = 32, 4  # the object's length in a level, and the step between windows
_MARGIN = 12  # in cells of 2 pixels

_SITES = [(u, v) for v in range(-7, 8) for u in range(-10, 11) if math.hypot(u, v) <= 10.5]
_CHANNEL, _U, _V = np.array([(channel, *site) for channel in range(CHANNELS) for site in _SITES]).T
SCAN_FEATURES = len(_CHANNEL)


def _steered() -> tuple[Array, Array, Array]:
    """Channel, x and y of every feature, each (poses, features)."""
    pose = np.arange(POSES)[:, None]
    cos, sin = np.cos(pose * POSE_RAD), np.sin(pose * POSE_RAD)
    x, y = (
        np.rint(cells + 1e-6).astype(int) + _MARGIN for cells in (cos * _U - sin * _V, sin * _U + cos * _V)
    )
    return np.where(_CHANNEL < ORIENTATIONS, (_CHANNEL + pose) % ORIENTATIONS, _CHANNEL), x, y


_STEERED = _steered()


class Channels:
    """One pyramid level, laid out so that neighbouring windows read neighbouring bytes.

    Window number `row * pitch + column` finds a feature at `values[number + place]`.
    """

    def __init__(self, bgr: Image) -> None:
        cells = _cells(bgr)
        self.rows, self.columns = (cells.shape[1] + 1) // 2, (cells.shape[2] + 1) // 2
        self.pitch, self.height = self.columns + _MARGIN, self.rows + _MARGIN + 1
        # Even and odd cells lie in separate planes, because windows step two cells at a time.
        planes = np.zeros((2, 2, CHANNELS, self.height, self.pitch), np.uint8)
        start = _MARGIN // 2
        for y, x in np.ndindex(2, 2):
            phase = cells[:, y::2, x::2]
            planes[y, x, :, start : start + phase.shape[1], start : start + phase.shape[2]] = phase
        self.values = planes.ravel()


def feature_places(height: int, pitch: int) -> Array:
    """(poses, features), for `Channels` of this layout."""
    channel, x, y = _STEERED
    return ((((y & 1) * 2 + (x & 1)) * CHANNELS + channel) * height + (y >> 1)) * pitch + (x >> 1)


def _cells(bgr: Image) -> Array:
    """uint8 (channels, h / 2, w / 2)."""
    height, width = bgr.shape[0] // 2, bgr.shape[1] // 2
    energy = np.empty((ORIENTATIONS + 1, height, width), np.float32)
    gradient_cells(np.array(cv2.split(bgr)), energy)
    gain = 64 / (cv2.blur(energy[-1], (9, 9)) + 20)
    cells = np.empty((CHANNELS, height, width), np.uint8)
    for plane, cell in zip(energy, cells, strict=False):
        cv2.GaussianBlur(cv2.multiply(plane, gain, dtype=cv2.CV_8U), (3, 3), 0, cell)
    half = cv2.resize(bgr[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(half, cv2.COLOR_BGR2YCrCb)
    (luma, red, blue), (mean_luma, mean_red, mean_blue) = (
        cv2.split(colours),
        cv2.split(cv2.blur(colours, (9, 9))),
    )
    cv2.addWeighted(luma, 1.5, mean_luma, -1.5, 128, cells[-3])
    cv2.addWeighted(cv2.absdiff(red, mean_red), 4, cv2.absdiff(blue, mean_blue), 4, 0, cells[-2])
    cv2.addWeighted(cv2.absdiff(red, 128.0), 2, cv2.absdiff(blue, 128.0), 2, 0, cells[-1])
    return cells
