"""Finds a followed thing again near where it should be, by a template of its own pixels."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array, Image

LENGTH_PX, SIDE_PX = 32, 40  # the thing and its template, rescaled
SEARCH_PX = 84
TURNS_RAD = np.radians([0, -8, 8])
CLEAR, LEARNING = 0.78, 0.1  # a correlation that needs no other support, and that the template learns from


def _window(bgr: Image, centre_px: Array, length_px: float, side_px: int, turn_rad: float = 0.0) -> Array:
    """Sampled at twice the size and halved, against aliasing."""
    scale = length_px / LENGTH_PX / 2
    linear = scale * np.array(
        [[math.cos(turn_rad), -math.sin(turn_rad)], [math.sin(turn_rad), math.cos(turn_rad)]]
    )
    matrix = np.column_stack([linear, centre_px - linear @ np.full(2, side_px - 0.5)])
    large = cv2.warpAffine(
        bgr,
        matrix,
        (2 * side_px,) * 2,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(large, (side_px,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Appearance:
    template: Array
    mask: Array  # of the thing and its rim
    turn_rad: float = 0.0

    @classmethod
    def of(cls, bgr: Image, centre_px: Array, length_px: float) -> "Appearance":
        """The thing is what differs in colour from the ring round it."""
        around = _window(bgr, centre_px, length_px, 2 * SIDE_PX)
        off_px = np.hypot(*(np.mgrid[: 2 * SIDE_PX, : 2 * SIDE_PX] - SIDE_PX + 0.5))
        bins = np.ravel_multi_index(tuple(np.moveaxis(around // 32, 2, 0).astype(int)), (8, 8, 8))
        inside, ring = (
            np.bincount(bins[side], minlength=512) / side.sum()
            for side in (off_px < LENGTH_PX / 2, off_px > 0.7 * LENGTH_PX)
        )
        middle = np.s_[SIDE_PX // 2 : -SIDE_PX // 2, SIDE_PX // 2 : -SIDE_PX // 2]
        own = ((inside / (inside + 2 * ring + 1e-4))[bins] * (off_px < 0.58 * LENGTH_PX))[middle] > 0.5
        own = (
            cv2.morphologyEx(own.astype(np.uint8), cv2.MORPH_CLOSE, None)
            if own.sum() > 20
            else off_px[middle] < LENGTH_PX / 2
        )
        # A rim of background gives the template an outline, so that a plain surface cannot match it.
        return cls(around[middle].copy(), cv2.dilate(own.astype(np.float32), np.ones((3, 3)), iterations=2))

    def find(self, bgr: Image, near_px: Array, length_px: float) -> tuple[float, Array, "Appearance"]:
        """The best correlation within about a length, where it is, and how the thing looks now."""
        found = []
        for turn_rad in self.turn_rad + TURNS_RAD:
            window = _window(bgr, near_px, length_px, SEARCH_PX, turn_rad)
            matches = cv2.matchTemplate(window, self.template, cv2.TM_CCOEFF_NORMED, mask=self.mask)
            _, match, _, (x, y) = cv2.minMaxLoc(np.nan_to_num(matches, posinf=0))
            found.append(
                (
                    match - 0.01 * (turn_rad != self.turn_rad),
                    x,
                    y,
                    turn_rad,
                    window[y : y + SIDE_PX, x : x + SIDE_PX],
                )
            )
        match, x, y, turn_rad, patch = max(found, key=lambda each: each[0])
        offset = (
            (complex(x, y) - (SEARCH_PX - SIDE_PX) / 2 * (1 + 1j))
            * np.exp(1j * turn_rad)
            * length_px
            / LENGTH_PX
        )
        learnt = Appearance(
            cv2.addWeighted(self.template, 1 - LEARNING, patch, LEARNING, 0), self.mask, turn_rad
        )
        return match, near_px + np.array([offset.real, offset.imag]), learnt if match > CLEAR else self
