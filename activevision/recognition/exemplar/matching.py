"""SIFT matches that agree on where one of the object's views lies in a picture (Lowe)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array
from activevision.kernels import kernel
from activevision.recognition.exemplar.model import ObjectView
from activevision.vision.keypoints import Keypoints

RATIO, FARTHEST = 0.82, 0.58  # between unit RootSIFT descriptors; geometry weeds out what these let in
VIEWS_TRIED, PLACES_A_VIEW, MOST_MATCHES = 12, 8, 800
LEAST_INLIERS = 4


@dataclass(frozen=True, slots=True, eq=False)
class Placement:
    view: int
    picture_from_view: Array  # (2, 3)
    inliers: int

    @property
    def scale(self) -> float:
        return math.sqrt(abs(np.linalg.det(self.picture_from_view[:, :2])))

    def carry(self, view_px: Array) -> Array:
        return view_px @ self.picture_from_view[:, :2].T + self.picture_from_view[:, 2]


def _rooted(descriptors: Array) -> Array:
    return np.sqrt(descriptors / (descriptors.sum(1, keepdims=True) + 1e-9), dtype=np.float32)


@kernel
def _distinctive(similarities: Array, ends: Array, nearest: Array) -> None:
    """For each keypoint and view, the view's nearest keypoint if it passes the ratio test, else -1."""
    for row in range(len(similarities)):
        start = 0
        for view, end in enumerate(ends):
            best, second, index = -1.0, 0.7, -1
            for column in range(start, end):
                similarity = similarities[row, column]
                if similarity > best:
                    best, second, index = similarity, max(best, second), column
                elif similarity > second:
                    second = similarity
            passes = 1 - best < RATIO**2 * (1 - second) and 2 - 2 * best < FARTHEST**2
            nearest[row, view] = index - start if passes else -1
            start = end


class Matcher:
    def __init__(self, views: Sequence[ObjectView]) -> None:
        self._views = views
        self._descriptors = _rooted(np.concatenate([view.keypoints.descriptors for view in views]))
        self._ends = np.cumsum([len(view.keypoints.places) for view in views])

    def placements(self, keypoints: Keypoints) -> list[Placement]:
        """Best first. Several may show the same object."""
        nearest = np.empty((len(keypoints.places), len(self._views)), np.int32)
        for start in range(0, len(nearest), 256):  # in blocks, which bounds the memory
            block = _rooted(keypoints.descriptors[start : start + 256])
            _distinctive(block @ self._descriptors.T, self._ends, nearest[start : start + 256])
        votes = []
        for index, view in enumerate(self._views):
            rows = np.flatnonzero(nearest[:, index] >= 0)[:MOST_MATCHES]
            if len(rows) >= LEAST_INLIERS:
                taught, seen = view.keypoints.places[nearest[rows, index]], keypoints.places[rows]
                agree = _agreement(taught, seen, view.mask.shape)
                votes.append((int(agree.sum(1).max()), index, taught, seen, agree))
        best = sorted(votes, key=lambda vote: -vote[0])[:VIEWS_TRIED]
        found = [placement for vote in best for placement in self._fitted(*vote[1:])]
        return sorted(found, key=lambda placement: -placement.inliers)

    def _fitted(self, index: int, taught: Array, seen: Array, agree: Array) -> list[Placement]:
        found, free = [], np.ones(len(seen), bool)
        for _ in range(PLACES_A_VIEW):
            group = agree[((agree & free).sum(1) * free).argmax()] & free
            if group.sum() < LEAST_INLIERS:
                break
            free &= ~group
            size_px = max(self._views[index].mask.shape) * np.median(seen[group, 2] / taught[group, 2])
            if fit := _affine(taught[group, :2], seen[group, :2], max(0.035 * size_px, 2)):
                found.append(Placement(index, *fit))
        return found


def _agreement(taught: Array, seen: Array, shape: tuple[int, ...]) -> Array:
    """(n, n): whether two matches imply about the same centre, scale and turn, as in a Hough transform."""
    similarity = seen[:, 2] / taught[:, 2] * np.exp(1j * (seen[:, 3] - taught[:, 3]))
    to_centre = complex(shape[1], shape[0]) / 2 - (taught[:, 0] + 1j * taught[:, 1])
    centres = (seen[:, 0] + 1j * seen[:, 1] + similarity * to_centre).astype(np.complex64)
    similarity, scales = similarity.astype(np.complex64), np.abs(similarity)[:, None]
    alike = np.abs(similarity[:, None] - similarity) < 0.45 * scales
    return alike & (np.abs(centres[:, None] - centres) < 0.25 * max(shape) * scales)


def _affine(taught_px: Array, seen_px: Array, tolerance_px: float) -> tuple[Array, int] | None:
    """A full affine map where the matches bear one, else a similarity; and the distinct places that agree."""
    for estimate, least in ((cv2.estimateAffine2D, 8), (cv2.estimateAffinePartial2D, LEAST_INLIERS)):
        if len(seen_px) < least:
            continue
        matrix, inliers = estimate(taught_px, seen_px, ransacReprojThreshold=tolerance_px, maxIters=300)
        if matrix is None or not np.isfinite(matrix).all():
            continue
        count = min(
            len(set(map(tuple, pixels[inliers.ravel() > 0].round()))) for pixels in (taught_px, seen_px)
        )
        wide, narrow = np.linalg.svd(matrix[:, :2], compute_uv=False)
        if count >= least and np.linalg.det(matrix[:, :2]) > 0 and wide < 1.8 * narrow:
            return matrix, count
    return None
