"""Disparities and online calibration on the Middlebury stereo pairs."""

import json
import math
from collections.abc import Callable

import cv2
import numpy as np

from activevision.arrays import Array
from activevision.bench.settings import Figures, Settings
from activevision.geometry.binocular import LEFT, RIGHT, turn
from activevision.geometry.lens import Lens
from activevision.vision.disparity import sad, semi_global
from activevision.vision.epipolar import Alignment

BAD_PX, TURN_DEG, UPDATES = 2.0, 1.0, 2
ASSUMED_HFOV_RAD = math.radians(45)


def plain_sgbm(left: Array, right: Array, low_px: float, high_px: float) -> Array:
    """With the penalties that OpenCV's documentation suggests, and otherwise as it comes."""
    count = 16 * math.ceil((high_px - low_px + 1) / 16)
    found_px = cv2.StereoSGBM_create(int(low_px), count, 3, 72, 288).compute(left, right) / 16
    return np.where(found_px >= low_px, found_px, np.nan)


METHODS: dict[str, Callable[[Array, Array, float, float], Array]] = {
    "": semi_global,
    "_sad": sad,
    "_sgbm": plain_sgbm,
}


def _vertical_px(left: Array, right: Array, true_px: Array, rng: np.random.Generator) -> float:
    """The mean vertical disparity of the true matches, after turning both pictures and calibrating."""
    lens = Lens(left.shape[1], left.shape[0], ASSUMED_HFOV_RAD)
    turns = [
        lens.matrix @ turn(np.radians(rng.uniform(-TURN_DEG, TURN_DEG, 3))) @ np.linalg.inv(lens.matrix)
        for _ in range(2)
    ]
    turned = [
        cv2.warpPerspective(
            grey, homography, grey.shape[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
        for grey, homography in zip((left, right), turns, strict=True)
    ]
    alignment = Alignment()
    for _ in range(UPDATES):
        alignment = alignment.updated(turned[LEFT], turned[RIGHT], lens, 0.0)
    y, x = np.argwhere(true_px > 0)[::97].T
    rows = [
        alignment.rectified(
            side,
            cv2.perspectiveTransform(np.dstack([x - side * true_px[y, x], y]), turns[side])[0],
            lens,
            0.0,
        )[1]
        for side in (LEFT, RIGHT)
    ]
    return float(np.abs(rows[LEFT] - rows[RIGHT]).mean() * lens.focal_px)


def run(settings: Settings) -> Figures:
    folder, rng = settings.real_data / "stereo", np.random.default_rng(settings.seed)
    rows: dict[str, list[float]] = {}
    for name, facts in json.loads((folder / "pairs.json").read_bytes()).items():
        left, right = (
            cv2.imread(folder / name / f"{side}.png", cv2.IMREAD_GRAYSCALE) for side in ("left", "right")
        )
        true_px = cv2.imread(folder / name / "disparity.png", cv2.IMREAD_UNCHANGED) / 256
        for suffix, method in METHODS.items():
            off_px = np.abs(method(left, right, 0, facts["max_disparity"] + 1) - true_px)[true_px > 0]
            valid = np.isfinite(off_px)
            rows.setdefault(f"bad_pixel_rate{suffix}", []).append(np.mean(off_px[valid] > BAD_PX))
            rows.setdefault(f"density{suffix}", []).append(valid.mean())
        rows.setdefault("vertical_disparity_px", []).append(_vertical_px(left, right, true_px, rng))
    means: Figures = {name: float(np.mean(values)) for name, values in rows.items()}
    return means | {"vertical_disparity_px_worst": max(rows["vertical_disparity_px"])}
