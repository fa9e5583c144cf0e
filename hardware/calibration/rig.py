"""Calibrates every camera of a rig, and places each relative to the first."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from activevision.arrays import Array
from activevision.errors import InputError
from activevision.geometry.frames import Mount
from activevision.hardware.calibration.camera import Calibrated, calibrate_camera
from activevision.hardware.calibration.model import Calibration, RigCalibration
from activevision.hardware.unit import Unit
from activevision.runtime.system import together
from activevision.vision.relative_pose import TOGETHER_M, RelativePose, relative_pose, shared_place
from activevision.vision.view_matches import LEAST_COMMON_POINTS, matches_between

LONG_BASELINE_M, FARTHEST_M = 3.0, 75.0


class Misdescribed(InputError):
    """The pictures contradict the rig file, in a way that calibration cannot mend."""


async def calibrate_rig(units: Sequence[Unit], distances_m: Sequence[float | None]) -> RigCalibration:
    """`distances_m` are from the first camera to each. One is enough. Some may stay unplaced."""
    cameras = await together(calibrate_camera, units)
    # A camera without a position of its own counts pan from wherever it starts.
    steady = [not unit.compass and not units[0].compass for unit in units]
    placed = await units[0].compute(partial(_placed, cameras, steady, distances_m, units), 0.5 * len(units))
    return RigCalibration(
        cameras={unit.settings.name: each for unit, each in zip(units, placed, strict=True)}
    )


def swapped(first: str, other: str) -> Misdescribed:
    return Misdescribed(
        f"the pictures show camera {other!r} on the other side of {first!r} than the rig file does;"
        " swap their position_m (x is forward, y is left), or correct the first's mount_deg"
    )


def check_scale(name: str, distance_m: float, range_baselines: float) -> None:
    """Pictures have no scale, but a baseline in centimetres puts a room's things hundreds of metres away."""
    if distance_m >= LONG_BASELINE_M and distance_m * range_baselines > FARTHEST_M:
        raise Misdescribed(
            f"with camera {name!r} {distance_m:.0f} m from the first, what they see would be"
            f" {distance_m * range_baselines:.0f} m away; give position_m and --baseline-m in metres"
        )


def _placed(
    cameras: Sequence[Calibrated],
    steady: Sequence[bool],
    distances_m: Sequence[float | None],
    units: Sequence[Unit],
) -> list[Calibration]:
    mount, results = units[0].settings.mount, [camera.calibration for camera in cameras]
    ranges_m: dict[int, float] = {}
    for index in sorted(range(1, len(cameras)), key=lambda index: distances_m[index] is None):
        matches = matches_between(cameras[0].views, cameras[index].views)
        (rays, others), numbers = matches.rays, matches.numbers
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
            if distance_m:
                check_scale(units[index].settings.name, distance_m, float(np.nanmedian(pose.ranges)))
            position_m = mount.position_m + mount.world_from_mount @ pose.towards_second * distance_m
            results[index] = results[index].placed(
                Mount(position_m, mount.world_from_mount @ pose.first_from_second)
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
