"""Gives a camera's pictures square pixels and one size, whatever it sends in the course of a run."""

import math
from functools import partial

import cv2
import numpy as np

from activevision.arrays import Image
from activevision.errors import DeviceError
from activevision.hardware.video.stream import Develop, Video
from activevision.vision.rotations import landmarks, overlap

SAME_ASPECT, SAME_SCALE = 0.015, 0.04  # 1920 x 1088 is 1080p, padded


def same_aspect(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=SAME_ASPECT)


def _resized(bgr: Image, size_px: tuple[int, int]) -> Image:
    if bgr.shape[1::-1] == size_px:
        return bgr
    shrinks = bgr.shape[1] >= size_px[0] and bgr.shape[0] >= size_px[1]
    return cv2.resize(bgr, size_px, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


class Shaped:
    """A picture of a new shape may be the same view squeezed, or another. It is refused until known."""

    def __init__(self, source: Video, sent_px: tuple[int, int], name: str) -> None:
        self.source, self.sent_px, self.size_px, self._name = source, sent_px, sent_px, name
        self.sent_aspect = sent_px[0] / sent_px[1]
        self._shares = {self.sent_aspect: np.ones(2)}  # by aspect: how much of a picture is the first view
        self.strange = False  # whether the last picture was refused
        self.lenient = False  # whether any shape is taken for the same view

    @property
    def view_aspect(self) -> float:
        return self.size_px[0] / self.size_px[1]

    def square(self, view_aspect: float) -> None:
        """The side that was squeezed is stretched, so that no detail is lost."""
        width_px, height_px = self.size_px = self.sent_px
        if not same_aspect(view_aspect, self.sent_aspect):
            self.size_px = (
                max(width_px, round(height_px * view_aspect)),
                max(height_px, round(width_px / view_aspect)),
            )

    async def next_picture(self) -> Develop:
        return partial(self._fitted, await self.source.next_picture())

    def _fitted(self, develop: Develop) -> Image:
        height_px, width_px = (bgr := develop()).shape[:2]
        known = [
            shares for aspect, shares in self._shares.items() if same_aspect(aspect, width_px / height_px)
        ]
        self.strange = not known and not self.lenient
        if self.strange:
            raise DeviceError(
                f"the video of {self._name} changed from {self.sent_px[0]} x {self.sent_px[1]} to"
                f" {width_px} x {height_px}, and may show another view; set it back, or start the run again"
            )
        x, y = np.rint((1 - known[0]) / 2 * (width_px, height_px)).astype(int) if known else (0, 0)
        return _resized(bgr[y : height_px - y, x : width_px - x], self.size_px)

    def learn(self, old: Image, new: Image) -> None:
        """From two pictures as sent, of one place. A shape that shows less than the first stays refused."""
        known, seen = (landmarks(_resized(bgr, self.sent_px)) for bgr in (old, new))
        matches = overlap(known, seen, self.sent_px[0])
        if matches is not None and ((scales := matches[1].std(0) / matches[0].std(0)) < 1 + SAME_SCALE).all():
            shares = np.where(scales > 1 - SAME_SCALE, 1, scales)
            self._shares, self.strange = self._shares | {new.shape[1] / new.shape[0]: shares}, False
