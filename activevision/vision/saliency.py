"""Hue saliency and blobs of a given size (Eklundh and Björkman, section 4)."""

from functools import cache

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.vision.pictures import shrunk

HUES, GREYS = 12, 4
MAP_PX = 160


def _votes(bgr: Image) -> Array:
    """(..., bins): each pixel's vote, shared between hues and, as far as it is colourless, greys."""
    hue, saturation, value = np.moveaxis(
        cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV_FULL)[..., None] / np.float32(256), 2, 0
    )
    colourful = np.clip(saturation * value * 6 - 0.3, 0, 1)
    off_hue = np.abs((hue * HUES - np.arange(HUES, dtype=np.float32) + HUES / 2) % HUES - HUES / 2)
    off_grey = np.abs(value * (GREYS - 1) - np.arange(GREYS, dtype=np.float32))
    return np.dstack([colourful * np.maximum(1 - off_hue, 0), (1 - colourful) * np.maximum(1 - off_grey, 0)])


def hue_histogram(pixels: Array) -> Array:
    """Of BGR pixels (n, 3)."""
    return _votes(pixels[None]).mean((0, 1))


@cache
def _vote_table() -> Array:
    """The votes of every colour, at five bits a channel."""
    levels = np.arange(4, 256, 8, dtype=np.uint8)
    return _votes(np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), -1).reshape(1, -1, 3))[0]


def hue_match(bgr: Image, hues: Array | None, sigma_px: float) -> Array:
    """0 to 1: the correlation of the histogram round each pixel with the target's."""
    blue, green, red = np.moveaxis(bgr >> 3, 2, 0).astype(np.int16)
    local = cv2.GaussianBlur(_vote_table().take(blue << 10 | green << 5 | red, axis=0), (0, 0), sigma_px)
    # Without known hues, whatever differs from the rest of the view stands out.
    wanted = (local.mean((0, 1)) if hues is None else hues).astype(np.float32)
    correlation = (
        local @ wanted / (np.sqrt(np.einsum("ijk,ijk->ij", local, local) * (wanted @ wanted)) + 1e-9)
    )
    return 1 - correlation if hues is None else correlation


def saliency(bgr: Image, hues: Array | None, size_px: float) -> Array:
    """A reduced map, 0 to 1, of blobs about `size_px` wide that have the target's hues."""
    small = shrunk(bgr, MAP_PX)
    sigma = max(size_px * small.shape[1] / bgr.shape[1] / 5, 0.8)
    match = hue_match(small, hues, sigma / 2)
    blobs = cv2.GaussianBlur(match, (0, 0), sigma) - cv2.GaussianBlur(match, (0, 0), 2.5 * sigma)
    return np.tanh(3 * np.maximum(blobs, 0))


def peaks(saliency_map: Array, width_px: int, most: int) -> list[tuple[Array, float]]:
    """The strongest local maxima, as pixels of a picture `width_px` wide, with their heights."""
    rows, columns = np.nonzero(
        (saliency_map == cv2.dilate(saliency_map, np.ones((7, 7)))) & (saliency_map > 0.1)
    )
    heights, scale = saliency_map[rows, columns], width_px / saliency_map.shape[1]
    best = np.argsort(-heights, kind="stable")[:most]
    return [((np.array([columns[i], rows[i]]) + 0.5) * scale - 0.5, float(heights[i])) for i in best]


def contrasts_at(bgr: Image, shares: Array) -> Array:
    """(n, 2): the most that a spot near each place differs from its surroundings, in all and in hue alone.

    The places (n, 2) are shares of the picture's width and height.
    """
    lab = cv2.cvtColor(shrunk(bgr, 320), cv2.COLOR_BGR2Lab)
    differences = cv2.GaussianBlur(lab, (0, 0), 1.2).astype(np.float32) - cv2.medianBlur(lab, 21)
    squares = cv2.transform(differences**2, np.array([[1, 6.25, 6.25], [0, 6.25, 6.25]]))
    size = np.array(lab.shape[1::-1])
    x, y = (np.nan_to_num(shares) * size).astype(int).clip(0, size - 1).T
    return np.sqrt(cv2.dilate(squares, np.ones((9, 9)))[y, x])
