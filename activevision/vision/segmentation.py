"""Figure-ground segmentation of the fixated object from its 3D points (Eklundh and Björkman, section 5)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from activevision.arrays import Array, Image
from activevision.geometry.lens import Lens

WORKING_PX = 160
BANDWIDTH, VALLEY, CLUSTER_SAMPLES = 0.22, 0.6, 300  # the first in lengths of the object
MOST_GROWTH, FIGURE_VOTE = 1.3, 1.0  # the vote is in log-odds, as those of the colours are
ON_PLANE_M = 0.005
MOST_SLOPE_RAD = math.radians(12)  # of a support, where gravity is known
PLANE_TRIES, PLANE_SAMPLES = 150, 1200


@dataclass(frozen=True, eq=False)
class Segment:
    mask: Array  # bool, the size of the picture
    centre_m: Array  # of the visible surface, in the camera's frame


def segment(
    bgr: Image, depth_m: Array, lens: Lens, seed_px: Array, size_m: float, up: Array | None = None
) -> Segment | None:
    """The object at `seed_px`, expected to be `size_m` long. `depth_m` may be a reduced map, with NaNs.

    `up` is gravity's opposite in the camera's frame.
    """
    small = lens.resized(WORKING_PX)
    size = (small.width_px, small.height_px)
    pixels = small.pixel_grid()
    depth_m = _cleaned(cv2.resize(depth_m.astype(np.float32), size, interpolation=cv2.INTER_NEAREST_EXACT))
    points_m = (
        np.dstack([(pixels - small.centre_px) / small.focal_px, np.ones_like(depth_m)]) * depth_m[..., None]
    )
    valid = np.isfinite(depth_m)
    if valid.sum() < 100:
        return None
    off_px = np.linalg.norm(pixels - seed_px * WORKING_PX / lens.width_px, axis=2)
    size_px = (
        size_m * small.focal_px / np.median(depth_m[valid & (off_px <= np.percentile(off_px[valid], 2))])
    )
    height_m = _heights(points_m, valid & (off_px > 0.3 * size_px), up)
    raised = valid & (height_m > ON_PLANE_M)
    near_seed = raised & (off_px < max(0.5 * size_px, 6))
    if near_seed.sum() < 10:
        raised, near_seed = valid, valid & (off_px < max(0.25 * size_px, 6))  # flat: colour must tell
        if not near_seed.any():
            return None
    closest = near_seed & (off_px <= np.percentile(off_px[near_seed], 15))
    centre_m = mean_shift(points_m[raised], np.median(points_m[closest], 0)[None], 0.3 * size_m)[0]
    distance = np.linalg.norm(points_m - centre_m, axis=2) / size_m
    close = raised & (distance < 1)
    if not close.any():
        return None
    joined = close.copy()
    joined[close] = _same_cluster(points_m[close], centre_m, BANDWIDTH * size_m)
    cluster = _piece(joined & (distance < 0.8) & ~_steps(depth_m, size_m), closest)
    if not cluster.any():
        return None
    colours = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
    support, far = np.abs(height_m) < ON_PLANE_M, distance > 1
    masks = []
    for foreign in (far | (close & ~joined), far):
        mask = cluster
        for _ in range(2):
            mask = _tidied(_follow_colours(colours, mask, valid & ~mask, support, foreign), cluster)
            mask = mask if (mask & cluster).any() else cluster
        masks.append(mask)
    # Colours may mend a split of one object, but much growth across a valley is a neighbour.
    mask = masks[1] if masks[1].sum() < MOST_GROWTH * masks[0].sum() else masks[0]
    full = cv2.resize(mask.astype(np.uint8) * 255, bgr.shape[1::-1], interpolation=cv2.INTER_LINEAR) > 127
    return Segment(full, np.median(points_m[mask & cluster], 0))


def _kernel(a_m: Array, b_m: Array, bandwidth_m: float) -> Array:
    return np.exp(
        cdist(a_m, b_m, "sqeuclidean").astype(np.float32) / np.float32(-2 * bandwidth_m**2)
    ) + np.float32(1e-20)


def _sample(points_m: Array) -> Array:
    return points_m[np.random.default_rng(0).permutation(len(points_m))[:CLUSTER_SAMPLES]]


def mean_shift(points_m: Array, starts_m: Array, bandwidth_m: float) -> Array:
    """The modes of the points' density that lie uphill of each start."""
    points_m = (
        _sample(points_m[cdist(points_m, starts_m[:1]).ravel() < 4 * bandwidth_m])
        if len(starts_m) == 1
        else points_m
    )
    for _ in range(6 if len(points_m) else 0):
        weights = _kernel(starts_m, points_m, bandwidth_m / 2)
        starts_m = weights @ points_m / weights.sum(1, keepdims=True)
    return starts_m


