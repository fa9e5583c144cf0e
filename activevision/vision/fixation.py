"""The disparity at the centre of the foveal pair (Eklundh and Björkman, section 5)."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.vision.corners import match_corners, robust_weights
from activevision.vision.disparity import sad, semi_global
from activevision.vision.pictures import reduced_grey

WORKING_PX = 320
REACH = 0.14  # of the picture's width, each way from the expected disparity or offset
LEAST_MATCHES = 8
CENTRE = 0.035  # half the side of the fixated patch, in picture widths
SHARP_PX, ROUGH_PX = 0.3, 2.0  # the error of a measurement on texture, and on a plain surface
_STIFFNESS = np.diag([2e3, 2e3, 2e3, 0.3])  # each term's last value counts as one match 45 px out, or less


@dataclass(frozen=True, eq=False)
class EpipolarLines:
    """The affine fundamental matrix, solved for y_left - y_right.

    That is `terms` times (x_right, y_right, disparity, 1), in pixels from the picture's centre.
    """

    terms: Array = field(default_factory=lambda: np.zeros(4))

    def refitted(self, in_left: Array, in_right: Array) -> "EpipolarLines":
        """False matches are pruned as the fit goes. With too few true ones, the lines stay."""
        if len(in_left) < LEAST_MATCHES:
            return self
        inputs = np.column_stack([in_right, in_left[:, 0] - in_right[:, 0], np.ones(len(in_left))])
        misses_px = in_left[:, 1] - in_right[:, 1] - inputs @ self.terms
        change = np.array([0, 0, 0, np.median(misses_px)])
        for _ in range(4):
            weighted = inputs.T * robust_weights(misses_px - inputs @ change, 0.3)
            change = np.linalg.solve(weighted @ inputs + _STIFFNESS, weighted @ misses_px)
        true = np.abs(misses_px - inputs @ change) < 1.5
        return EpipolarLines(self.terms + change) if true.sum() >= max(LEAST_MATCHES, len(true) / 2) else self

    def aligned(self, right: Array, scale: float, disparity_px: float) -> Array:
        """A right picture, reduced by `scale`, with its rows on the left one's and that disparity gone."""
        along, across, by_disparity, offset_px = self.terms
        linear = np.array([[1, 0], [along, 1 + across]])
        centre_px = (np.array(right.shape[1::-1]) - 1) / 2
        shift_px = (
            centre_px
            - linear @ centre_px
            + scale * np.array([disparity_px, offset_px + by_disparity * disparity_px])
        )
        return cv2.warpAffine(
            right, np.column_stack([linear, shift_px]), right.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
        )


@dataclass(frozen=True, eq=False)
class Measurement:
    lines: EpipolarLines
    disparity_px: float | None = None
    error_px: float = ROUGH_PX


def measure(left_bgr: Image, right_bgr: Image, lines: EpipolarLines, expected_px: float) -> Measurement:
    scale = WORKING_PX / left_bgr.shape[1]
    left, right = reduced_grey(left_bgr, WORKING_PX), reduced_grey(right_bgr, WORKING_PX)
    centre_px = (np.array(left.shape[::-1]) - 1) / 2
    offset_px, reach_px = -scale * np.array([expected_px, lines.terms[3]]), REACH * WORKING_PX
    in_left, in_right = match_corners(left, right, offset_px - reach_px, offset_px + reach_px, 150)
    lines = lines.refitted((in_left - centre_px) / scale, (in_right - centre_px) / scale)
    right = lines.aligned(right, scale, expected_px)
    middle_px = centre_px + np.array([scale * expected_px / 2, 0])
    rough_px = _rough(left, right, middle_px)
    if rough_px is None:
        return Measurement(lines)
    for widening in (1, 2):
        sharp_px = _sharp(left, right, middle_px + np.array([rough_px / 2, 0]), rough_px, widening)
        if sharp_px is not None:
            return Measurement(lines, expected_px + sharp_px / scale, widening * SHARP_PX)
    return Measurement(lines, expected_px + rough_px / scale)


def _rough(left: Array, right: Array, middle_px: Array) -> float | None:
    """From the middle rows at half size: by SAD if the centre has texture, else from the edges round it."""
    rows = slice(len(left) // 8, 3 * len(left) // 8)
    pair = [reduced_grey(grey, WORKING_PX // 2)[rows] for grey in (left, right)]
    x, y = np.rint(middle_px / 2 - [0, rows.start]).astype(int)
    reach_px, side_px = REACH * WORKING_PX / 2, round(CENTRE * WORKING_PX / 2)
    for method, radius_px in ((sad, side_px), (semi_global, 2 * side_px)):
        found_px = method(pair[0], pair[1], -reach_px, reach_px)
        patch_px = found_px[y - radius_px : y + radius_px + 1, max(x - radius_px, 0) : x + radius_px + 1]
        if patch_px.size and np.isfinite(patch_px).mean() > 0.5:
            return 2 * float(np.nanmedian(patch_px))
    return None


def _sharp(left: Array, right: Array, at_px: Array, rough_px: float, widening: int) -> float | None:
    """The peak of the correlation along the epipolar line, if there is a clear one."""
    side, reach = 2 * round(widening * CENTRE * WORKING_PX) + 1, 5
    x, y = np.rint(at_px).astype(int).tolist()
    whole = round(rough_px)
    template = cv2.getRectSubPix(left, (side, side), (x, y))
    strip = cv2.getRectSubPix(right, (side + 2 * reach, side), (x - whole, y))
    scores = cv2.matchTemplate(strip, template, cv2.TM_CCOEFF_NORMED).ravel()
    best = int(scores.argmax())
    if best in (0, 2 * reach) or scores[best] < 0.8:
        return None
    before, peak, after = scores[best - 1 : best + 2]
    curvature = 2 * peak - before - after
    return float(whole + reach - best - (after - before) / (2 * curvature)) if curvature > 0.01 else None
