"""The affine transfer from an eye's wide camera to its foveal one, learnt online (section 3 of the paper)."""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.binocular import StereoSpec, turn
from activevision.geometry.view import View
from activevision.vision.corners import match_corners, robust_weights
from activevision.vision.depth import DepthMap

WORST_OFFSET_RAD = math.radians(3)
MATCH_RAD, DRIFT_RAD = math.radians(0.15), math.radians(0.01)
LEAST_MATCHES = 6


def _terms(points_m: Array) -> Array:
    """(x / z, y / z, 1 / z, 1) of points in the wide camera's frame."""
    return np.column_stack([points_m[:, :2], np.ones(len(points_m)), points_m[:, 2]]) / points_m[:, 2:]


@dataclass(frozen=True, eq=False)
class Transfer:
    matrix: Array  # (4, 2): from `_terms` to x / z and y / z in the foveal camera
    covariance: Array  # of either column

    @classmethod
    def nominal(cls, spec: StereoSpec) -> Self:
        matrix = np.array([[1, 0], [0, 1], [0, -spec.foveal_drop_m], [0, 0]])
        return cls(matrix, np.diag([0.03, 0.03, 0.005, WORST_OFFSET_RAD / 2]) ** 2)

    def foveal_view(self, wide: View, spec: StereoSpec, range_m: float) -> View:
        """The foveal camera of the same eye, as it sees things at about this range."""
        dropped_m = np.array([0, spec.foveal_drop_m, 0])
        x, y = (
            np.linalg.solve(self.matrix[:2].T, -self.matrix[2] / range_m - self.matrix[3])
            - dropped_m[:2] / range_m
        )
        roll_rad = (self.matrix[1, 0] - self.matrix[0, 1]) / 2
        return View(
            spec.foveal,
            wide.position_m + wide.world_from_camera @ dropped_m,
            wide.world_from_camera @ turn(np.array([-y, x, roll_rad])),
        )

    def updated(
        self, wide_bgr: Image, wide: View, foveal_bgr: Image, spec: StereoSpec, depth: DepthMap
    ) -> Self:
        """After matching the foveal picture, shrunk to the wide one's scale, against the latter's middle."""
        scale = wide.lens.focal_px / spec.foveal.focal_px
        grey = cv2.cvtColor(foveal_bgr, cv2.COLOR_BGR2GRAY)
        small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        size = np.array(small.shape[::-1])
        corner_px = ((np.array(wide_bgr.shape[1::-1]) - size) // 2).clip(0)
        middle = cv2.cvtColor(wide_bgr, cv2.COLOR_BGR2GRAY)[corner_px[1] :, corner_px[0] :][
            : size[1], : size[0]
        ]
        reach_px = np.full(2, WORST_OFFSET_RAD * wide.lens.focal_px)
        in_wide, in_small = match_corners(middle, small, -reach_px, reach_px, 120)
        found = [depth.point_m(ray, 0) for ray in wide.rays(in_wide + corner_px)]
        known = [index for index, point_m in enumerate(found) if point_m is not None]
        if len(known) < LEAST_MATCHES:
            return self
        terms = _terms((np.array([found[i] for i in known]) - wide.position_m) @ wide.world_from_camera)
        rays = spec.foveal.rays((in_small[known] + 0.5) / scale - 0.5)
        misses = rays[:, :2] / rays[:, 2:] - terms @ self.matrix
        weights = robust_weights(np.linalg.norm(misses - np.median(misses, 0), axis=1), MATCH_RAD / 4)
        agreed = np.linalg.norm(misses - np.median(misses, 0), axis=1) < 2 * MATCH_RAD
        if agreed.sum() < max(LEAST_MATCHES, len(known) / 2):
            return self
        weighted = terms.T * weights / MATCH_RAD**2
        drifted = self.covariance + np.diag([0, 0, 0, DRIFT_RAD**2])
        covariance = np.linalg.inv(np.linalg.inv(drifted) + weighted @ terms)
        return replace(self, matrix=self.matrix + covariance @ weighted @ misses, covariance=covariance)
