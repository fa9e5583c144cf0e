"""Point correspondences between two pictures. SIFT stands in for the SURF of Coates and Ng."""

from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.vision.pictures import shrunk

LARGEST_PX, MOST_POINTS = 960, 1200
RATIO = 0.8  # Lowe's test


@dataclass(frozen=True, eq=False)
class Keypoints:
    pixels: Array
    descriptors: Array


def find_keypoints(bgr: Image) -> Keypoints:
    small = shrunk(bgr, LARGEST_PX)
    points, descriptors = cv2.SIFT_create(MOST_POINTS).detectAndCompute(small, None)
    pixels = np.reshape([point.pt for point in points], (-1, 2))
    return Keypoints((pixels + 0.5) * bgr.shape[1] / small.shape[1] - 0.5, descriptors)


def correspondences(a: Keypoints, b: Keypoints) -> tuple[Array, Array]:
    """Matching pixels, (n, 2) in each picture."""
    if min(len(a.pixels), len(b.pixels)) < 2:
        return a.pixels[:0], b.pixels[:0]
    nearest = cv2.BFMatcher().knnMatch(a.descriptors, b.descriptors, k=2)
    pairs = [
        (best.queryIdx, best.trainIdx) for best, second in nearest if best.distance < RATIO * second.distance
    ]
    in_a, in_b = np.array(pairs, int).reshape(-1, 2).T
    return a.pixels[in_a], b.pixels[in_b]
