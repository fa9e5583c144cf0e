"""SIFT keypoints, and correspondences between two pictures. They stand in for Coates and Ng's SURF."""

from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.vision.pictures import shrunk

LARGEST_PX, MOST_POINTS = 960, 1200
RATIO = 0.8  # Lowe's test


@dataclass(frozen=True, eq=False)
class Keypoints:
    places: Array  # (n, 4): x, y and size in pixels, and the angle in radians
    descriptors: Array  # (n, 128) bytes

    @property
    def pixels(self) -> Array:
        return self.places[:, :2]

    @classmethod
    def none(cls) -> "Keypoints":
        return cls(np.zeros((0, 4), np.float32), np.zeros((0, 128), np.uint8))

    def scaled(self, scale: float) -> "Keypoints":
        places = self.places * [scale, scale, scale, 1] + np.array([1, 1, 0, 0]) * (scale - 1) / 2
        return Keypoints(places.astype(np.float32), self.descriptors)

    def inside(self, mask: Array) -> "Keypoints":
        x, y = np.rint(self.pixels).astype(int).clip(0, np.array(mask.shape[::-1]) - 1).T
        return Keypoints(self.places[mask[y, x]], self.descriptors[mask[y, x]])


def find_keypoints(
    bgr: Image,
    largest_px: int = LARGEST_PX,
    most: int = MOST_POINTS,
    contrast: float = 0.04,
    mask: Array | None = None,
) -> Keypoints:
    """The `most` strongest, within the mask if there is one."""
    small = shrunk(bgr, largest_px)
    within = None if mask is None else shrunk(mask.astype(np.uint8), largest_px)
    sift = cv2.SIFT_create(most if mask is None else 0, contrastThreshold=contrast)
    points, descriptors = sift.detectAndCompute(small, within)
    if not points:
        return Keypoints.none()
    best = np.argsort([-point.response for point in points], kind="stable")[:most]
    places = np.array([(*point.pt, point.size, np.radians(point.angle)) for point in points], np.float32)
    return Keypoints(places[best], descriptors[best].astype(np.uint8)).scaled(bgr.shape[1] / small.shape[1])


def matched_indices(a: Keypoints, b: Keypoints, ratio: float = RATIO) -> tuple[Array, Array]:
    if min(len(a.places), len(b.places)) < 2:
        return np.zeros(0, int), np.zeros(0, int)
    first, second = a.descriptors.astype(np.float32), b.descriptors.astype(np.float32)
    squares = (first * first).sum(1)[:, None] + (second * second).sum(1) - 2 * first @ second.T
    rows, nearest = np.arange(len(first)), squares.argmin(1)
    best, squares[rows, nearest] = squares[rows, nearest], np.inf
    clear = best < ratio**2 * squares.min(1)
    return rows[clear], nearest[clear]


def correspondences(a: Keypoints, b: Keypoints) -> tuple[Array, Array]:
    """Matching pixels, (n, 2) in each picture."""
    in_a, in_b = matched_indices(a, b)
    return a.pixels[in_a], b.pixels[in_b]
