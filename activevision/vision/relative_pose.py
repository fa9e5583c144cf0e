"""Where one camera is mounted relative to another, from rays to the same scene points."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from activevision.arrays import Array
from activevision.geometry.binocular import turn

LEAST_MATCHES, LEAST_PARALLAX_RAD = 30, math.radians(1)
MISS_RAD, WORST_DOUBT_RAD = math.radians(0.15), math.radians(0.2)


@dataclass(frozen=True, eq=False)
class RelativePose:
    first_from_second: Array
    towards_second: Array  # a unit vector in the first's frame; zero if they share a place
    ranges: Array  # of each match from the first, in baselines; NaN for false ones


def _facing(rays: Array) -> Array:
    """A rotation after which the rays are round +z."""
    return Rotation.align_vectors([[0, 0, 1]], [rays.mean(0)])[0].as_matrix()


def relative_pose(first: Array, second: Array) -> RelativePose | None:
    """From unit rays (n, 3) in each camera's own frame. None unless the matches settle it well."""
    if len(first) < LEAST_MATCHES:
        return None
    turns = _facing(first), _facing(second)
    a, b = first @ turns[0].T, second @ turns[1].T
    ahead = (a[:, 2] > 0.3) & (b[:, 2] > 0.3)
    a, b = (rays[ahead, :2] / rays[ahead, 2:] for rays in (a, b))
    if len(a) < LEAST_MATCHES:
        return None
    essential, inliers = cv2.findEssentialMat(b, a, np.eye(3), cv2.USAC_ACCURATE, 0.9999, MISS_RAD, 5000)
    if essential is None:
        return None
    _, rotation, towards, _ = cv2.recoverPose(essential[:3], b, a, np.eye(3), mask=inliers)
    rotation, towards = turns[0].T @ rotation @ turns[1], turns[0].T @ towards.ravel()
    across = np.linalg.svd(towards[None])[2][1:]

    def unpacked(values: Array) -> tuple[Array, Array]:
        direction = towards + values[3:] @ across
        return turn(values[:3]) @ rotation, direction / np.linalg.norm(direction)

    def misses_rad(values: Array) -> Array:
        turned, direction = unpacked(values)
        normals = np.cross(direction, first)
        return (normals * (second @ turned.T)).sum(1) / (np.linalg.norm(normals, axis=1) + 1e-3)

    fit = least_squares(misses_rad, np.zeros(5), loss="arctan", f_scale=MISS_RAD / 2)
    rotation, towards = unpacked(fit.x)
    normals = np.cross(first, second @ rotation.T)
    ranges = (np.cross(towards, second @ rotation.T) * normals).sum(1) / ((normals**2).sum(1) + 1e-12)
    true = (np.abs(fit.fun) < MISS_RAD) & (ranges > 0)
    if true.sum() < LEAST_MATCHES or 1 / np.median(ranges[true]) < LEAST_PARALLAX_RAD:
        return None
    doubt_rad = np.sqrt(np.diag(np.linalg.pinv(fit.jac.T @ fit.jac))[:3].max()) * fit.fun[true].std()
    return (
        RelativePose(rotation, towards, np.where(true, ranges, np.nan))
        if doubt_rad < WORST_DOUBT_RAD
        else None
    )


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
