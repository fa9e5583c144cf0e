"""Calibrates every camera of a rig, and places each relative to the first."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from activevision.arrays import Array
from activevision.hardware.calibration.camera import Calibrated, calibrate_camera
from activevision.hardware.calibration.model import Calibration, RigCalibration
from activevision.hardware.unit import Unit
from activevision.runtime.system import together
from activevision.vision.keypoints import matched_indices
from activevision.vision.relative_pose import RelativePose, relative_pose, shared_place

TOGETHER_M = 0.1  # cameras this close share a place, and give no range
LEAST_COMMON_POINTS = 8
SAME_SPOT_RAD, OTHER_SPOT_RAD = math.radians(0.25), math.radians(3)


async def calibrate_rig(units: Sequence[Unit], distances_m: Sequence[float | None]) -> RigCalibration:
    """`distances_m` are from the first camera to each. One is enough. Some may stay unplaced."""
    cameras = await together(calibrate_camera, units)
    # A camera without a position of its own counts pan from wherever it starts.
    steady = [not unit.compass and not units[0].compass for unit in units]
    placed = await units[0].compute(
        partial(_placed, cameras, steady, distances_m, units[0]), 0.5 * len(units)
    )
    return RigCalibration(
        cameras={unit.settings.name: each for unit, each in zip(units, placed, strict=True)}
    )


def _matches(first: Calibrated, second: Calibrated) -> tuple[Array, Array, Array]:
    """Rays in each camera's frame, and a number for each of the first's keypoints."""
    parts = []
    for index, (view, known) in enumerate(first.views):
        for other, seen in second.views:
            here, there = matched_indices(known, seen, 0.7)
            if len(here) >= LEAST_COMMON_POINTS:
                parts.append(
                    (view.rays(known.pixels[here]), other.rays(seen.pixels[there]), index * 100_000 + here)
                )
    if not parts:
        return np.zeros((0, 3)), np.zeros((0, 3)), np.zeros(0, int)
    rays, others, numbers = map(np.concatenate, zip(*parts, strict=True))
    kept = _unambiguous(rays, others) & _unambiguous(others, rays)
    return rays[kept], others[kept], numbers[kept]


def _unambiguous(rays: Array, others: Array) -> Array:
    """A tile matches its twins in other views too, and enough of them agree on a wrong pose."""
    a, b = KDTree(rays).query_pairs(SAME_SPOT_RAD, output_type="ndarray").T
    torn = np.linalg.norm(others[a] - others[b], axis=1) > OTHER_SPOT_RAD
    return ~np.isin(np.arange(len(rays)), np.r_[a[torn], b[torn]])


def _placed(
    cameras: Sequence[Calibrated], steady: Sequence[bool], distances_m: Sequence[float | None], first: Unit
) -> list[Calibration]:
    mount, results = first.settings.mount, [camera.calibration for camera in cameras]
    ranges_m: dict[int, float] = {}
    for index in sorted(range(1, len(cameras)), key=lambda index: distances_m[index] is None):
        rays, others, numbers = _matches(cameras[0], cameras[index])
        distance_m, pose = distances_m[index], None
        if (
            steady[index]
            and (distance_m is None or distance_m > TOGETHER_M)
            and (pose := relative_pose(rays, others))
        ):
            distance_m = distance_m or _scale_m(pose, numbers, ranges_m)
            ranges_m |= (
                {number: r * distance_m for number, r in zip(numbers, pose.ranges, strict=True) if r > 0}
                if distance_m
                else {}
            )
        elif steady[index] and (distance_m or 0) <= TOGETHER_M:
            pose, distance_m = shared_place(rays, others), 0.0
        if pose and distance_m is not None:
            position_m = mount.position_m + mount.world_from_mount @ pose.towards_second * distance_m
            results[index] = results[index].changed(
                position_m=position_m.tolist(),
                world_from_mount=(mount.world_from_mount @ pose.first_from_second).tolist(),
            )
    return results


def _scale_m(pose: RelativePose, numbers: Array, ranges_m: dict[int, float]) -> float | None:
    """A baseline, from points whose range another pair has measured."""
    ratios = [
        ranges_m[n] / r
        for n, r in zip(numbers, pose.ranges, strict=True)
        if n in ranges_m and math.isfinite(r)
    ]
    return float(np.median(ratios)) if len(ratios) >= LEAST_COMMON_POINTS else None
