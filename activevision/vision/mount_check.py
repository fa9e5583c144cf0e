"""Whether two cameras' pictures bear out what is said of their mounts."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import OptimizeResult, least_squares
from scipy.spatial.transform import Rotation

from activevision.arrays import Array
from activevision.geometry.frames import Mount, angle_between
from activevision.vision.planes import votes
from activevision.vision.relative_pose import (
    LEAST_MATCHES,
    LEAST_VOTES,
    MISS_RAD,
    TOGETHER_M,
    epipolar_misses_rad,
    judged,
    nudged,
    relative_pose,
    shared_place,
)
from activevision.vision.view_matches import Matches

RANGE_TOLERANCE = 0.04
TOLERANCES_RAD = math.radians(0.2), math.radians(1)  # of the rotation, however short or long the baseline
DIRECTION_RAD, TOGETHER_RAD = math.radians(4), math.radians(2.5)
# How far off each may well be: the rotation, the baseline's direction, two focal lengths, two distortions.
SPREADS = np.r_[np.radians([5, 5, 5, 1, 1]), 0.02, 0.02, 0.1, 0.1]
NOISE_RAD = MISS_RAD / 2


@dataclass(frozen=True)
class Finding:
    agrees: bool | None  # None if the pictures cannot tell
    range_baselines: float = math.nan  # of the usual matched point


def _corrected(matches: Matches, values: Array) -> Array:
    """The rays, had the lenses been known better. A rig file's lens is a data sheet's."""
    outward = matches.rays - matches.axes * (matches.rays * matches.axes).sum(-1, keepdims=True)
    gains = values[5:7, None, None] + values[7:9, None, None] * (outward**2).sum(-1, keepdims=True)
    rays = matches.rays + gains * outward
    return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def _fitted(matches: Matches, said: tuple[Array, Array], scales: tuple[float, ...]) -> OptimizeResult:
    def misses(values: Array, scale: float) -> Array:
        (first, second), (rotation, towards) = _corrected(matches, values), nudged(*said, values)
        noises = epipolar_misses_rad(first, second @ rotation.T, towards) / NOISE_RAD
        # Only the matches may be false, so the robust loss is applied here and spares the priors.
        return np.r_[noises / np.sqrt(1 + (noises / scale) ** 2), values / SPREADS]

    values = np.zeros(len(SPREADS))
    for scale in scales:
        values = (fit := least_squares(misses, values, x_scale=SPREADS, args=(scale,), max_nfev=30)).x
    return fit


def _turn_rad(a: Array, b: Array) -> float:
    return float(Rotation.from_matrix(a @ b.T).magnitude())


def check_mounts(matches: Matches, first: Mount, second: Mount) -> Finding:
    """The rays are in each mount's own frame. Pictures cannot tell the baseline's length."""
    rotation = first.world_from_mount.T @ second.world_from_mount
    baseline_m = (second.position_m - first.position_m) @ first.world_from_mount
    if len(matches.numbers) < LEAST_MATCHES:
        return Finding(None)
    if np.linalg.norm(baseline_m) <= TOGETHER_M:
        pose = shared_place(*matches.rays)
        return Finding(_turn_rad(pose.first_from_second, rotation) < TOGETHER_RAD if pose else None)
    said = rotation, baseline_m / np.linalg.norm(baseline_m)
    fit = min((_fitted(matches, said, scales) for scales in ((2, 1), (12, 4, 1))), key=lambda each: each.cost)
    a, b = _corrected(matches, fit.x)
    near = judged(a, b, *nudged(*said, fit.x), MISS_RAD)
    if votes(a, b, near.true) >= LEAST_VOTES and near.true.sum() >= max(LEAST_MATCHES, len(a) / 4):
        usual = float(np.nanmedian(near.ranges))
        tolerance_rad = np.clip(RANGE_TOLERANCE / usual, *TOLERANCES_RAD)
        doubt_rad = math.sqrt(np.diag(np.linalg.inv(fit.jac.T @ fit.jac))[:3].max())
        off_rad, aside_rad = math.hypot(*fit.x[:3]), angle_between(near.towards_second, said[1])
        near_enough = off_rad < tolerance_rad and off_rad + doubt_rad < 1.25 * tolerance_rad
        if near_enough and aside_rad < DIRECTION_RAD:
            return Finding(True, usual)
        if off_rad > tolerance_rad + 2 * doubt_rad or aside_rad > 2 * DIRECTION_RAD:
            return Finding(False)
        return Finding(None)
    # Nothing near what was said fits. That counts only if something else does.
    other = relative_pose(matches.rays[0], matches.rays[1], 2 * MISS_RAD, math.radians(1))
    far = other and (
        _turn_rad(other.first_from_second, rotation) > 3 * TOLERANCES_RAD[1]
        or angle_between(other.towards_second, said[1]) > 3 * DIRECTION_RAD
    )
    return Finding(False if far else None)
