"""Pictures of how a stereo head came to a fixation."""

import cv2
import numpy as np

from activevision.app.output.drawing import GREEN, WHITE, YELLOW, draw_label, heat_map
from activevision.arrays import Array, Image
from activevision.behaviours.findings import Attended, Fixated
from activevision.recognition.detection import Target
from activevision.runtime.stereo import Fixation
from activevision.vision.layers import OVERLAP, layers

SIZE_PX = (480, 360)


def fixation_pictures(verdict: Fixated, target: Target) -> list[tuple[str, Image]]:
    attended, segment = verdict.attended, verdict.segment
    close_up = verdict.close_up.bgr
    mask = segment.mask if segment else np.zeros(close_up.shape[:2], bool)
    return [
        ("Wide disparity (white: not valid)", _disparity(attended.depth.map.disparity_px)),
        ("Depth layers (every third)", _layers(attended, target)),
        ("Hue map", heat_map(attended.hue, SIZE_PX)),
        ("Peaks, highest first", _peaks(attended, target)),
        ("Vergence: disparity at the centre, frame by frame", _trace(verdict.steps)),
        ("Foveal disparity", _disparity(verdict.disparity_px)),
        (
            "Mask",
            cv2.resize(
                np.where(mask[..., None], close_up, close_up // 5), SIZE_PX, interpolation=cv2.INTER_AREA
            ),
        ),
    ]


def _disparity(disparity_px: Array) -> Image:
    low, high = np.percentile(np.r_[disparity_px[np.isfinite(disparity_px)], 0], [1, 99])
    return heat_map((disparity_px - low) / (high - low + 1e-6), SIZE_PX, cv2.COLORMAP_TURBO)


def _layers(attended: Attended, target: Target) -> Image:
    depth = attended.depth.map
    index = np.full_like(depth.depth_m, np.nan)
    for number, (near_m, far_m) in enumerate(layers(depth, target.blob_m)[::OVERLAP]):
        index[(depth.depth_m >= near_m) & (depth.depth_m < 1.1 * far_m)] = number * 0.38 % 1
    return heat_map(index, SIZE_PX, cv2.COLORMAP_TURBO)


def _peaks(attended: Attended, target: Target) -> Image:
    view, bgr = (
        attended.depth.map.view,
        cv2.resize(attended.depth.map.bgr, SIZE_PX, interpolation=cv2.INTER_AREA),
    )
    scale = np.array(SIZE_PX) / (view.lens.width_px, view.lens.height_px)
    for number, peak in enumerate(attended.peaks[:5], 1):
        pixel = view.project(peak.point_m) * scale
        radius_px = round(0.7 * target.blob_m / peak.layer_m[0] * view.lens.focal_px * scale[0])
        cv2.circle(bgr, pixel.astype(int).tolist(), radius_px, YELLOW, 1, cv2.LINE_AA)
        draw_label(bgr, str(number), pixel + np.array([radius_px, -radius_px]), YELLOW)
    return bgr


def _trace(steps: list[Fixation]) -> Image:
    (width, height), bgr = SIZE_PX, np.full((*SIZE_PX[::-1], 3), 25, np.uint8)
    cv2.line(bgr, (0, height // 2), (width, height // 2), (110, 110, 110))
    measured = [
        (index, step.disparity_px) for index, step in enumerate(steps) if step.disparity_px is not None
    ]
    reach_px = max([2.0, *(abs(disparity_px) for _, disparity_px in measured)])
    points = np.array(
        [((i + 0.5) / len(steps) * width, height * (0.5 - 0.4 * d / reach_px)) for i, d in measured], np.int32
    )
    cv2.polylines(bgr, [points.reshape(-1, 2)], False, GREEN, 2, cv2.LINE_AA)
    for point, (_, disparity_px) in zip(points, measured, strict=True):
        cv2.circle(bgr, point.tolist(), 5, GREEN, -1, cv2.LINE_AA)
        draw_label(bgr, f"{disparity_px:+.1f} px", point + np.array([8, -8]), WHITE, 0.6)
    return bgr
