"""The room as the first camera saw it, with the scan path."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from activevision.app.output.drawing import WHITE, Colour, draw_label
from activevision.arrays import Array, Image
from activevision.geometry.frames import direction, pan_tilt
from activevision.geometry.view import View

WIDTH_PX = 1600


def panorama(views: Sequence[tuple[View, Image]], path: Sequence[tuple[Array, Colour]]) -> Image:
    """Equirectangular. `path` has a world ray and a colour for each fixation, numbered from 1."""
    middle_rad = pan_tilt(np.sum([view.world_from_camera[:, 2] for view, _ in views], axis=0) + 1e-9)[0]

    def angles(rays: Array) -> Array:
        pan_rad, tilt_rad = pan_tilt(rays)
        return np.stack([(pan_rad - middle_rad + math.pi) % math.tau - math.pi, -tilt_rad], axis=-1)

    spans = [angles(view.rays(view.lens.pixel_grid()[::16, ::16])).reshape(-1, 2) for view, _ in views]
    low, high = np.vstack(spans).min(0), np.vstack(spans).max(0)
    px_per_rad = min(WIDTH_PX / (high - low)[0], WIDTH_PX / 2 / (high - low)[1])
    width, height = np.ceil((high - low) * px_per_rad).astype(int)
    total, weights = np.zeros((height, width, 3), np.float32), np.full((height, width, 1), 1e-6, np.float32)
    for (view, bgr), span in zip(views, spans, strict=True):
        (x0, y0), (x1, y1) = (
            ((corner - low) * px_per_rad).astype(int) for corner in (span.min(0), span.max(0))
        )
        columns, rows = np.meshgrid(np.arange(x0, x1), np.arange(y0, y1))
        if not columns.size:
            continue
        rays = direction(columns / px_per_rad + low[0] + middle_rad, -(rows / px_per_rad + low[1]))
        pixels = np.nan_to_num(view.project(view.position_m + rays), nan=-1e4)
        # Each view fades towards its edges, which hides changes of exposure.
        weight = np.clip(1 - np.abs(pixels / view.lens.centre_px - 1), 0, None).prod(-1, keepdims=True) ** 2
        places = (pixels * bgr.shape[1] / view.lens.width_px).astype(np.float32)
        total[y0:y1, x0:x1] += weight * cv2.remap(
            bgr, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        weights[y0:y1, x0:x1] += weight
    picture = (total / weights).astype(np.uint8)
    points = np.rint((angles(np.array([ray for ray, _ in path])) - low) * px_per_rad).astype(np.int32)
    cv2.polylines(picture, [points], False, WHITE, 1, cv2.LINE_AA)
    for number, (point, (_, colour)) in enumerate(zip(points, path, strict=True), 1):
        cv2.circle(picture, point.tolist(), 6 if colour == WHITE else 30, colour, 2, cv2.LINE_AA)
        draw_label(
            picture, str(number), point + (8 if colour == WHITE else 26) * np.array([1, -1]), colour, 0.6
        )
    return picture
