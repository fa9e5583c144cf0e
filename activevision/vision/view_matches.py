"""Rays to the same things, from the pictures of two cameras."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import radians

import numpy as np
from scipy.spatial import KDTree

from activevision.arrays import Array
from activevision.geometry.view import View
from activevision.vision.keypoints import Keypoints, matched_indices

LEAST_COMMON_POINTS = 8
SAME_SPOT_RAD, OTHER_SPOT_RAD = radians(0.25), radians(3)
Views = Sequence[tuple[View, Keypoints]]


@dataclass(frozen=True, eq=False)
class Matches:
    rays: Array  # (2, n, 3): from the first camera and the second, each in the frame of its views
    axes: Array  # (2, n, 3): where the middle of the picture pointed
    numbers: Array  # (n,): tell the first camera's keypoints apart


def matches_between(first: Views, second: Views) -> Matches:
    rays, axes, numbers = [np.zeros((2, 0, 3))], [np.zeros((2, 0, 3))], [np.zeros(0, int)]
    for index, (view, known) in enumerate(first):
        for other, seen in second:
            here, there = matched_indices(known, seen, 0.7)
            if len(here) >= LEAST_COMMON_POINTS:
                rays.append(np.array([view.rays(known.pixels[here]), other.rays(seen.pixels[there])]))
                middles = np.array([[view.world_from_camera[:, 2]], [other.world_from_camera[:, 2]]])
                axes.append(middles.repeat(len(here), 1))
                numbers.append(index * 100_000 + here)
    a, b = pairs = np.hstack(rays)
    kept = _unambiguous(a, b) & _unambiguous(b, a)
    return Matches(pairs[:, kept], np.hstack(axes)[:, kept], np.concatenate(numbers)[kept])


def _unambiguous(rays: Array, others: Array) -> Array:
    """A tile matches its twins in other views too, and enough of them agree on a wrong pose."""
    a, b = KDTree(rays).query_pairs(SAME_SPOT_RAD, output_type="ndarray").T
    torn = np.linalg.norm(others[a] - others[b], axis=1) > OTHER_SPOT_RAD
    return ~np.isin(np.arange(len(rays)), np.r_[a[torn], b[torn]])
