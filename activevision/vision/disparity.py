"""Dense disparities of a rectified grey pair: x_right = x_left - d, and NaN where a match is not valid."""

import math
from typing import Any

import cv2
import numpy as np

from activevision.arrays import Array

SAD_WINDOW_PX = 9


def sad(left: Array, right: Array, low_px: float, high_px: float) -> Array:
    """Sums of absolute differences, as in the paper: fast, and blank wherever there is no texture."""
    matcher = cv2.StereoBM_create(blockSize=SAD_WINDOW_PX)
    matcher.setTextureThreshold(2 * SAD_WINDOW_PX**2)
    return _match(matcher, left, right, low_px, high_px)


def semi_global(left: Array, right: Array, low_px: float, high_px: float, window_px: int = 3) -> Array:
    """Carries the disparity of edges into plain surfaces, which attention and segmentation need."""
    area = window_px**2
    matcher = cv2.StereoSGBM_create(
        blockSize=window_px, P1=8 * area, P2=40 * area, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY
    )
    matcher.setPreFilterCap(15)
    return _match(matcher, left, right, low_px, high_px)


def _match(matcher: Any, left: Array, right: Array, low_px: float, high_px: float) -> Array:
    low = math.floor(low_px)
    count = 16 * math.ceil((high_px - low + 1) / 16)
    matcher.setMinDisparity(low)
    matcher.setNumDisparities(count)
    matcher.setUniquenessRatio(10)
    matcher.setDisp12MaxDiff(1)
    matcher.setSpeckleWindowSize(left.size // 1500)
    matcher.setSpeckleRange(16 if isinstance(matcher, cv2.StereoBM) else 1)
    right = cv2.convertScaleAbs(right, alpha=(left.mean() + 1) / (right.mean() + 1))
    # OpenCV gives up on every column for which any disparity of the range would leave the picture.
    before, after, width = max(low + count, 0), max(-low, 0), left.shape[1]
    padded = [cv2.copyMakeBorder(grey, 0, 0, before, after, cv2.BORDER_REPLICATE) for grey in (left, right)]
    found_px = matcher.compute(*padded)[:, before : before + width] / np.float32(16)
    in_right_px = np.arange(width, dtype=np.float32) - found_px
    return np.where((found_px >= low) & (in_right_px >= 0) & (in_right_px < width), found_px, np.nan)