def _same_cluster(points_m: Array, centre_m: Array, bandwidth_m: float) -> Array:
    """Whether each point's mode is joined to the centre with no valley in the density between them."""
    sample_m = _sample(points_m)
    modes_m = mean_shift(sample_m, sample_m, bandwidth_m)
    line_m = centre_m + np.linspace(0, 1, 7)[:, None, None] * (modes_m - centre_m)
    density = _kernel(line_m.reshape(-1, 3), sample_m, bandwidth_m / 2).sum(1).reshape(7, -1)
    joined = density.min(0) > VALLEY * np.minimum(density[0], density[-1])
    return joined[KDTree(sample_m).query(points_m)[1]]


def _cleaned(depth_m: Array) -> Array:
    """Without the speckles and small holes that would cut an object into pieces."""
    lowest, highest = (cv2.medianBlur(np.nan_to_num(depth_m, nan=fill), 5) for fill in (0, 99))
    return np.where((lowest > 0) & (highest < 99), (lowest + highest) / 2, depth_m)


def _heights(points_m: Array, usable: Array, up: Array | None) -> Array:
    """Above the plane that most of the surroundings lie on; infinite if there is no such support."""
    none = np.full(points_m.shape[:2], np.inf)
    sample_m = points_m[usable][:: max(usable.sum() // PLANE_SAMPLES, 1)]
    if len(sample_m) < 50:
        return none
    a, b, c = sample_m[np.random.default_rng(0).integers(len(sample_m), size=(3, PLANE_TRIES))]
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    usable_normals = np.abs(normals).sum(1) > 0.5
    if up is not None:
        normals[: PLANE_TRIES // 4] = up
        usable_normals &= np.abs(normals @ up) > math.cos(MOST_SLOPE_RAD)
    normals *= -np.sign((normals * a).sum(1, keepdims=True))  # towards the camera
    heights_m = sample_m @ normals.T - (normals * a).sum(1)
    on = np.abs(heights_m) < ON_PLANE_M
    # Nothing shows just under a table's top, whereas a plane through objects has much there.
    under = (heights_m < -2 * ON_PLANE_M) & (heights_m > -0.15)
    merit = (on.sum(0) - (2 if up is None else 0.25) * under.sum(0)) * usable_normals
    best = merit.argmax()
    if merit[best] < 0.06 * len(sample_m):
        return none
    support_m = sample_m[on[:, best]]
    normal = np.linalg.svd(support_m - support_m.mean(0), full_matrices=False)[2][2]
    return (points_m - support_m.mean(0)) @ (normal * np.sign(normal @ normals[best]))


def _steps(depth_m: Array, size_m: float) -> Array:
    """Where the depth jumps, as it does between an object and the one behind it."""
    kernel = np.ones((3, 3), np.uint8)
    spread_m = cv2.dilate(np.nan_to_num(depth_m, nan=0), kernel) - cv2.erode(
        np.nan_to_num(depth_m, nan=99), kernel
    )
    return spread_m > max(0.02, 0.1 * size_m)


def _piece(mask: Array, seed: Array) -> Array:
    """The connected part of a mask that holds most of the seed."""
    labels = cv2.connectedComponents(mask.astype(np.uint8), connectivity=4)[1]
    votes = np.bincount(labels[seed & mask], minlength=2)
    return labels == votes.argmax() if votes.any() else np.zeros_like(mask)


def _follow_colours(bgr: Image, figure: Array, ground: Array, support: Array, foreign: Array) -> Array:
    """Disparities are blank on plain surfaces and spill over edges, so the two sides' colours vote too."""
    lab = cv2.cvtColor(bgr, cv2.COLOR_BGR2Lab)
    bins = np.ravel_multi_index(tuple(np.moveaxis(lab // np.array([32, 8, 8], np.uint8), 2, 0)), (8, 32, 32))
    depth_px, gap_px = (
        cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, 3) for side in (figure, ~figure)
    )
    span_px = math.sqrt(figure.sum())
    # A blank next to the figure may be a plain part of it; further out it is background.
    around = (gap_px > np.where(ground, 2, 0.3 * span_px)) & (gap_px < 6 + span_px)
    inside, outside = (
        np.bincount(bins.ravel(), weights.ravel(), 8192) / (weights.sum() + 1) + 1e-3
        for weights in (np.minimum(depth_px, span_px) ** 1.5, around)
    )
    by_colour = np.log(inside / outside).clip(-3, 3)[bins]
    by_depth = np.select([foreign, figure, support], [-3, np.where(support, 0.2, FIGURE_VOTE), -1.2], -0.2)
    by_depth -= 4 * gap_px / span_px
    votes = (by_colour + by_depth).clip(-3, 3).astype(np.float32)
    return cv2.ximgproc.guidedFilter(bgr, votes, 2, 150.0) > 0


def _tidied(mask: Array, seed: Array) -> Array:
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))
    opened = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, kernel)
    return _piece(cv2.morphologyEx(opened, cv2.MORPH_CLOSE, kernel, iterations=2) > 0, seed)
