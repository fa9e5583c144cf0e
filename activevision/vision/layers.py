"""Blobs of a given 3D size, found in overlapping depth layers (Eklundh and Björkman, section 4)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array
from activevision.vision.depth import DepthMap

OVERLAP = 3
THINNEST_PX = 1.5  # of disparity: a thinner layer would slice up the noise
CELLS_A_BLOB = 5
SMALLEST_BLOB_PX, FAINTEST, PEAKS_A_LAYER = 3.5, 0.005, 6


@dataclass(frozen=True, slots=True, eq=False)
class Peak:
    point_m: Array
    height: float
    layer_m: tuple[float, float]


def layers(depth: DepthMap, size_m: float) -> list[tuple[float, float]]:
    """Ranges of depth, each about as thick as the object, out to where it would be too small to see."""
    known_m = depth.depth_m[::4, ::4][np.isfinite(depth.depth_m[::4, ::4])]
    if not len(known_m):
        return []
    focal_px, ranges_m = depth.view.lens.focal_px, []
    near_m, last_m = (
        float(known_m.min()) - size_m / 2,
        min(known_m.max(), size_m * focal_px / SMALLEST_BLOB_PX),
    )
    near_m = max(near_m, 0.05)
    while near_m < last_m:
        thickness_m = max(size_m, THINNEST_PX * near_m**2 / (focal_px * depth.baseline_m))
        ranges_m.append((near_m, near_m + thickness_m))
        near_m += thickness_m / OVERLAP
    return ranges_m


def blobs(depth: DepthMap, weights: Array, size_m: float, most: int = 12) -> list[Peak]:
    """The highest peaks of a difference of Gaussians over each layer's weighted points, one an object."""
    lens, found = depth.view.lens, []
    depth_m = np.nan_to_num(depth.depth_m)
    for near_m, far_m in layers(depth, size_m):
        inside = cv2.inRange(depth_m, near_m, far_m)
        size_px = size_m * lens.focal_px / ((near_m + far_m) / 2)
        if cv2.countNonZero(inside) < size_px**2 / 8:
            continue
        # Larger blobs are filtered on a coarser grid, and only the layer's own rows, so each costs little.
        cell_px = 2 ** min(max(math.floor(math.log2(size_px / CELLS_A_BLOB)), 0), 4)
        _, top, _, rows = cv2.boundingRect(inside)
        band = np.s_[max(top - math.ceil(size_px), 0) : top + rows + math.ceil(size_px) + cell_px]
        grid = cv2.copyTo(weights[band], inside[band])
        grid = cv2.resize(grid, None, fx=1 / cell_px, fy=1 / cell_px, interpolation=cv2.INTER_AREA)
        sigma = 0.25 * size_px / cell_px
        response = cv2.GaussianBlur(grid, (0, 0), sigma) - cv2.GaussianBlur(grid, (0, 0), 2.2 * sigma)
        tops = np.flatnonzero((response == cv2.dilate(response, None)) & (response > FAINTEST))
        for index in tops[np.argsort(-response.flat[tops])[:PEAKS_A_LAYER]].tolist():
            row, column = divmod(index, response.shape[1])
            x, y = int((column + 0.5) * cell_px), band.start + int((row + 0.5) * cell_px)
            found.append((float(response[row, column]), x, y, size_px, near_m, far_m))
    peaks: list[Peak] = []
    for height, x, y, size_px, near_m, far_m in sorted(found, reverse=True)[: 6 * most]:
        reach = math.ceil(size_px / 3)
        window = np.s_[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
        mass = weights[window] * ((depth_m[window] >= near_m) & (depth_m[window] <= far_m))
        if not (total := mass.sum()):
            continue
        pixel = np.array(
            [
                window[1].start + mass.sum(0) @ np.arange(mass.shape[1]) / total,
                window[0].start + mass.sum(1) @ np.arange(mass.shape[0]) / total,
            ]
        )
        seen_m = np.r_[(pixel - lens.centre_px) / lens.focal_px, 1] * (mass * depth_m[window]).sum() / total
        point_m = depth.view.position_m + depth.view.world_from_camera @ seen_m
        if all(math.dist(point_m, peak.point_m) > 0.8 * size_m for peak in peaks):
            peaks.append(Peak(point_m, height, (near_m, far_m)))
            if len(peaks) == most:
                break
    return peaks
