"""The detector's linear parts: its aligners, and the map from scores to probabilities."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from activevision.arrays import Array
from activevision.kernels import serial_blas
from activevision.recognition.training.chunks import Table

LONGEST_STEP = 2.0  # in log-odds: from a poor start, a full step of Newton's method overshoots
RIDGE = 150.0  # for each example, against features that span 0 to 255


def fit_aligner(tables: Sequence[Table]) -> Array:
    """Ridge regression, summed chunk by chunk. The last row is the constant."""
    gram, moments, count = np.zeros((1, 1)), np.zeros((1, 1)), 0
    with serial_blas():  # rounding depends on the number of threads, and the model must not
        for table in tables:
            x = np.pad(table.features().astype(float), ((0, 0), (0, 1)), constant_values=1)
            gram, moments, count = gram + x.T @ x, moments + x.T @ table.targets(), count + len(x)
        penalty = np.r_[np.full(len(gram) - 1, RIDGE * (count + 20_000)), 0]
        return np.linalg.solve(gram + np.diag(penalty), moments).astype(np.float32)


def fit_logistic(
    inputs: Array, true: Array, offsets: Array | float = 0, ridge: float = 0.01, doubt: float = 1
) -> Array:
    """Platt scaling: weights that turn rows of `inputs` into log-odds, with his softened targets.

    `offsets` are log-odds that each row has already. `doubt` is how many of each side's labels may be wrong.
    """
    positives, negatives = true.sum(), (~true).sum()
    targets = np.where(true, 1 - doubt / (positives + 2), doubt / (negatives + 2))
    weights = np.zeros(inputs.shape[1])
    for _ in range(30):
        p = expit(inputs @ weights + offsets)
        curvature = (inputs.T * (p * (1 - p))) @ inputs + ridge * np.eye(len(weights))
        step = np.linalg.solve(curvature, inputs.T @ (p - targets) + ridge * weights)
        weights -= step * min(1, LONGEST_STEP / (np.abs(inputs @ step).mean() + 1e-12))
    return weights
