"""Which points stand on a level surface, as most sought things do."""

import cv2
import numpy as np

from activevision.arrays import Array
from activevision.vision.depth import DepthMap

STEP_M, CELL_M, REACH_M = 0.01, 0.05, 6.0
LEAST_SHARE, MOST_SUPPORTS = 0.02, 4
FLAT, ELSEWHERE = 0.6, 0.35  # the weights of points on a support itself, where flat things lie, and on none


def standing(depth: DepthMap, size_m: float) -> Array:
    """1 for points that are above a table or a floor by no more than `size_m`; less for the rest."""
    lens, turn = depth.view.lens, depth.view.world_from_camera.astype(np.float32)
    y, x = np.ogrid[: lens.height_px, : lens.width_px]
    x, y = (
        (axis - centre).astype(np.float32) / np.float32(lens.focal_px)
        for axis, centre in zip((x, y), lens.centre_px.tolist(), strict=True)
    )
    depth_m = np.nan_to_num(depth.depth_m, nan=99)
    ahead_m, left_m, up_m = ((row[0] * x + row[1] * y + row[2]) * depth_m for row in turn)
    known, side = depth_m < REACH_M, round(2 * REACH_M / CELL_M)
    cells = tuple(
        ((axis_m + REACH_M) / CELL_M).clip(0, side - 1).astype(np.intp) for axis_m in (ahead_m, left_m)
    )
    counts, edges_m = np.histogram(up_m[known], round(REACH_M / STEP_M), (-REACH_M, 0))
    weights = np.full(depth_m.shape, ELSEWHERE, np.float32)
    for _ in range(MOST_SUPPORTS):
        best = int(counts.argmax())
        if counts[max(best - 1, 0) : best + 2].sum() < LEAST_SHARE * known.size:
            break
        counts[max(best - 8, 0) : best + 9] = 0
        level = known & (np.abs(up_m - edges_m[best] - STEP_M / 2) < 1.5 * STEP_M)
        height_m = up_m - _fitted(ahead_m, left_m, up_m, level)
        plan = np.zeros((side, side), np.uint8)
        plan[cells[0][level], cells[1][level]] = 1
        over = cv2.dilate(plan, np.ones((3, 3)), iterations=2)[cells] > 0
        noise_m = 0.003 * depth_m**2
        rise = ((height_m - noise_m) / (1.5 * noise_m)).clip(FLAT, 1)
        weights = np.maximum(
            weights, rise * (over & known & (height_m > -2 * noise_m) & (height_m < 1.2 * size_m))
        )
    return weights


def _fitted(ahead_m: Array, left_m: Array, up_m: Array, level: Array) -> Array:
    """The height of the plane through these points, which is never quite level to a head that is not."""
    inputs = np.column_stack([ahead_m[level][::5], left_m[level][::5], np.ones_like(up_m[level][::5])])
    along, across, base_m = np.linalg.lstsq(inputs, up_m[level][::5])[0]
    return along * ahead_m + across * left_m + base_m
