"""A taught object, and its file: named arrays in a NumPy archive, never a pickle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from activevision.archives import read_archive, write_archive
from activevision.arrays import Array, Image
from activevision.errors import InputError
from activevision.vision.keypoints import Keypoints, find_keypoints
from activevision.vision.pictures import shrunk

FORMAT_VERSION = 1
VIEW_PX, KEYPOINTS_A_VIEW, MOST_VIEWS = 480, 400, 400
CONTRAST = 0.02  # half of SIFT's usual threshold: real packaging is often faint or blurred


@dataclass(frozen=True, eq=False)
class ObjectView:
    """The object from one side, cut out."""

    bgr: Image
    mask: Array
    keypoints: Keypoints
    m_per_px: float  # NaN if the picture gave no scale
    frame_px: Array  # (8, 2), as `Detection.frame_px`; a photograph's four corners stand twice

    @classmethod
    def of(cls, bgr: Image, mask: Array, m_per_px: float = math.nan, frame_px: Array | None = None) -> Self:
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        if frame_px is None:
            frame_px = np.tile(
                np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * (width, height) + (left, top), (2, 1)
            )
        window = np.s_[top : top + height, left : left + width]
        small, small_mask = shrunk(bgr[window], VIEW_PX), shrunk(mask[window].astype(np.uint8), VIEW_PX) > 0
        scale = small.shape[1] / width
        # The background is never the same twice, so the object's own colour takes its place.
        small = np.where(small_mask[..., None], small, np.median(small[small_mask], 0)).astype(np.uint8)
        keypoints = find_keypoints(small, VIEW_PX, KEYPOINTS_A_VIEW, CONTRAST, small_mask)
        return cls(small, small_mask, keypoints, m_per_px / scale, (frame_px - (left, top)) * scale)


@dataclass(frozen=True, eq=False)
class Exemplar:
    views: Sequence[ObjectView]
    size_m: float  # the longest side; NaN if unknown

    def save(self, path: Path) -> None:
        """The pictures are kept, so that other cues can be drawn from them later."""
        pictures = [
            cv2.imencode(
                ".webp", np.dstack([view.bgr, view.mask * np.uint8(254) + 1]), [cv2.IMWRITE_WEBP_QUALITY, 92]
            )[1].ravel()
            for view in self.views
        ]
        arrays = {
            "size_m": self.size_m,
            "pictures": np.concatenate(pictures),
            "picture_bytes": [len(picture) for picture in pictures],
            "places": np.concatenate([view.keypoints.places for view in self.views]),
            "descriptors": np.concatenate([view.keypoints.descriptors for view in self.views]),
            "keypoint_counts": [len(view.keypoints.places) for view in self.views],
            "m_per_px": [view.m_per_px for view in self.views],
            "frames_px": [view.frame_px for view in self.views],
        }
        write_archive(path, FORMAT_VERSION, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with read_archive(path, FORMAT_VERSION, "taught object", "teach it again") as arrays:
            pictures = np.split(arrays["pictures"], np.cumsum(arrays["picture_bytes"])[:-1])
            ends = np.cumsum(arrays["keypoint_counts"])[:-1]
            places, descriptors = arrays["places"].reshape(-1, 4), arrays["descriptors"].reshape(-1, 128)
            if len(places) != len(descriptors):
                raise ValueError("keypoints are missing")
            keypoints = map(Keypoints, np.split(places, ends), np.split(descriptors, ends))
            parts = zip(
                pictures, keypoints, arrays["m_per_px"], arrays["frames_px"].reshape(-1, 8, 2), strict=True
            )
            views = [
                ObjectView(*_decoded(picture), found, scale, frame) for picture, found, scale, frame in parts
            ]
            return cls(views, float(arrays["size_m"]))

    def __post_init__(self) -> None:
        if not 0 < len(self.views) <= MOST_VIEWS:
            raise InputError(
                f"an object takes 1 to {MOST_VIEWS} views, not {len(self.views)}; give fewer pictures"
            )


def _decoded(picture: Array) -> tuple[Image, Array]:
    bgra = cv2.imdecode(picture, cv2.IMREAD_UNCHANGED) if len(picture) else None
    if bgra is None:
        raise ValueError("a picture is damaged")
    # The encoder drops an alpha channel that is opaque all over.
    mask = bgra[..., 3] > 127 if bgra.shape[2] == 4 else np.ones(bgra.shape[:2], bool)
    return np.ascontiguousarray(bgra[..., :3]), mask
