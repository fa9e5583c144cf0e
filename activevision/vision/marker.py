"""The ArUco marker that gives green-screen captures their pose and scale.

In the card's frame, x runs towards the marker's right edge and y towards its top.
"""

import cv2
import numpy as np

from activevision.arrays import Array, Image

MARKER_M, CARD_M = 0.08, 0.11  # the black square, and the white card round it
SQUARE = np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]], np.float32) / 2
_MARKERS = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)


def marker_card(px_per_m: float) -> Image:
    marker = cv2.aruco.generateImageMarker(_MARKERS, 0, round(MARKER_M * px_per_m))
    return cv2.cvtColor(
        np.pad(marker, round((CARD_M - MARKER_M) / 2 * px_per_m), constant_values=255), cv2.COLOR_GRAY2BGR
    )


def find_card(bgr: Image) -> Array | None:
    """The homography from the card's plane, in metres, to the picture."""
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    found, ids, _ = cv2.aruco.ArucoDetector(_MARKERS, settings).detectMarkers(bgr)
    if ids is None or 0 not in ids:
        return None
    return cv2.getPerspectiveTransform(SQUARE * MARKER_M, found[list(np.ravel(ids)).index(0)].reshape(4, 2))
