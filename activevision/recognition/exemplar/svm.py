"""The two-dimensional SVM that joins the SIFT and colour scores, and its calibration."""

from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array
from activevision.recognition.training.regression import fit_logistic


@dataclass(frozen=True, slots=True)
class Svm:
    """A linear SVM whose margin Platt scaling has turned into log-odds."""

    sift: float
    colour: float
    bias: float

    def log_odds(self, sift: float, colour: float) -> float:
        return self.sift * sift + self.colour * colour + self.bias

    @classmethod
    def fit(cls, scores: Array, true: Array) -> "Svm":
        """`scores` is (n, 2): SIFT, then colour."""
        machine = cv2.ml.SVM_create()
        machine.setKernel(cv2.ml.SVM_LINEAR)
        machine.setTermCriteria((cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 100_000, 1e-6))
        machine.train(scores.astype(np.float32), cv2.ml.ROW_SAMPLE, true.astype(np.int32))
        normal = machine.getSupportVectors()[0]
        gain, bias = fit_logistic(np.column_stack([scores @ normal, np.ones(len(true))]), true)
        return cls(float(gain * normal[0]), float(gain * normal[1]), float(bias))


# Fitted on tuning objects (`bench eklundh --tuning`): for stereo segments, and for regions of one picture.
# Simulated colours are so reliable that the second fit leans on them alone, so it borrows SIFT's weight.
SEGMENTED = Svm(3.56, 2.33, -2.73)
UNSEGMENTED = Svm(SEGMENTED.sift, 2.64, -6.94)
