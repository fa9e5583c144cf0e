"""Examples for the close-up verifier: true objects, and what the finished cascade takes for one."""

import math

import numpy as np
from numpy.random import Generator

from activevision.arrays import Array
from activevision.recognition.boosted.detector import BoostedDetector
from activevision.recognition.boosted.verifier import CLOSE_CROP
from activevision.recognition.boosted.windows import Pyramid
from activevision.recognition.training.examples import Rows, labelled, within
from activevision.recognition.training.synthesis import Synthetic

ROUGHLY = np.array([0.18, 0.14, 0.28, 0.4])  # a window this near its object still reports it rightly
PARTLY = np.array([0.4, 0.25, 0.65, 0.6])  # up to here it shows most of its object, and is no mistake
MOST_TRUE, MOST_MISTAKES = 9, 9  # from one picture


def _either_way(windows: Array) -> Array:
    """A window that has its object back to front is still on it."""
    return np.vstack([windows, windows + np.array([0, 0, 0, math.pi])])


def close_up_rows(detector: BoostedDetector, picture: Synthetic, rng: Generator) -> dict[str, Rows]:
    """As the features of the detector's verifier or, if it has none, as crops."""
    pyramid, goals = Pyramid(picture.bgr), picture.windows[picture.clear]
    proposed = detector.shortlist(pyramid, picture.lengths_px, MOST_MISTAKES + 2 * len(picture.windows))
    mistakes = proposed[~within(proposed, _either_way(picture.windows), PARTLY)][:MOST_MISTAKES]
    # Only those that the cascade finds: the verifier never sees the rest, and many are past recognising.
    true = rng.permutation(proposed[within(proposed, _either_way(goals), ROUGHLY)])[:MOST_TRUE]
    windows, labels = labelled(true, mistakes)
    crops = pyramid.crops(windows, CLOSE_CROP)
    mirrored = rng.random(len(crops)) < 0.5
    crops[mirrored] = crops[mirrored, ::-1]
    if verifier := detector.model.verifier:
        return {"close-ups": (verifier.features(crops), labels)} if len(crops) else {}
    return {"close-ups": (crops, labels)}
