"""A recogniser of your own, for anything bright orange.

PYTHONPATH=examples activevision run find-object --target cone --detector recogniser:Orange
"""

import cv2
import numpy as np

from activevision import Detection, Target


class Orange:
    name = "orange"
    cost_s = 0.01  # what the planner expects a picture to take

    def __init__(self, target_name: str) -> None:
        self.target = Target(target_name, size_m=0.15)

    def detect(self, bgr: np.ndarray, lengths_px: tuple[float, float] | None = None) -> list[Detection]:
        mask = cv2.inRange(cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV), (8, 200, 110), (22, 255, 255))
        _, _, blobs, centres_px = cv2.connectedComponentsWithStats(mask)
        return [
            # Log-odds: the more of its box a blob fills, the likelier it is one solid thing.
            Detection(12 * area / (w * h) - 4, np.array([x, y, x + w, y + h], float), centre_px, max(w, h))
            for (x, y, w, h, area), centre_px in zip(blobs[1:], centres_px[1:], strict=True)
            if area > 100
        ]
