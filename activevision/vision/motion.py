"""What changed between two pictures, once the camera's own turn is taken out."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.view import View

WORKING_PX = 320
LEAST_LEVELS, LEAST_AREA_PX, MOST_SHARE = 14, 10, 0.3


@dataclass(frozen=True, eq=False)
class Change:
    ray: Array
    size_rad: float
    saliency: float  # 0 to 1, from its contrast and its area


def reduced(bgr: Image, view: View) -> tuple[Image, View]:
    lens = view.lens.resized(WORKING_PX)
    small = cv2.resize(bgr, (lens.width_px, lens.height_px), interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(small, (3, 3), 0), replace(view, lens=lens)


def unexplained(before: Image, before_view: View, after: Image, view: View, slack_px: int = 1) -> Array:
    """For reduced pictures: by how many levels each pixel differs from what the turn alone would give."""
    corners_px = np.array([[0.3, 0.3], [0.3, 1.7], [1.7, 0.3], [1.7, 1.7]]) * view.lens.centre_px
    then_px = before_view.project(view.position_m + view.rays(corners_px))
    if not np.isfinite(then_px).all():
        return np.zeros(after.shape[:2], np.uint8)
    size, homography = (
        after.shape[1::-1],
        cv2.getPerspectiveTransform(then_px.astype(np.float32), corners_px.astype(np.float32)),
    )
    # The encoders miss backlash and vibration; the pictures show them.
    rough, now = (
        cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY).astype(np.float32)
        for bgr in (cv2.warpPerspective(before, homography, size), after)
    )
    (x, y), confidence = cv2.phaseCorrelate(rough, now, cv2.createHanningWindow(size, cv2.CV_32F))
    if confidence > 0.2 and max(abs(x), abs(y)) < 12:
        homography = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]]) @ homography
    expected = cv2.warpPerspective(before, homography, size)
    shared = cv2.erode(np.minimum(expected.max(2), after.max(2)), np.ones((7, 7)), borderValue=0) > 0
    if not shared.any():
        return np.zeros(after.shape[:2], np.uint8)
    expected = cv2.convertScaleAbs(
        expected, alpha=float(np.median((after[shared][::7, 1] + 4.0) / (expected[shared][::7, 1] + 4.0)))
    )
    # A pixel counts only if none of its neighbours had its value, which forgives misalignment and blur.
    near = np.ones((2 * slack_px + 1,) * 2)
    return (
        cv2.max(
            cv2.subtract(after, cv2.dilate(expected, near)), cv2.subtract(cv2.erode(expected, near), after)
        ).max(2)
        * shared
    )


def changes(before: Image, before_view: View, after: Image, view: View) -> list[Change]:
    """In reduced pictures; most salient first. A change to most of the picture is the light, not a thing."""
    excess = unexplained(before, before_view, after, view)
    moved = cv2.morphologyEx((excess > LEAST_LEVELS).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9)))
    if moved.mean() > MOST_SHARE:
        return []
    _, labels, stats, centres_px = cv2.connectedComponentsWithStats(moved)
    strengths = np.bincount(labels.ravel(), excess.ravel())
    found = [
        Change(
            view.rays(centre_px), float(box[2:4].max() / view.lens.focal_px), float(np.tanh(strength / 1500))
        )
        for box, centre_px, strength in zip(stats[1:], centres_px[1:], strengths[1:], strict=True)
        if box[4] >= LEAST_AREA_PX
    ]
    return sorted(found, key=lambda change: -change.saliency)
