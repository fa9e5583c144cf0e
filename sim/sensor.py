"""What a lens and sensor do to an ideal picture."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from activevision.arrays import Array, Image
from activevision.geometry.lens import Lens, magnified
from activevision.geometry.view import View

Scenery = Callable[[View], Image]  # through a pinhole

EXPOSURE_S = 1 / 60
GREY_LEVEL, MOST_GAIN = 115.0, 4.0


class Remembering:
    """A still scene need be rendered only once for a camera that stands still, or turns within a margin."""

    def __init__(self, margin_px: int = 0) -> None:
        self._margin_px = margin_px
        self._last: tuple[object, View, Image] | None = None

    def picture(self, scenery: Scenery, view: View) -> Image:
        lens, key, last = view.lens, (scenery, view.lens, view.position_m.tobytes()), self._last
        size = (lens.width_px, lens.height_px)
        if last is None or key != last[0] or not self._covers(last[1], view):
            width_px, height_px = (side + 2 * self._margin_px for side in size)
            larger = replace(
                view, lens=Lens(width_px, height_px, magnified(lens.hfov_rad, size[0] / width_px))
            )
            self._last = last = (key, larger, scenery(larger))
        _, rendered, bgr = last
        if not self._margin_px:
            return bgr
        # A turn about the lens's centre is exactly a homography.
        homography = (
            lens.matrix
            @ view.world_from_camera.T
            @ rendered.world_from_camera
            @ np.linalg.inv(rendered.lens.matrix)
        )
        return cv2.warpPerspective(bgr, homography, size, flags=cv2.INTER_CUBIC)

    def _covers(self, rendered: View, view: View) -> bool:
        if not self._margin_px:
            return np.array_equal(view.world_from_camera, rendered.world_from_camera)
        corners_px = np.array([[0, 0], [0, 2], [2, 0], [2, 2]]) * view.lens.centre_px
        return bool(rendered.sees(view.position_m + view.rays(corners_px)).all())


@lru_cache(maxsize=4)
def _pinhole_for(lens: Lens) -> tuple[Lens, Array]:
    """A pinhole that sees all that `lens` does, and where each pixel of `lens` lies in its picture."""
    corner = lens.rays([-0.5, -0.5])
    pinhole = Lens(lens.width_px, lens.height_px, max(2 * math.atan(-corner[0] / corner[2]), lens.hfov_rad))
    x, y = np.ogrid[: lens.width_px, : lens.height_px]
    x, y = (x.T - lens.centre_px[0]).astype(np.float32), (y.T - lens.centre_px[1]).astype(np.float32)
    gain = np.float32(pinhole.focal_px / lens.focal_px) / (
        1 + np.float32(lens.distortion / lens.focal_px**2) * (x * x + y * y)
    )
    return pinhole, np.dstack([x * gain, y * gain]) + lens.centre_px.astype(np.float32)


@lru_cache(maxsize=2)
def _grain(count: int) -> Array:
    """Fresh noise costs a third as much as rendering, so each frame takes a random stretch of this."""
    return np.random.default_rng(0).standard_normal(count, np.float32)


def photograph(scenery: Scenery, view: View, smear_px: Array, noise: float, rng: Generator) -> Image:
    """Distorted, blurred by `smear_px` of motion, exposed automatically, and noisier the darker it is."""
    if view.lens.distortion:
        pinhole, places = _pinhole_for(view.lens)
        bgr = cv2.remap(
            scenery(replace(view, lens=pinhole)),
            places,
            None,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
    else:
        bgr = scenery(view)
    if (reach_px := min(round(np.abs(smear_px).max() / 2), 40)) >= 1:
        end = np.rint(smear_px / np.abs(smear_px).max() * reach_px).astype(int)
        streak = np.zeros((2 * reach_px + 1,) * 2, np.float32)
        cv2.line(streak, (reach_px - end).tolist(), (reach_px + end).tolist(), 1)
        bgr = cv2.filter2D(bgr, -1, streak / streak.sum())
    if not noise:  # a photograph has its own exposure and grain
        return bgr
    gain = min((GREY_LEVEL / (np.mean(cv2.mean(bgr)[:3]) + 1)) ** 0.7, MOST_GAIN)
    start = rng.integers(bgr.size)
    grain = _grain(2 * bgr.size)[start : start + bgr.size].reshape(bgr.shape)
    return cv2.addWeighted(bgr, gain, grain, noise * max(gain, 1), 0, dtype=cv2.CV_8U)
