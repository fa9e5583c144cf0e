"""Metric depth from the wide pair."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.binocular import LEFT, RIGHT, StereoSpec
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.vision.disparity import semi_global
from activevision.vision.epipolar import Alignment
from activevision.vision.pictures import reduced_grey

MAP_PX, MOST_DISPARITY_PX = 320, 63


@dataclass(frozen=True, eq=False)
class DepthMap:
    view: View  # a pinhole at the left eye that looks straight along the neck
    bgr: Image  # twice as wide as the map
    disparity_px: Array
    baseline_m: float

    @cached_property
    def depth_m(self) -> Array:
        """Along the axis; NaN where unknown, or too far to tell."""
        focal_baseline = np.float32(self.view.lens.focal_px * self.baseline_m)
        return focal_baseline / np.where(self.disparity_px > 1, self.disparity_px, np.nan)

    @cached_property
    def usual_depth_m(self) -> float:
        """Of the middle of the view, or a room's if nothing there is valid."""
        height, width = self.depth_m.shape
        middle_m = self.depth_m[height // 4 : -height // 4 : 4, width // 4 : -width // 4 : 4]
        return float(np.nanmedian(middle_m)) if np.isfinite(middle_m).any() else 3.0

    def point_m(self, ray: Array, size_rad: float) -> Array | None:
        """The world position of the surface in a small patch round a world ray from this eye."""
        pixel = np.nan_to_num(self.view.project(self.view.position_m + ray), nan=-1e4)
        reach_px = max(size_rad * self.view.lens.focal_px / 2, 1)
        (x0, y0), (x1, y1) = np.rint([pixel - reach_px, pixel + reach_px + 1]).clip(0).astype(int)
        patch_m = self.depth_m[y0:y1, x0:x1]
        if not np.isfinite(patch_m).any():
            return None
        return self.view.position_m + ray * np.nanmedian(patch_m) / (ray @ self.view.world_from_camera[:, 2])


def map_lens(wide: Lens) -> Lens:
    return replace(wide.resized(MAP_PX), distortion=0)


@lru_cache(maxsize=4)
def _undistortion(lens: Lens) -> tuple[Array, Array]:
    places = lens.project(replace(lens, distortion=0).rays(lens.pixel_grid())).astype(np.float32)
    return cv2.convertMaps(places, None, cv2.CV_16SC2)


def _rectified(bgr: Image, side: int, wide: Lens, alignment: Alignment, vergence_rad: float) -> Image:
    goal = map_lens(wide).resized(2 * MAP_PX)
    small = cv2.resize(bgr, (goal.width_px, goal.height_px), interpolation=cv2.INTER_AREA)
    if wide.distortion:
        small = cv2.remap(small, *_undistortion(replace(goal, distortion=wide.distortion)), cv2.INTER_LINEAR)
    source = alignment.lens(side, goal)
    homography = goal.matrix @ alignment.neck_from_eye(side, vergence_rad) @ np.linalg.inv(source.matrix)
    return cv2.warpPerspective(small, homography, small.shape[1::-1])


def depth_map(
    pictures: tuple[Image, Image], spec: StereoSpec, neck: View, alignment: Alignment, vergence_rad: float
) -> DepthMap:
    left, right = (_rectified(pictures[s], s, spec.wide, alignment, vergence_rad) for s in (LEFT, RIGHT))
    greys = [reduced_grey(bgr, MAP_PX) for bgr in (left, right)]
    disparity_px = semi_global(greys[LEFT], greys[RIGHT], 0, MOST_DISPARITY_PX)
    disparity_px[greys[LEFT] == 0] = np.nan  # the eye is turned away from there
    view = replace(spec.view(neck, LEFT, np.eye(3)), lens=map_lens(spec.wide))
    return DepthMap(view, left, disparity_px, spec.baseline_m)
