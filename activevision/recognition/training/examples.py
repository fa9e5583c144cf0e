"""Labelled feature rows for each stage of the cascade, from one synthetic picture."""

import math

import numpy as np
from numpy.random import Generator

from activevision.arrays import Array
from activevision.recognition.boosted.cells import describe
from activevision.recognition.boosted.channels import (
    POSE_RAD,
    POSES,
    STRIDE_PX,
    WINDOW_PX,
    Channels,
    feature_places,
)
from activevision.recognition.boosted.detector import (
    CLOSE_PX,
    BoostedDetector,
    align,
    part_features,
    unsuppressed,
)
from activevision.recognition.boosted.network import FRONT, OUTPUTS, WHOLE
from activevision.recognition.boosted.scan import best_distinct, levels_for, scan_level, windows_at
from activevision.recognition.boosted.windows import (
    LEVELS_PER_OCTAVE,
    Pyramid,
    fronts,
    moved,
    offsets_between,
)
from activevision.recognition.training.synthesis import Synthetic

Rows = tuple[Array, Array]  # features, and what to predict from them

POSE_BIN_RAD = math.radians(24)  # bins overlap by 4 degrees, so no pose falls between them
# Offsets, as `moved` takes them. A window further than FAR from every object is a negative, which
# makes negatives of snippets of positives too.
NEAR = np.array([0.13, 0.1, 0.2, 0.26])
FAR = np.array([0.28, 0.22, 0.42, 0.6])
ROUGH = np.array([0.075, 0.055, 0.13, 0.15])  # the spread of the scan's windows
FINE = ROUGH / 2.5
HARDEST = 32  # negatives kept from each picture


def within(windows: Array, truths: Array, limits: Array) -> Array:
    near: Array = np.asarray((np.abs(offsets_between(truths[None], windows[:, None])) <= limits).all(2))
    return np.asarray(near.any(1))


def jittered(windows: Array, spread: Array, copies: int, rng: Generator) -> Array:
    windows = np.repeat(windows, copies, axis=0)
    return moved(windows, rng.standard_normal(windows.shape) * spread)


def labelled(positives: Array, negatives: Array) -> tuple[Array, Array]:
    return np.vstack([positives, negatives]), np.repeat(
        np.array([1, -1], np.int8), [len(positives), len(negatives)]
    )


def scan_rows(detector: BoostedDetector, picture: Synthetic, rng: Generator) -> dict[str, Rows]:
    """Negatives are random until there is a forest, and then its worst mistakes."""
    model, pyramid, rows = detector.model, Pyramid(picture.bgr), []
    goals = jittered(picture.windows[picture.clear], np.array([0.015, 0.015, 0.03, 0]), 3, rng)
    goal_levels = np.maximum(np.rint(np.log2(goals[:, 2] / WINDOW_PX) * LEVELS_PER_OCTAVE), 0)
    slack_rad = rng.uniform(-0.5, 0.5, len(goals)) * (POSE_BIN_RAD - POSE_RAD)
    goal_poses = np.rint((goals[:, 3] + slack_rad) / POSE_RAD).astype(int) % POSES
    for level in levels_for(pyramid, picture.lengths_px):
        channels = Channels(pyramid.levels[level])
        quota = 2 + int(math.sqrt(channels.rows * channels.columns) / 4)
        if len(model.scan):
            poses, numbers, scores = scan_level(model.scan, channels, model.poses)
        else:
            poses, scores = rng.choice(model.poses, 2 * quota), rng.random(2 * quota)
            numbers = rng.integers(channels.rows, size=2 * quota) * channels.pitch + rng.integers(
                channels.columns, size=2 * quota
            )
        windows = windows_at(pyramid, level, channels, poses, numbers)
        wrong = np.flatnonzero(~within(windows, picture.windows, FAR))
        wrong = wrong[best_distinct(windows[wrong], scores[wrong], quota)]
        here = goal_levels == level
        cells = np.rint(((goals[here, :2] + 0.5) * pyramid.scales[level] - 1) / STRIDE_PX).astype(int)
        columns, lines = np.clip(cells, 0, [channels.columns - 1, channels.rows - 1]).T
        places = feature_places(channels.height, channels.pitch)
        positives = channels.values[(lines * channels.pitch + columns)[:, None] + places[goal_poses[here]]]
        rows.append(labelled(positives, channels.values[numbers[wrong, None] + places[poses[wrong]]]))
    return {"scan": (np.vstack([x for x, _ in rows]), np.concatenate([y for _, y in rows]))}


