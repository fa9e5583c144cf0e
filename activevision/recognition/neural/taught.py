"""A taught object's likeness under an image model such as DINOv2, as a cue beside SIFT and colour."""

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.recognition.detection import Detection
from activevision.recognition.exemplar.model import Exemplar
from activevision.recognition.exemplar.recogniser import ExemplarRecogniser, Scores
from activevision.recognition.exemplar.svm import SEGMENTED, Svm
from activevision.recognition.fitted import Cues
from activevision.recognition.neural.encoders import Encoder, square_crops

CROP_PX, MOST_VIEWS, GROUND = 112, 48, 128
HOPELESS_LOG_ODDS = -7.0
LIKENESS_SCALE = 20  # spreads the cosines about as widely as log-odds, as the fit expects of a cue


def _cut_out(bgr: Image, mask: Array) -> Image:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    window = np.s_[top : top + height, left : left + width]
    side_px = round(1.1 * max(width, height))
    square = np.full((side_px, side_px, 3), GROUND, np.uint8)
    inner = square[(side_px - height) // 2 :, (side_px - width) // 2 :][:height, :width]
    inner[mask[window]] = bgr[window][mask[window]]
    return square_crops(square, np.array([[0, 0, side_px, side_px]]), CROP_PX)[0]


class EmbeddedExemplar(ExemplarRecogniser):
    name = "exemplar+neural"
    cost_s = 0.2

    def __init__(self, target_name: str, exemplar: Exemplar, encoder: Encoder) -> None:
        super().__init__(target_name, exemplar)
        views = self.views[:: len(self.views) // (MOST_VIEWS + 1) + 1]
        self._encoder = encoder
        self._vectors = encoder.pictures(np.array([_cut_out(view.bgr, view.mask) for view in views]))

    def likeness(self, bgr: Image, mask: Array) -> float:
        """The cosine to the nearest view."""
        return float((self._vectors @ self._encoder.pictures(_cut_out(bgr, mask)[None])[0]).max())

    def weighed(self, bgr: Image, scores: Scores, svm: Svm) -> Detection:
        if (detection := super().weighed(bgr, scores, svm)).log_odds < HOPELESS_LOG_ODDS:
            return detection
        model = "taught segment" if svm is SEGMENTED else "taught region"
        return detection.weighed(
            Cues(model, (detection.log_odds, LIKENESS_SCALE * self.likeness(bgr, scores.mask)))
        )
