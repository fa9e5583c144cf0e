"""Boxes and labels on pictures."""

import cv2
import numpy as np

from activevision.arrays import Array, Image

GREEN, RED, YELLOW, WHITE = (90, 220, 70), (70, 70, 240), (40, 210, 250), (255, 255, 255)
Colour = tuple[int, int, int]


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
