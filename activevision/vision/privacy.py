"""Blacks out no-look zones, which are ranges of pan and tilt as the first camera sees them."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.frames import Mount, pan_tilt
from activevision.geometry.region import Region
from activevision.geometry.view import View

MASK_PX, POINTING_RAD = 64, math.radians(1)
# Another camera cannot tell how far away a pixel is, so it hides the zone at every range.
_RANGES_M = 1 / np.linspace(1 / 0.4, 1 / 100, 160)


def within(zones: Sequence[Region], mount: Mount, points_m: Array, margin_rad: float = 0.0) -> Array:
    pan_rad, tilt_rad = pan_tilt((points_m - mount.position_m) @ mount.world_from_mount)
    inside = np.zeros(pan_rad.shape, bool)
    for zone in zones:
        off_pan_rad = (
            np.abs((pan_rad - np.mean(zone.pan_rad) + math.pi) % math.tau - math.pi)
            - np.ptp(zone.pan_rad) / 2
        )
        off_tilt_rad = np.abs(tilt_rad - np.mean(zone.tilt_rad)) - np.ptp(zone.tilt_rad) / 2
        inside |= (off_pan_rad * np.cos(tilt_rad) <= margin_rad) & (off_tilt_rad <= margin_rad)
    return inside


def hidden(zones: Sequence[Region], mount: Mount, view: View) -> Array:
    """A coarse mask of the view, on the safe side."""
    lens = view.lens.resized(MASK_PX)
    rays = lens.rays(lens.pixel_grid()) @ view.world_from_camera.T
    ranges_m = _RANGES_M if math.dist(view.position_m, mount.position_m) > 0.01 else _RANGES_M[-1:]
    points_m = view.position_m + ranges_m[:, None, None, None].astype(np.float32) * rays.astype(np.float32)
    return within(zones, mount, points_m, POINTING_RAD + 1 / lens.focal_px).max(0)


def blacked_out(bgr: Image, mask: Array) -> Image:
    covered = cv2.resize(mask.astype(np.uint8), bgr.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.copyTo(bgr, 1 - covered)
