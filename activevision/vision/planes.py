"""The planes among two cameras' matches, and the votes that matches give a pose.

A floor that is matched one tile out fits a false pose exactly, and may outnumber the true matches. Such
matches lie in one plane, so no plane gets more than a few votes.
"""

import math

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from activevision.arrays import Array

SPOT_RAD, FLAT_RAD = math.radians(0.7), math.radians(0.3)
VOTES_A_PLANE, MOST_PLANES = 4, 8


def projected(first: Array, second: Array) -> tuple[Array, Array, Array, Array]:
    """For OpenCV: the matches as points (n, 2) in two planes that face them, and each plane's rotation."""
    turns = [Rotation.align_vectors([[0, 0, 1]], [rays.mean(0)])[0].as_matrix() for rays in (first, second)]
    a, b = first @ turns[0].T, second @ turns[1].T
    ahead = (a[:, 2] > 0.3) & (b[:, 2] > 0.3)
    return a[ahead, :2] / a[ahead, 2:], b[ahead, :2] / b[ahead, 2:], turns[0], turns[1]


def _largest_plane(first: Array, second: Array) -> tuple[Array, Array]:
    """Which matches one homography explains, and that homography, from the first's rays to the second's."""
    a, b, turn_a, turn_b = projected(first, second)
    found = cv2.findHomography(a, b, cv2.RANSAC, FLAT_RAD, maxIters=3000)[0] if len(a) >= 4 else None
    if found is None:
        return np.zeros(len(first), bool), np.eye(3)
    second_from_first = turn_b.T @ found @ turn_a
    for _ in range(3):  # fitted again on the sphere, as a sweep is too wide for one flat picture
        mapped = first @ second_from_first.T
        flat = np.linalg.norm(np.cross(mapped, second), axis=1) < FLAT_RAD * np.linalg.norm(mapped, axis=1)
        rows = np.einsum("nij,nk->nijk", np.cross(second[flat, None], np.eye(3)), first[flat]).reshape(-1, 9)
        second_from_first = np.linalg.eigh(rows.T @ rows)[1][:, 0].reshape(3, 3)
    return flat, second_from_first * np.sign(((first @ second_from_first.T) * second)[flat].sum())


def planes(first: Array, second: Array) -> tuple[list[tuple[Array, Array]], Array]:
    """Each plane's matches and homography, and the other matches, as indices into the unit rays (n, 3).

    A spot that was matched in several views counts once.
    """
    cells = np.c_[first / SPOT_RAD, second / (4 * SPOT_RAD)].round()
    left, found = np.unique(cells, axis=0, return_index=True)[1], list[tuple[Array, Array]]()
    while len(found) < MOST_PLANES and len(left) > VOTES_A_PLANE:
        flat, homography = _largest_plane(first[left], second[left])
        if flat.sum() <= VOTES_A_PLANE:
            break
        found.append((left[flat], homography))
        left = left[~flat]
    return found, left


def votes(first: Array, second: Array, explained: Array) -> int:
    """For the pose that explains these matches."""
    flat, others = planes(first[explained], second[explained])
    return VOTES_A_PLANE * len(flat) + len(others)
