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


def correspondences(a: Keypoints, b: Keypoints) -> tuple[Array, Array]:
    """Matching pixels, (n, 2) in each picture."""
    if min(len(a.pixels), len(b.pixels)) < 2:
        return a.pixels[:0], b.pixels[:0]
    nearest = cv2.BFMatcher().knnMatch(
        a.descriptors.astype(np.float32), b.descriptors.astype(np.float32), k=2
    )
    pairs = [
        (best.queryIdx, best.trainIdx) for best, second in nearest if best.distance < RATIO * second.distance
    ]
    in_a, in_b = np.array(pairs, int).reshape(-1, 2).T
    return a.pixels[in_a], b.pixels[in_b]
