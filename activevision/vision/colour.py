"""Colour histograms in normalised colour (Gevers and Smeulders), with a coarse axis of brightness."""

import itertools
from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter

from activevision.arrays import Array, Image

SHAPE = (5, 24, 24)  # brightness, red against green, yellow against blue
SAMPLES = 1500
DARK = 45.0  # added to the brightness, so that the noise of dark pixels is not read as colour
_SMOOTHING = (0, 0.6, 0.6, 0.6)
# The lamps that the object may be under now, relative to the one that it was taught under.
_LIGHTS = np.array(
    [
        np.array([1 - warmth, 1, 1 + warmth]) * gain
        for warmth, gain in itertools.product((-0.05, 0, 0.05), (0.75, 1, 1.3, 1.7))
    ],
    np.float32,
)


def _coordinates(bgr: Array) -> Array:
    """(3, ...), in bins."""
    blue, green, red = np.moveaxis(np.minimum(bgr, 255), -1, 0)
    total = blue + green + red + DARK
    axes = [
        np.log(total / DARK) / 2.9 * 1.6 - 0.6,
        0.4 + (red - green) / total * 0.85,
        0.55 + ((red + green) / 2 - blue) / total * 0.9,
    ]
    return np.array([(axis * side).clip(0, side - 1e-3) for axis, side in zip(axes, SHAPE, strict=True)])


def _bins(bgr: Array) -> Array:
    return np.ravel_multi_index(tuple(_coordinates(bgr).astype(int)), SHAPE)


def histograms(bgr: Image, mask: Array, lights: Array = _LIGHTS) -> Array:
    """(lights, bins): roots of shares, so that a dot product is the Bhattacharyya coefficient."""
    pixels = bgr[mask]
    bins = _bins(pixels[:: max(len(pixels) // SAMPLES, 1)] * lights[:, None])
    counts = np.array([np.bincount(row, minlength=np.prod(SHAPE)) for row in bins], np.float32)
    smooth = gaussian_filter(counts.reshape(-1, *SHAPE), _SMOOTHING, mode="nearest", truncate=2).reshape(
        len(lights), -1
    )
    return np.sqrt(smooth / smooth.sum(1, keepdims=True))


def histogram(bgr: Image, mask: Array) -> Array:
    return histograms(bgr, mask, np.ones((1, 3), np.float32))[0]


@cache
def _bin_table() -> Array:
    levels = np.arange(2, 256, 4, dtype=np.float32)
    return _bins(np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), -1)).ravel().astype(np.int16)


def back_projection(bgr: Image, shares: Array) -> Array:
    """0 to 1: how much commoner each pixel's colour is on the object than in this picture."""
    blue, green, red = np.moveaxis(bgr >> 2, 2, 0).astype(np.int32)
    bins = _bin_table()[blue << 12 | green << 6 | red]
    around = np.bincount(bins.ravel(), minlength=len(shares)) / bins.size
    return (shares / (shares + around + 3e-4)).astype(np.float32)[bins]
