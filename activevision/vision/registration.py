"""What two pictures from one camera say about how it moved between them."""

import math
from dataclasses import replace

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.lens import Lens
from activevision.geometry.view import View

SEARCH_RAD = math.radians(4)
TEMPLATE_PX = 96
LEAST_MATCH = 0.6


def thumbnail(bgr: Image) -> Array:
    return cv2.resize(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), (40, 30), interpolation=cv2.INTER_AREA).astype(
        np.float32
    )


def same_view(a: Array, b: Array) -> bool:
    """Whether two thumbnails agree, but for noise, exposure and something moving in a part of them."""
    return bool(np.percentile(np.abs(a - b * (a.mean() + 1) / (b.mean() + 1)), 80) < 2.5)


def resample(bgr: Image, source: View, goal: View, border: int = cv2.BORDER_REPLICATE) -> Image:
    """The picture as another lens at the same place would show it."""
    pixels = source.lens.project(goal.rays(goal.lens.pixel_grid()) @ source.world_from_camera)
    return cv2.remap(
        bgr, np.nan_to_num(pixels, nan=-9).astype(np.float32), None, cv2.INTER_LINEAR, borderMode=border
    )


def pointing_error(before: Image, before_view: View, after: Image, after_view: View) -> Array | None:
    """Add this to a ray of the earlier view to get its ray in the later, closer one.

    It is zero if the motors' readings and the lens model are exact, and None if the pictures do not tell.
    """
    lens = after_view.lens
    template_lens = Lens(TEMPLATE_PX, round(TEMPLATE_PX * lens.height_px / lens.width_px), lens.hfov_rad)
    margin_px = math.ceil(min(SEARCH_RAD, lens.hfov_rad) * template_lens.focal_px)
    width_px, height_px = template_lens.width_px + 2 * margin_px, template_lens.height_px + 2 * margin_px
    around = replace(
        after_view, lens=Lens(width_px, height_px, 2 * math.atan(width_px / 2 / template_lens.focal_px))
    )
    template = cv2.resize(
        after, (template_lens.width_px, template_lens.height_px), interpolation=cv2.INTER_AREA
    )
    if template.std((0, 1)).max() < 3:
        return None
    scores = cv2.matchTemplate(resample(before, before_view, around), template, cv2.TM_CCOEFF_NORMED)
    _, best, _, corner = cv2.minMaxLoc(scores)
    if best < LEAST_MATCH:
        return None
    return around.rays(around.lens.centre_px) - around.rays(
        around.lens.centre_px + np.array(corner) - margin_px
    )
