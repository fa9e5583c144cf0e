"""Cutouts from green-screen captures, posed by an ArUco marker (Coates and Ng, section III-B)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.errors import InputError
from activevision.recognition.training.cutouts import Cutout
from activevision.vision.marker import CARD_M, SQUARE, find_card
from activevision.vision.pictures import shrunk

CUTOUT_PX, LARGEST_PX = 200, 1600
LEAST_CAPTURES = 4


@dataclass(frozen=True, eq=False)
class Captures:
    cutouts: list[Cutout]
    size_m: float
    upright: bool
    skipped: int


@dataclass(frozen=True, eq=False)
class _Capture:
    bgra: Image
    px_per_m: float
    length_m: float  # of the silhouette
    forward_rad: float  # the marker's x, and the vertical, as directions in the picture
    up_rad: float
    elongation: complex  # how stretched the silhouette is, at twice the angle of the stretch


def cut_out(pictures: Iterable[Image]) -> Captures:
    """Pictures without the marker, or without an object wholly on the screen, are skipped."""
    tried = [_capture(shrunk(bgr, LARGEST_PX)) for bgr in pictures]
    captures = [capture for capture in tried if capture]
    if len(captures) < LEAST_CAPTURES:
        raise InputError(
            f"only {len(captures)} of {len(tried)} captures show the marker and an object on green, and"
            f" {LEAST_CAPTURES} are needed;"
            f" print the sheet of `activevision train --marker-sheet marker.pdf` and follow it"
        )
    # A lying object's silhouette turns with the marker, and a standing one's does not.
    with_marker = abs(np.mean([c.elongation * np.exp(-2j * c.forward_rad) for c in captures]))
    with_vertical = abs(np.mean([c.elongation * np.exp(-2j * c.up_rad) for c in captures]))
    upright = bool(with_marker < max(with_vertical, 0.2))
    size_m = float(np.percentile([c.length_m for c in captures], 50 if upright else 85))
    cutouts = [Cutout(c.bgra, c.up_rad if upright else c.forward_rad, size_m * c.px_per_m) for c in captures]
    return Captures(cutouts, size_m, upright, len(tried) - len(captures))


def _capture(bgr: Image) -> _Capture | None:
    picture_from_sheet = find_card(bgr)
    if picture_from_sheet is None:
        return None

    def to_picture(sheet_m: Array) -> Array:
        return cv2.perspectiveTransform(sheet_m[None], picture_from_sheet)[0]

    alpha = _matte(bgr, to_picture(SQUARE * CARD_M * 1.08))
    if alpha is None:
        return None
    moments = cv2.moments(alpha)
    centre_px = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    centre_m = cv2.perspectiveTransform(centre_px[None, None], np.linalg.inv(picture_from_sheet))[0, 0]
    along_x, along_y = (to_picture(centre_m + np.eye(2) * 1e-3) - centre_px) / 1e-3
    px_per_m = np.linalg.norm(
        [along_x, along_y], 2
    )  # across the line of sight, where nothing is foreshortened
    up = _upward(picture_from_sheet, centre_m, bgr.shape[1::-1])

    left, top, width, height = cv2.boundingRect((alpha > 0).astype(np.uint8))
    colours = bgr.astype(np.float32)
    # Spill: on the object's rim, green may not exceed both other channels.
    rim = cv2.erode(alpha, np.ones((7, 7))) < 1
    colours[rim, 1] = np.minimum(colours[rim, 1], colours[rim][:, ::2].max(1))
    bgra = np.dstack([colours * alpha[..., None], alpha * 255]).astype(np.uint8)[
        top : top + height, left : left + width
    ]
    small = shrunk(bgra, CUTOUT_PX)
    length_px = max(cv2.minAreaRect(cv2.findNonZero((alpha > 0.5).astype(np.uint8)))[1])
    elongation = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]) / (
        moments["mu20"] + moments["mu02"]
    )
    return _Capture(
        small.copy(),
        px_per_m * small.shape[1] / width,
        length_px / px_per_m,
        math.atan2(*along_x[::-1]),
        math.atan2(*up[::-1]),
        elongation,
    )


def _upward(picture_from_sheet: Array, point_m: Array, size_px: tuple[int, ...]) -> Array:
    """The vertical at a point of the sheet, as a direction in the picture. A rough focal length will do."""
    focal_px = max(size_px)
    intrinsics = np.array([[focal_px, 0, size_px[0] / 2], [0, focal_px, size_px[1] / 2], [0, 0, 1]])
    x_axis, y_axis, _ = np.linalg.solve(intrinsics, picture_from_sheet).T
    foot, rise = picture_from_sheet @ np.r_[point_m, 1], intrinsics @ np.cross(x_axis, y_axis)
    return rise[:2] - foot[:2] / foot[2] * rise[2]


def _matte(bgr: Image, card_px: Array) -> Array | None:
    """Opacity, 0 to 1, of the largest thing that the screen surrounds, the marker's card aside."""
    blue, green, red = np.moveaxis(cv2.GaussianBlur(bgr, (3, 3), 0).astype(np.float32), 2, 0)
    # A ratio, so that shadows on the screen are still screen.
    greenness = (green - np.maximum(blue, red)) / (green + 20)
    screen = greenness > 0.12
    if screen.mean() < 0.15:
        return None
    alpha = np.clip((0.7 - greenness / np.median(greenness[screen])) / 0.4, 0, 1).astype(np.float32)
    cv2.fillConvexPoly(alpha, np.rint(card_px).astype(np.int32), 0)
    count, labels, stats, _ = cv2.connectedComponentsWithStats((alpha > 0.5).astype(np.uint8))
    at_edge = set(np.r_[labels[[0, -1]].ravel(), labels[:, [0, -1]].ravel()].tolist())
    islands = [
        label
        for label in range(1, count)
        if label not in at_edge and stats[label, cv2.CC_STAT_AREA] > alpha.size / 800
    ]
    if not islands:
        return None
    largest = max(islands, key=lambda label: stats[label, cv2.CC_STAT_AREA])
    # The outermost pixels are part screen, and a tinted rim would be a cue that real pictures lack.
    return cv2.erode(alpha, np.ones((3, 3))) * cv2.dilate(
        (labels == largest).astype(np.uint8), np.ones((3, 3))
    )
