"""The shape of a cut-out, in terms that do not change as it turns in the picture."""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from activevision.arrays import Array


@dataclass(frozen=True, slots=True, eq=False)
class Outline:
    hull_px: Array
    length_px: float
    area_px: float
    shape: Array  # logs of its elongation, and of how well it fills its hull and its rectangle

    @classmethod
    def of(cls, mask: Array) -> Self:
        contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        hull = cv2.convexHull(np.vstack(contours))
        width_px, length_px = sorted(side + 1 for side in cv2.minAreaRect(hull)[1])
        area_px, hull_area_px = float(mask.sum()), cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2 + 1
        shape = np.log([length_px / width_px, area_px / hull_area_px, hull_area_px / (length_px * width_px)])
        return cls(hull.reshape(-1, 2).astype(np.float32), length_px, area_px, shape)

    @property
    def girth_px(self) -> float:
        return math.sqrt(self.area_px)

    @property
    def box_px(self) -> Array:
        return np.r_[self.hull_px.min(0), self.hull_px.max(0) + 1].astype(float)
