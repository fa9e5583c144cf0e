"""Whether a picture shows anything: it may be dark, overexposed, blank, blurred or a repeat of an old one."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.vision.pictures import reduced_grey

Fault = Literal["dark", "overexposed", "blank", "blurred", "frozen"]

WIDTH_PX, BLOCK_PX = 640, 32
CAPTION_SHARE = 0.1  # of the height, at the top and the bottom, where cameras print a sharp clock
DARKEST, BRIGHTEST, LEAST_SIGNAL_TO_NOISE = 32, 250, 9
DIM = 75  # in a picture that is brighter than this, a fine grain is a carpet's rather than the sensor's
# In grey levels a pixel. Lamplight falls off along a wall more gently than the first; a soft edge that is
# gentler than the second may well be a shadow.
BLANK_SLOPE, SHADOW_SLOPE = 0.9, 2.0
FINE_PX, COARSE_PX, BLURRED_PX = 1.0, 3.0, 3.0


@dataclass(frozen=True, eq=False)
class Clarity:
    fault: Fault | None
    lit: Array  # for blocks of the picture: False where it is too dark or too bright to show a thing
    softness_px: float  # how widely its sharpest edges are spread, as a standard deviation
    detail: Array  # a small picture of its edges, to know it again

    def lit_at(self, shares: Array) -> Array:
        """For places (n, 2), as shares of the width and the height."""
        last = np.array(self.lit.shape[::-1]) - 1
        x, y = (np.nan_to_num(shares) * (last + 1)).astype(int).clip(0, last).T
        return self.lit[y, x]

    def repeats(self, other: "Clarity") -> bool:
        """Whether the two show the same edges in the same places."""
        if self.detail.shape != other.detail.shape or {self.fault, other.fault} - {None, "frozen", "blurred"}:
            return False
        return bool(np.square(self.detail - other.detail).sum() < 0.08 * np.square(self.detail).sum())


def clarity(bgr: Image) -> Clarity:
    """Dark corners and bright windows are usual. They count once they fill most of the picture."""
    grey = reduced_grey(bgr, min(WIDTH_PX, bgr.shape[1])).astype(np.float32)
    blocks = (max(grey.shape[1] // BLOCK_PX, 1), max(len(grey) // BLOCK_PX, 1))

    def by_block(values: Array) -> Array:
        return cv2.resize(values, blocks, interpolation=cv2.INTER_AREA)

    fine, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (FINE_PX, COARSE_PX))
    # The smoothest blocks hold only noise. Grey has two thirds of the noise of one colour.
    noise = 2.1 * float(np.percentile(by_block(np.abs(grey - fine)), 15))
    brightest = by_block(cv2.dilate(coarse, np.ones((BLOCK_PX, BLOCK_PX))))
    dark = (brightest < DARKEST) | (grey.mean() < min(LEAST_SIGNAL_TO_NOISE * noise, DIM))
    bright = by_block((grey >= BRIGHTEST).astype(np.float32)) > 0.8
    middle = slice(round(CAPTION_SHARE * len(grey)), len(grey) - round(CAPTION_SHARE * len(grey)))
    detail, lit = (fine - coarse)[middle][::2, ::2], ~(dark | bright)
    softness_px = _softness_px(fine[middle], coarse[middle])
    fault: Fault | None = None
    if lit.mean() < 0.5:
        fault = "dark" if dark.sum() > bright.sum() else "overexposed"
    elif softness_px is None or softness_px > BLURRED_PX:
        fault = "blank" if softness_px is None else "blurred"
    return Clarity(
        fault,
        lit if lit.mean() < 0.5 else np.ones_like(lit),
        (softness_px or 0) * bgr.shape[1] / grey.shape[1],
        detail,
    )


def _softness_px(fine: Array, coarse: Array) -> float | None:
    """Further blur lowers a sharp edge's slope more than a soft one's. None if there are no edges.

    Across and down are taken apart, as motion smears only one of them.
    """
    spreads_px = []
    for across, down in ((1, 0), (0, 1)):
        sharp, soft = (
            np.percentile(np.abs(cv2.Sobel(each, -1, across, down, scale=1 / 8))[::2, ::2], 99.9)
            for each in (fine, coarse)
        )
        if soft > BLANK_SLOPE:
            ratio = max(sharp / soft, 1.01) ** 2
            spread_px = math.sqrt(max((COARSE_PX**2 - ratio * FINE_PX**2) / (ratio - 1) - 0.5, 0))
            spreads_px += [spread_px] if spread_px < BLURRED_PX or soft > SHADOW_SLOPE else []
    return max(spreads_px, default=None)
