"""Boxes and labels on pictures."""

import cv2
import numpy as np

from activevision.arrays import Array, Image

GREEN, RED, YELLOW, WHITE = (90, 220, 70), (70, 70, 240), (40, 210, 250), (255, 255, 255)
Colour = tuple[int, int, int]
STANDINGS = {"accepted": GREEN, "doubtful": YELLOW, "rejected": RED}


def draw_label(bgr: Image, text: str, at_px: Array, colour: Colour, scale: float = 0.5) -> None:
    """On a dark plate, kept inside the picture."""
    (width, height), depth = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    x = int(np.clip(at_px[0], 0, max(bgr.shape[1] - width, 0)))
    y = int(np.clip(at_px[1] - depth, height, max(bgr.shape[0] - depth, height)))
    cv2.rectangle(bgr, (x - 1, y - height), (x + width + 1, y + depth), (25, 25, 25), -1)
    cv2.putText(bgr, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv2.LINE_AA)


def draw_box(bgr: Image, box_px: Array, colour: Colour, text: str = "") -> None:
    scale = max(max(bgr.shape) / 640, 1)
    x0, y0, x1, y1 = np.rint(box_px).astype(int).tolist()
    cv2.rectangle(bgr, (x0, y0), (x1, y1), colour, round(2 * scale))
    if text:
        draw_label(bgr, text, np.array([x0, y0 - 2]), colour, 0.5 * scale)


def draw_frame(bgr: Image, frame_px: Array | None, scale: float = 1.0) -> None:
    """The edges of a box whose corners are in binary order."""
    if frame_px is not None:
        corners = np.rint(frame_px * scale).astype(np.int32)
        edges = [corners[[a, a | bit]] for a in range(8) for bit in (1, 2, 4) if not a & bit]
        cv2.polylines(bgr, edges, False, WHITE, 1, cv2.LINE_AA)


def heat_map(values: Array, size_px: tuple[int, ...], colours: int = cv2.COLORMAP_INFERNO) -> Image:
    """Of values from 0 to 1; white where they are NaN."""
    bgr = cv2.applyColorMap((np.nan_to_num(values).clip(0, 1) * 255).astype(np.uint8), colours)
    bgr[np.isnan(values)] = WHITE
    return cv2.resize(bgr, size_px)
