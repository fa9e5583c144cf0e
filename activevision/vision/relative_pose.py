"""Where one camera is mounted relative to another, from rays to the same scene points."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from activevision.arrays import Array
from activevision.geometry.binocular import turn
from activevision.vision.planes import planes, projected, votes

LEAST_MATCHES, LEAST_PARALLAX_RAD = 30, math.radians(1)
TOGETHER_M = 0.1  # cameras this close share a place, and give no range
MISS_RAD, WORST_DOUBT_RAD = math.radians(0.15), math.radians(0.2)
MOST_DRAWN, SHARED = 5, 0.25
CHANCE = 0.15  # of the most that any pose explains; stray matches alone give less
LEAST_VOTES, LEAD = 12, 1.2  # three planes' worth; and how far ahead of the next the best must be


@dataclass(frozen=True, eq=False)
class RelativePose:
    first_from_second: Array
    towards_second: Array  # a unit vector in the first's frame; zero if they share a place
    ranges: Array  # of each match from the first, in baselines; NaN for false ones

    @property
    def true(self) -> Array:
        return np.isfinite(self.ranges)


def epipolar_misses_rad(first: Array, second: Array, towards: Array) -> Array:
    """How far each pair of rays, in one frame, is from meeting."""
    normals = np.cross(towards, first)
    return (normals * second).sum(1) / (np.linalg.norm(normals, axis=1) + 1e-3)


def judged(first: Array, second: Array, rotation: Array, towards: Array, miss_rad: float) -> RelativePose:
    """This pose, with the ranges of the matches that it explains."""
    turned = second @ rotation.T
    normals = np.cross(first, turned)
    ranges = (np.cross(towards, turned) * normals).sum(1) / ((normals**2).sum(1) + 1e-12)
    true = (np.abs(epipolar_misses_rad(first, turned, towards)) < miss_rad) & (ranges > 0)
    return RelativePose(rotation, towards, np.where(true, ranges, np.nan))


def _guessed(first: Array, second: Array, miss_rad: float) -> tuple[Array, Array] | None:
    """The rotation and the direction that most matches agree on."""
    if len(first) < 8:
        return None
    a, b, *turns = projected(first, second)
    if len(a) < 8:
        return None
    essential, inliers = cv2.findEssentialMat(b, a, np.eye(3), cv2.USAC_ACCURATE, 0.9999, miss_rad, 5000)
    if essential is None:
        return None
    _, rotation, towards, _ = cv2.recoverPose(essential[:3], b, a, np.eye(3), mask=inliers)
    return turns[0].T @ rotation @ turns[1], turns[0].T @ towards.ravel()


def nudged(rotation: Array, towards: Array, values: Array) -> tuple[Array, Array]:
    """By three angles of rotation and two of direction."""
    direction = towards + values[3:5] @ np.linalg.svd(towards[None])[2][1:]
    return turn(values[:3]) @ rotation, direction / np.linalg.norm(direction)


def _refined(
    first: Array, second: Array, guess: tuple[Array, Array], miss_rad: float
) -> tuple[RelativePose, float]:
    """The nearest best pose, and the doubt about its rotation."""

    def misses_rad(values: Array) -> Array:
        rotation, towards = nudged(*guess, values)
        return epipolar_misses_rad(first, second @ rotation.T, towards)

    fit = least_squares(misses_rad, np.zeros(5), loss="arctan", f_scale=miss_rad / 2)
    pose = judged(first, second, *nudged(*guess, fit.x), miss_rad)
    if pose.true.sum() < LEAST_MATCHES:
        return pose, math.inf
    return pose, np.sqrt(np.diag(np.linalg.pinv(fit.jac.T @ fit.jac))[:3].max()) * fit.fun[pose.true].std()


def _guesses(first: Array, second: Array, miss_rad: float) -> Iterator[tuple[Array, Array]]:
    """From the matches that no earlier guess explains; then from each plane, which random draws blur."""
    left = np.ones(len(first), bool)
    for _ in range(MOST_DRAWN):
        if not (guess := _guessed(first[left], second[left], miss_rad)):
            break
        yield guess
        left &= ~judged(first, second, *guess, 2 * miss_rad).true
    for _, homography in planes(first, second)[0]:
        _, turns, shifts, _ = cv2.decomposeHomographyMat(homography, np.eye(3))
        readings = [
            (rotation.T, -rotation.T @ shift.ravel() / length)
            for rotation, shift in zip(turns, shifts, strict=True)
            if (length := np.linalg.norm(shift)) > 1e-6
        ]
        if readings:
            yield max(
                readings, key=lambda each: judged(first, second, each[0], each[1], 2 * miss_rad).true.sum()
            )


def relative_pose(
    first: Array, second: Array, miss_rad: float = MISS_RAD, worst_doubt_rad: float = WORST_DOUBT_RAD
) -> RelativePose | None:
    """From unit rays (n, 3) in each camera's own frame. None unless the matches settle it well."""
    if len(first) < LEAST_MATCHES:
        return None
    found = [_refined(first, second, guess, miss_rad) for guess in _guesses(first, second, miss_rad)]
    # Of poses that explain much the same matches, the one that explains fewer only fits them worse.
    rivals: list[tuple[RelativePose, float]] = []
    for pose, doubt_rad in sorted(found, key=lambda rival: -rival[0].true.sum()):
        if rivals and pose.true.sum() < CHANCE * rivals[0][0].true.sum():
            break
        if all((pose.true & better.true).sum() < SHARED * pose.true.sum() for better, _ in rivals):
            rivals.append((pose, doubt_rad))
    if not rivals:
        return None
    counts = [votes(first, second, pose.true) for pose, _ in rivals]
    best, doubt_rad = rivals[np.argmax(counts)]
    *_, against, support = 0, *sorted(counts)
    if support < max(LEAST_VOTES, LEAD * against) or doubt_rad > worst_doubt_rad:
        return None
    return best if 1 / np.nanmedian(best.ranges) >= LEAST_PARALLAX_RAD else None


def shared_place(first: Array, second: Array) -> RelativePose | None:
    """For cameras so close together that only a rotation tells them apart."""
    if len(first) < LEAST_MATCHES:
        return None

    def agreeing(chosen: Array) -> Array:
        rotation = Rotation.align_vectors(first[chosen], second[chosen])[0]
        return np.linalg.norm(rotation.apply(second) - first, axis=1) < LEAST_PARALLAX_RAD

    draws = np.random.default_rng(0).random((200, len(first))).argsort(1)[:, :3]
    true = max(
        (agreeing(draw) for draw in draws if np.ptp(first[draw], axis=0).max() > 0.05),
        key=np.sum,
        default=draws[0] < 0,
    )
    if true.sum() < max(LEAST_MATCHES, len(first) / 3):
        return None
    return RelativePose(
        Rotation.align_vectors(first[true], second[true])[0].as_matrix(),
        np.zeros(3),
        np.full(len(first), np.nan),
    )
