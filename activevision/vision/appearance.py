"""Finds a followed thing again near where it should be, by a template of its own pixels."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array, Image

LENGTH_PX, SIDE_PX, SEARCH_PX = 32, 40, 104  # the thing, its template and the searched window, all rescaled
TURNS_RAD = np.radians([0, -9, 9])
LEAST_MATCH, CLEAR_MATCH, LEARNING = 0.6, 0.8, 0.12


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
    weights: Array  # high on the thing, low on what lay behind it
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
        own = ((inside / (inside + 2 * ring + 1e-4))[bins] * (off_px < 0.58 * LENGTH_PX))[middle].astype(
            np.float32
        )
        return cls(around[middle].copy(), cv2.GaussianBlur(own**2, (0, 0), 0.7) + 1e-3)

    def find(self, bgr: Image, expected_px: Array, length_px: float) -> tuple[Array, "Appearance"] | None:
        """Where it is, and how it looks now; None if it is hidden or gone."""
        weights = np.dstack([self.weights] * 3)
        total, own = weights.sum(), (weights * self.template**2).sum()
        best = (0.0, np.zeros(2), 0.0)
        for turn_rad in self.turn_rad + TURNS_RAD:
            window = _window(bgr, expected_px, length_px, SEARCH_PX, turn_rad)
            # The weighted mean squared difference at every offset, over that of a typical place.
            squares = (
                cv2.matchTemplate(window**2, weights, cv2.TM_CCORR)
                - 2 * cv2.matchTemplate(window, weights * self.template, cv2.TM_CCORR)
                + own
            )
            errors = np.sqrt(np.maximum(squares / total, 0))
            matches = cv2.GaussianBlur(1 - errors / (np.median(errors) + 4), (3, 3), 0)
            _, match, _, corner = cv2.minMaxLoc(matches)
            if match > best[0] + 0.01:
                best = (
                    match,
                    complex(*(np.array(corner) - (SEARCH_PX - SIDE_PX) / 2)) * np.exp(1j * turn_rad),
                    turn_rad,
                )
        match, offset, turn_rad = best
        if match < LEAST_MATCH * 0.75:
            return None
        centre_px = expected_px + np.array([offset.real, offset.imag]) * length_px / LENGTH_PX
        learning = LEARNING * (match > LEAST_MATCH)
        template = (1 - learning) * self.template + learning * _window(
            bgr, centre_px, length_px, SIDE_PX, turn_rad
        )
        return centre_px, Appearance(template.astype(np.float32), self.weights, turn_rad)
