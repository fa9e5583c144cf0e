"""What two pictures from one camera say about how it moved between them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.vision.pictures import shrunk

SEARCH_RAD = math.radians(4)
TEMPLATE_PX, PATCH_PX = 96, 32
LEAST_MATCH, LEAST_LIKENESS = 0.6, 0.55


def thumbnail(bgr: Image) -> Array:
    return cv2.resize(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), (40, 30), interpolation=cv2.INTER_AREA).astype(
        np.float32
    )


def same_view(a: Array, b: Array) -> bool:
    """Whether two thumbnails agree, but for noise, exposure and something moving in a part of them."""
    return bool(np.percentile(np.abs(a - b * (a.mean() + 1) / (b.mean() + 1)), 80) < 2.5)


def resample(bgr: Image, source: View, goal: View, ground: Sequence[float] | None = None) -> Image:
    """The picture as another lens at the same place would show it. Beyond it lies `ground`, or its edge."""
    pixels = source.lens.project(goal.rays(goal.lens.pixel_grid()) @ source.world_from_camera)
    return cv2.remap(
        bgr,
        np.nan_to_num(pixels, nan=-9).astype(np.float32),
        None,
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE if ground is None else cv2.BORDER_CONSTANT,
        borderValue=ground or 0,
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


def shows_again(
    before: Image, before_view: View, box_px: Array, after: Image, after_view: View, ray: Array
) -> bool:
    """Whether what a box of one picture held lies along `ray` in another, taken from about the same place."""
    sides_px = np.maximum(box_px[2:] - box_px[:2], 0.3 * (box_px[2:] - box_px[:2]).max() + 1)
    scale = min(PATCH_PX / sides_px.max(), 1)
    focal_px = scale * before_view.lens.focal_px

    def patch(bgr: Image, view: View, towards: Array, margin_px: float) -> Image:
        width_px, height_px = np.ceil(1.15 * scale * sides_px + 2 * margin_px).astype(int).tolist()
        lens = Lens(width_px, height_px, 2 * math.atan(width_px / 2 / focal_px))
        small = shrunk(bgr, math.ceil(max(bgr.shape) * focal_px / view.lens.focal_px))
        source = replace(view, lens=view.lens.resized(small.shape[1]))
        return resample(small, source, View.looking_at(lens, view.position_m, view.position_m + towards))

    template = patch(before, before_view, before_view.rays((box_px[:2] + box_px[2:]) / 2), 0)
    if template.std((0, 1)).max() < 6:
        return True  # there was nothing to lose
    around = patch(after, after_view, ray, 0.35 * scale * sides_px.max())
    return bool(cv2.matchTemplate(around, template, cv2.TM_CCOEFF_NORMED).max() > LEAST_LIKENESS)