def first_rows(detector: BoostedDetector, picture: Synthetic, rng: Generator) -> dict[str, Rows]:
    """Scan examples, and displaced windows with their corrections for the two aligners."""
    pyramid, rows, copies = Pyramid(picture.bgr), scan_rows(detector, picture, rng), 3
    goals, shapes = (np.repeat(a[picture.clear], copies, axis=0) for a in (picture.windows, picture.shapes))
    for name, spread in (("rough", ROUGH), ("fine", FINE * 1.3)):
        windows = jittered(goals, spread, 1, rng)
        rows[name] = (
            describe(pyramid.crops(windows)).features,
            np.hstack([offsets_between(windows, goals), shapes]),
        )
    return rows


def verifier_rows(detector: BoostedDetector, picture: Synthetic, rng: Generator) -> dict[str, Rows]:
    """The scan's proposals after alignment. Once there is a wide forest, only its hardest negatives."""
    model, pyramid = detector.model, Pyramid(picture.bgr)
    proposed = detector.proposals(pyramid, picture.lengths_px, 110 + 5 * len(picture.windows))
    goals = picture.windows[picture.clear]
    negatives, _ = align(model.aligners[0], pyramid, proposed[~within(proposed, picture.windows, FAR)])
    negatives = negatives[~within(negatives, picture.windows, FAR)]
    positives, _ = align(model.aligners[0], pyramid, jittered(goals, ROUGH * 0.8, 2, rng))
    positives = np.vstack([positives[within(positives, goals, NEAR)], jittered(goals, FINE / 2, 1, rng)])
    if not len(model.wide):
        windows, labels = labelled(positives, negatives)
        return {"wide": (part_features(model.whole, pyramid.crops(windows)), labels)}
    scores = model.wide.scores(part_features(model.whole, pyramid.crops(negatives)))
    negatives = negatives[np.argsort(-scores)[:HARDEST]]
    # Half are aligned again, as finalists will be.
    negatives[::2], _ = align(model.aligners[1], pyramid, negatives[::2])
    negatives = negatives[~within(negatives, picture.windows, FAR)]
    windows, labels = labelled(positives, negatives)
    features, large = part_features(model.whole, pyramid.crops(windows)), windows[:, 2] >= 0.85 * CLOSE_PX
    front = part_features(model.front, pyramid.crops(fronts(windows[large])))
    rows = {"wide": (features, labels), "close": (np.hstack([features[large], front]), labels[large])}
    return rows | {"crops": _crop_rows(detector, pyramid, picture, negatives, rng)}


def _crop_rows(
    detector: BoostedDetector, pyramid: Pyramid, picture: Synthetic, negatives: Array, rng: Generator
) -> Rows:
    """Pixels for the network, with targets laid out as its outputs are."""
    goals, shapes = picture.windows[picture.clear], picture.shapes[picture.clear]
    aligned, _ = align(detector.model.aligners[0], pyramid, jittered(goals, ROUGH * 1.2, 1, rng))
    positives = np.vstack([aligned, jittered(goals, FINE, 1, rng)])
    truths = np.hstack([offsets_between(positives, np.tile(goals, (2, 1))), np.tile(shapes, (2, 1))])
    near = (np.abs(truths[:, :4]) < 0.85 * FAR).all(1)
    wholes, whole_labels = labelled(positives[near], negatives)
    ends, end_labels = labelled(
        *(
            w[w[:, 2] >= 0.85 * CLOSE_PX]
            for w in (jittered(goals, FINE * 0.7, 2, rng), negatives[: HARDEST // 2])
        )
    )
    targets = np.zeros((len(wholes) + len(ends), OUTPUTS), np.float32)
    targets[: len(wholes), WHOLE], targets[len(wholes) :, FRONT] = whole_labels, end_labels
    targets[: near.sum(), 2:] = truths[near]
    return pyramid.crops(np.vstack([wholes, fronts(ends)])), targets


def calibration_rows(detector: BoostedDetector, picture: Synthetic, _rng: Generator) -> dict[str, Rows]:
    """The finished cascade's scores, and whether each detection is true."""
    finalists = detector.finalists(Pyramid(picture.bgr), picture.lengths_px)
    kept = [
        index for index, _ in unsuppressed(finalists, finalists.scores[:, :4].sum(1) / (1 + finalists.large))
    ]
    windows = finalists.windows[kept]
    labels = np.where(within(windows, picture.windows, FAR), 1, -1)
    large = finalists.large[kept]
    return {
        name: (finalists.scores[kept][rows], labels[rows])
        for name, rows in (("small", ~large), ("large", large))
    }
