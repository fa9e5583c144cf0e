"""Harris corners matched between two pictures that differ little in scale and roll."""

import cv2
import numpy as np

from activevision.arrays import Array

PATCH_RADIUS_PX, LEAST_CORRELATION = 5, 0.75
_PATCH = np.mgrid[-PATCH_RADIUS_PX : PATCH_RADIUS_PX + 1, -PATCH_RADIUS_PX : PATCH_RADIUS_PX + 1].reshape(
    2, -1
)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.01)


def _corners(grey: Array, most: int) -> tuple[Array, Array]:
    """Pixels, and the normalised patch round each. A low threshold spreads them over the picture."""
    spacing_px = max(np.sqrt(grey.size / most) / 4, 3)
    found = cv2.goodFeaturesToTrack(grey, most, 1e-5, spacing_px, blockSize=5, useHarrisDetector=True)
    pixels = np.zeros((0, 2), int) if found is None else found.reshape(-1, 2).astype(int)
    last_px = np.array(grey.shape[::-1]) - PATCH_RADIUS_PX
    pixels = pixels[((pixels >= PATCH_RADIUS_PX) & (pixels < last_px)).all(1)]
    patches = grey[pixels[:, 1:] + _PATCH[0], pixels[:, :1] + _PATCH[1]].astype(np.float32)
    patches -= patches.mean(1, keepdims=True)
    # The constant keeps sensor noise on a plain surface from matching itself.
    return pixels.astype(np.float32), patches / np.sqrt((patches**2).sum(1, keepdims=True) + patches.shape[1])


def match_corners(a: Array, b: Array, low_px: Array, high_px: Array, most: int = 500) -> tuple[Array, Array]:
    """Sub-pixel matches (n, 2) in two grey pictures, whose offset b - a lies between the two bounds."""
    b = cv2.convertScaleAbs(b, alpha=(a.mean() + 1) / (b.mean() + 1))  # each camera sets its own gain
    (in_a, patches_a), (in_b, patches_b) = _corners(a, most), _corners(b, most)
    if not len(in_a) or not len(in_b):
        return in_a[:0], in_b[:0]
    scores = patches_a @ patches_b.T
    for axis in (0, 1):
        offsets_px = in_b[:, axis] - in_a[:, axis, None]
        scores[(offsets_px < low_px[axis]) | (offsets_px > high_px[axis])] = -1
    rows, best = np.arange(len(in_a)), scores.argmax(1)
    mutual = (scores.argmax(0)[best] == rows) & (scores[rows, best] > LEAST_CORRELATION)
    in_a, in_b = in_a[mutual], in_b[best[mutual]]
    if not len(in_a):
        return in_a, in_b
    exact, tracked, _ = cv2.calcOpticalFlowPyrLK(
        a,
        b,
        in_a,
        in_b.copy(),
        winSize=(11, 11),
        maxLevel=0,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    kept = (tracked.ravel() == 1) & (np.abs(exact - in_b).max(1) < 2.5)
    return in_a[kept], exact[kept]


def robust_weights(residuals: Array, least_spread: float) -> Array:
    """Tukey's weights, on the scale of the median residual."""
    spread = max(1.48 * float(np.median(np.abs(residuals))), least_spread)
    return np.maximum(1 - (residuals / (4 * spread)) ** 2, 0) ** 2
