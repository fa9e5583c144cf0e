"""The first stage: a cascade over every position, scale and pose."""

import math
from functools import lru_cache

import numpy as np

from activevision.arrays import Array
from activevision.kernels import in_parallel, kernel
from activevision.recognition.boosted.channels import (
    POSE_RAD,
    POSES,
    STRIDE_PX,
    WINDOW_PX,
    Channels,
    feature_places,
)
from activevision.recognition.boosted.forest import Forest, add_scores
from activevision.recognition.boosted.windows import Pyramid

DENSE_TREES = 48
# Each step keeps a share of a level's windows, so a cluttered picture costs no more than a bare one.
STEPS = ((0.02, 160), (0.003, None))  # (share kept, last tree then applied)
LEAST_KEPT = 150
_LEAF_UNITS = 100


@kernel
def _dense_scores(values: Array, places: Array, thresholds: Array, leaves: Array, scores: Array) -> None:
    """Score consecutive windows. Every node is read, so that the loop has no branch and vectorises."""
    for first in range(0, len(scores), 4096):
        block = scores[first : first + 4096]
        for tree in range(len(leaves)):
            p, t, leaf = places[tree], thresholds[tree], leaves[tree]
            f0, f1, f2, f3 = (
                values[first + p[0] :],
                values[first + p[1] :],
                values[first + p[2] :],
                values[first + p[3] :],
            )
            f4, f5, f6 = values[first + p[4] :], values[first + p[5] :], values[first + p[6] :]
            t0, t1, t2, t3, t4, t5, t6 = t[0], t[1], t[2], t[3], t[4], t[5], t[6]
            l0, l1, l2, l3, l4, l5, l6, l7 = (
                leaf[0],
                leaf[1],
                leaf[2],
                leaf[3],
                leaf[4],
                leaf[5],
                leaf[6],
                leaf[7],
            )
            for i in range(len(block)):
                a, b = (l0 if f3[i] < t3 else l1), (l2 if f4[i] < t4 else l3)
                c, d = (l4 if f5[i] < t5 else l5), (l6 if f6[i] < t6 else l7)
                left, right = (a if f1[i] < t1 else b), (c if f2[i] < t2 else d)
                block[i] += left if f0[i] < t0 else right


@kernel
def _distinct(windows: Array, most: int) -> Array:
    """Indices of the first `most` windows that no earlier kept one repeats in place, scale and pose."""
    kept, count = np.empty(most, np.int64), 0
    for i in range(len(windows)):
        x, y, length, angle = windows[i, 0], windows[i, 1], windows[i, 2], windows[i, 3]
        for j in kept[:count]:
            near = (x - windows[j, 0]) ** 2 + (y - windows[j, 1]) ** 2 < 0.05 * length * windows[j, 2]
            if near and 0.75 < length / windows[j, 2] < 1.33 and math.cos(angle - windows[j, 3]) > 0.85:
                break
        else:
            kept[count] = i
            count += 1
            if count == most:
                break
    return kept[:count]


def levels_for(pyramid: Pyramid, lengths_px: tuple[float, float]) -> list[int]:
    low, high = lengths_px
    return [
        k
        for k in range(len(pyramid.levels))
        if low / 1.13 <= WINDOW_PX * pyramid.shrink(k) <= high * 1.13
        and min(pyramid.levels[k].shape[:2]) >= 8
    ]


def windows_at(pyramid: Pyramid, level: int, channels: Channels, poses: Array, numbers: Array) -> Array:
    rows, columns = np.divmod(numbers, channels.pitch)
    centres = (np.column_stack([columns, rows]) * STRIDE_PX + 1) / pyramid.scales[level] - 0.5
    return np.column_stack(
        [centres, np.full(len(numbers), WINDOW_PX * pyramid.shrink(level)), poses * POSE_RAD]
    )


@lru_cache(maxsize=32)  # a camera's levels have the same sizes in every frame
def _node_places(forest: Forest, height: int, pitch: int) -> Array:
    return feature_places(height, pitch).take(forest.features, axis=1)


def scan_level(forest: Forest, channels: Channels, wanted_poses: Array) -> tuple[Array, Array, Array]:
    """Pose, window number and score of the windows that pass every step."""
    places = _node_places(forest, channels.height, channels.pitch)
    leaves = np.clip(np.rint(forest.leaves[:DENSE_TREES] * _LEAF_UNITS), -127, 127).astype(np.int8)
    dense = np.zeros((len(wanted_poses), channels.rows * channels.pitch), np.int16)
    for pose, row in zip(wanted_poses, dense, strict=True):
        _dense_scores(channels.values, places[pose], forest.thresholds, leaves, row)
    dense.reshape(-1, channels.pitch)[:, channels.columns :] = np.iinfo(np.int16).min
    total, done = len(wanted_poses) * channels.rows * channels.columns, len(leaves)
    scores, index = dense.ravel(), None
    for share, last in STEPS:
        count = min(int(total * share) + LEAST_KEPT, total)
        # The cut is estimated from a sample; ties, as on a blank wall, are broken by order.
        step = max(count // 300, 1)
        rank = max(len(scores[::step]) - count // step, 0)
        kept = np.flatnonzero(
            scores >= np.partition(scores[::step].astype(np.float32), rank)[rank].astype(scores.dtype)
        )
        kept = (
            kept if len(kept) < 2 * count else np.sort(kept[np.argsort(-scores[kept], kind="stable")[:count]])
        )
        scores = (scores[kept] / (_LEAF_UNITS if index is None else 1)).astype(np.float32)
        index = kept if index is None else index[kept]
        slots, numbers = np.divmod(index, dense.shape[1])
        bounds, trees = np.searchsorted(slots, np.arange(POSES + 1)), slice(done, last)
        for slot, pose in enumerate(wanted_poses):
            part = slice(bounds[slot], bounds[slot + 1])
            add_scores(
                channels.values,
                numbers[part],
                places[pose, trees],
                forest.thresholds[trees],
                forest.leaves[trees],
                scores[part],
            )
        done = last or 0
    return wanted_poses[slots], numbers, scores


def best_distinct(windows: Array, scores: Array, most: int) -> Array:
    """Indices of the best windows, without near repeats."""
    order = np.argsort(-scores, kind="stable")
    return order[_distinct(windows[order], most)]


def scan(forest: Forest, poses: Array, pyramid: Pyramid, lengths_px: tuple[float, float], most: int) -> Array:
    """The `most` likeliest windows of the given lengths."""

    def one(level: int) -> Array:
        channels = Channels(pyramid.levels[level])
        found_poses, numbers, scores = scan_level(forest, channels, poses)
        return np.column_stack([windows_at(pyramid, level, channels, found_poses, numbers), scores])

    found = np.vstack([np.empty((0, 5)), *in_parallel(one, levels_for(pyramid, lengths_px))])
    return found[best_distinct(found[:, :4], found[:, 4], most), :4]
