"""The lens and the angles of a camera that only turns and zooms, from its pictures."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import OptimizeResult, least_squares

from activevision.arrays import Array, Image
from activevision.geometry.frames import Mount, Pose, mount_from_camera
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.vision.keypoints import Keypoints, correspondences, find_keypoints

LEAST_MATCHES, MOST_MATCHES = 12, 120
WORST_RESIDUAL = 1 / 400  # of the picture's width
SQUARE_ENOUGH, CLEARLY_BETTER = 0.03, 0.8  # of a pixel's shape, and of the cost of a fit
GUESSED_HFOV_RAD, GUESSED_TILT_RAD = math.radians(55), math.radians(-15)


def landmarks(bgr: Image) -> Keypoints:
    return find_keypoints(bgr, 640, 1000, 0.015)


def overlap(a: Keypoints, b: Keypoints, width_px: int) -> tuple[Array, Array] | None:
    """Matches that one homography explains, or None if the pictures do not clearly overlap."""
    in_a, in_b = correspondences(a, b)
    if len(in_a) < LEAST_MATCHES:
        return None
    # A caption or a clock drawn on the picture stays put while the scene moves.
    moved = np.abs(in_a - in_b).max(1) > 0.5
    if moved.sum() >= max(LEAST_MATCHES, len(in_a) / 3):
        in_a, in_b = in_a[moved], in_b[moved]
    homography, inliers = cv2.findHomography(in_a, in_b, cv2.RANSAC, width_px / 160)
    if homography is None:
        return None
    in_a, in_b = in_a[inliers.ravel() > 0], in_b[inliers.ravel() > 0]
    if min(len(np.unique(pixels.round(), axis=0)) for pixels in (in_a, in_b)) < LEAST_MATCHES:
        return None
    return in_a, in_b


def shift_and_scale(a: Keypoints, b: Keypoints, lens: Lens) -> tuple[Array, float] | None:
    """Where the second picture's centre lies from the first's, and how much larger things look in it."""
    if (matches := overlap(a, b, lens.width_px)) is None:
        return None
    similarity = cv2.estimateAffinePartial2D(
        matches[1], matches[0], ransacReprojThreshold=lens.width_px / 30
    )[0]
    if similarity is None:
        return None
    return similarity @ np.r_[lens.centre_px, 1] - lens.centre_px, 1 / math.hypot(*similarity[0, :2])


@dataclass(frozen=True, eq=False)
class Sweep:
    lens: Lens
    angles_rad: Array  # (n, 2): pan from the first picture's, and true tilt; NaN for one that overlaps none
    pixel_aspect: float = 1.0  # a pixel's width over its height. Unless it is 1, resample and fit again.


def fit_sweep(pictures: Sequence[Keypoints], guess: Lens, places: Array | None = None) -> Sweep | None:
    """Bundle adjustment of pictures at one zoom. Perspective gives the focal length; the arcs, the tilt.

    `places` are roughly where each points, in widths and heights of the view, with axes of either sign.
    """

    def plausible(i: int, j: int, matches: tuple[Array, Array]) -> bool:
        shares = np.abs(np.median(matches[0] - matches[1], 0)) / (guess.width_px, guess.height_px)
        return places is None or bool((np.abs(np.abs(places[i] - places[j]) - shares) < 0.22).all())

    pairs = {
        (i, j): matches
        for i, j in itertools.combinations(range(len(pictures)), 2)
        if (matches := overlap(pictures[i], pictures[j], guess.width_px)) is not None
        and plausible(i, j, matches)
    }
    steps_rad = {pair: np.median(a - b, 0) * [1, -1] / guess.focal_px for pair, (a, b) in pairs.items()}
    angles_rad = np.full((len(pictures), 2), np.nan)
    angles_rad[0] = 0, GUESSED_TILT_RAD
    # Tiles and planks make far pictures seem to overlap. The best overlaps lay them out, and veto those.
    while crossing := [(i, j) for i, j in pairs if np.isnan(angles_rad[i, 0]) != np.isnan(angles_rad[j, 0])]:
        i, j = max(crossing, key=lambda pair: len(pairs[pair][0]))
        known, unknown, sign = (j, i, -1) if np.isnan(angles_rad[i, 0]) else (i, j, 1)
        angles_rad[unknown] = angles_rad[known] + sign * steps_rad[i, j]
    joined = np.isfinite(angles_rad[:, 0])
    pairs = {
        (i, j): matches
        for (i, j), matches in pairs.items()
        if math.dist(angles_rad[j] - angles_rad[i], steps_rad[i, j]) < guess.hfov_rad / 4
    }
    if joined.sum() < 3 or np.ptp(angles_rad[joined, 0]) < guess.hfov_rad / 8:
        return None
    owners = np.concatenate(
        [np.tile(pair, (min(len(matches[0]), MOST_MATCHES), 1)) for pair, matches in pairs.items()]
    ).T
    pixels = np.concatenate(
        [np.array(matches, float)[:, :MOST_MATCHES] for matches in pairs.values()], axis=1
    )

    def unpacked(values: Array) -> tuple[Lens, Array]:
        return replace(guess, hfov_rad=values[0], distortion=values[1]), np.r_[0, values[2:]].reshape(-1, 2)

    def misses_px(values: Array, pixel_aspect: float = 1.0) -> Array:
        lens, angles = unpacked(values)
        square = lens.centre_px + (pixels - lens.centre_px) / [1, pixel_aspect]
        turns = np.array([mount_from_camera(*pair) for pair in angles])
        first, second = np.einsum("snij,snj->sni", turns[owners], lens.rays(square))
        return ((first - second) * lens.focal_px).ravel()

    start = np.r_[guess.hfov_rad, 0, np.nan_to_num(angles_rad).ravel()[1:]]
    lower, upper = np.r_[0.02, -0.6, np.full(len(start) - 2, -7)], np.r_[2.8, 0.6, np.full(len(start) - 2, 7)]

    def fitted(misses: Callable[[Array], Array], start: Array, lower: Array, upper: Array) -> OptimizeResult:
        for loss, scale_px in (("soft_l1", guess.width_px / 100), ("cauchy", guess.width_px / 1000)):
            fit = least_squares(
                misses, start, bounds=(lower, upper), loss=loss, f_scale=scale_px, x_scale="jac", max_nfev=60
            )
            start = fit.x
        return fit

    fit, pixel_aspect = fitted(misses_px, start, lower, upper), 1.0
    free = fitted(
        lambda values: misses_px(values[:-1], values[-1]),
        np.r_[start, 1],
        np.r_[lower, 0.4],
        np.r_[upper, 2.5],
    )
    if abs(free.x[-1] - 1) > SQUARE_ENOUGH and free.cost < CLEARLY_BETTER * fit.cost:
        fit, pixel_aspect = free, float(free.x[-1])
    lens, angles_rad = unpacked(fit.x[: len(start)])
    if np.median(np.abs(fit.fun)) > WORST_RESIDUAL * guess.width_px:
        return None
    return Sweep(
        replace(lens, hfov_rad=float(lens.hfov_rad), distortion=float(lens.distortion)),
        np.where(joined[:, None], angles_rad, np.nan),
        pixel_aspect,
    )


def locate(known: Keypoints, pose: Pose, lens: Lens, seen: Keypoints) -> Pose | None:
    """The pose of a picture that overlaps one whose pose is known. `lens` gives size and distortion."""
    if (matches := overlap(known, seen, lens.width_px)) is None:
        return None

    def view(pan_rad: float, tilt_rad: float, hfov_rad: float) -> View:
        return View.of(replace(lens, hfov_rad=hfov_rad), Mount(), pan_rad, tilt_rad)

    rays = view(pose.pan_rad, pose.tilt_rad, pose.hfov_rad).rays(matches[0])
    scale = float(matches[0].std(0).sum() / matches[1].std(0).sum())
    focal_px = replace(lens, hfov_rad=pose.hfov_rad * max(scale, 1)).focal_px

    def misses_px(values: Array) -> Array:
        return ((view(*values).rays(matches[1]) - rays) * focal_px).ravel()

    start = [pose.pan_rad, pose.tilt_rad, min(pose.hfov_rad * scale, 2.8)]
    fit = least_squares(misses_px, start, loss="soft_l1", f_scale=lens.width_px / 1500, x_scale=pose.hfov_rad)
    return Pose(*fit.x.tolist()) if np.median(np.abs(fit.fun)) < WORST_RESIDUAL * lens.width_px else None
