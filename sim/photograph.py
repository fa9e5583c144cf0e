"""The inside of a photograph, as scenery for a virtual camera."""

import math

import cv2
import numpy as np

from activevision.arrays import Image
from activevision.geometry.frames import Mount, pan_tilt
from activevision.geometry.lens import Lens
from activevision.geometry.region import Region
from activevision.geometry.view import View
from activevision.vision.pictures import shrunk
from activevision.vision.registration import resample

FLAT_FIELD_RAD = math.radians(60)  # assumed along the longer side of an ordinary photograph
LARGEST_PX = 16384  # OpenCV's remap counts pixels in 16 bits


class Photograph:
    """Equirectangular if it is 2:1, with pan 0 at its centre; otherwise flat, on a plain ground."""

    def __init__(self, bgr: Image) -> None:
        self._levels = [shrunk(bgr, LARGEST_PX)]
        while min(self._levels[-1].shape[:2]) > 256:
            self._levels.append(shrunk(self._levels[-1], round(max(self._levels[-1].shape) / 1.5)))
        height, width = self._levels[0].shape[:2]
        self._round = abs(width - 2 * height) <= 1
        if self._round:
            self.px_per_rad = width / math.tau
            self.extent = Region((-math.pi, math.pi), (-math.pi / 2, math.pi / 2))
        else:
            self.px_per_rad = max(width, height) / 2 / math.tan(FLAT_FIELD_RAD / 2)
            pan_rad, tilt_rad = (math.atan(side / 2 / self.px_per_rad) for side in (width, height))
            self.extent = Region((-pan_rad, pan_rad), (-tilt_rad, tilt_rad))

    def picture(self, view: View) -> Image:
        index = int(np.clip(math.log(self.px_per_rad / view.lens.focal_px, 1.5), 0, len(self._levels) - 1))
        level = self._levels[index]
        height, width = level.shape[:2]
        if not self._round:
            source = View.of(Lens(width, height, 2 * self.extent.pan_rad[1]), Mount(), 0, 0)
            return resample(level, source, view, cv2.mean(self._levels[-1]))
        pan_rad, tilt_rad = pan_tilt(view.rays(view.lens.pixel_grid()).astype(np.float32))
        x, y = (
            (pan_rad / math.tau + 0.5) * width - 0.5,
            np.clip((0.5 - tilt_rad / math.pi) * height - 0.5, 1, height - 2),
        )
        return cv2.remap(level, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
