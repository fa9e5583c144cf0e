"""Where a followed thing is in a new picture, from its appearance and from what moves by itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.view import View
from activevision.vision.appearance import CLEAR, Appearance
from activevision.vision.motion import unexplained

MOVING_LEVELS, MOST_MOVING = 7, 0.04  # where more of the picture moves, the alignment has failed
LEAST_MASS, PLACING_MATCH, LEAST_MATCH = 0.015, 0.45, 0.32  # the first in squared lengths
MOST_JERK_PX, MOST_SMEAR_PX, MOST_MOVERS = 14, 3.5, 2  # beyond these, a saccade is under way
SMEAR = 0.15  # of the camera's turn between two pictures
Reduced = tuple[Image, View]


@dataclass(frozen=True, eq=False)
class Fix:
    pixel: Array
    error: float  # in lengths
    appearance: Appearance


def movers(earlier: Sequence[Reduced], now: Reduced, length_px: float) -> list[Array]:
    """Centres, in the reduced picture, of moving things about this long.

    Against two earlier pictures, so that the place which a thing has left does not count.
    """
    if len(earlier) < 2:
        return []
    axes = [view.world_from_camera[:, 2] for _, view in (*earlier, now)]
    turns = np.diff(axes, axis=0) * now[1].lens.focal_px
    smear_px = SMEAR * np.linalg.norm(turns, axis=1).max()
    if np.linalg.norm(np.ptp(turns, axis=0)) > MOST_JERK_PX or smear_px > MOST_SMEAR_PX:
        return []
    moving = (
        np.minimum(
            *(unexplained(*earlier[index], *now, 1 + int(smear_px)) for index in (0, len(earlier) // 2))
        )
        > MOVING_LEVELS
    )
    if moving.mean() > MOST_MOVING:
        return []
    side = max(round(length_px / 2), 3)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(
        cv2.dilate(moving.astype(np.uint8), np.ones((side, side)))
    )
    masses = np.bincount(labels[moving], minlength=len(stats))
    found = [
        box[:2] + box[2:4] / 2
        for box, mass in zip(stats[1:], masses[1:], strict=True)
        if mass > LEAST_MASS * length_px**2 and box[2:4].max() < 2.2 * length_px
    ]
    return found if len(found) <= MOST_MOVERS else []


def fix(
    bgr: Image,
    known: Appearance,
    expected_px: Array,
    length_px: float,
    doubt: float,
    movers_px: Sequence[Array],
) -> Fix | None:
    """`doubt` is how many lengths it may have strayed. None if it is hidden."""
    match, pixel, appearance = known.find(bgr, expected_px, length_px)
    near = sorted(
        (each for each in movers_px if math.dist(each, expected_px) < (2 + doubt) * length_px),
        key=lambda each: math.dist(each, expected_px),
    )
    stirs = bool(near) and math.dist(near[0], pixel) < 0.7 * length_px
    if match > (PLACING_MATCH if stirs else CLEAR + 0.08 * bool(near)):
        return Fix(pixel, 0.03, appearance)
    for centre_px in near[:2]:
        match, pixel, appearance = known.find(bgr, centre_px, length_px)
        if match > PLACING_MATCH and math.dist(pixel, centre_px) < 0.5 * length_px:
            return Fix(pixel, 0.05, appearance)
        if match > LEAST_MATCH and len(movers_px) == 1:
            return Fix(centre_px, 0.25, known)
    return None
