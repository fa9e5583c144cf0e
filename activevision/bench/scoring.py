"""Precision, recall and reliability of scored detections."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from activevision.arrays import Array
from activevision.recognition.detection import Detection, overlap


@dataclass(frozen=True)
class Scored:
    """One room or picture: how many objects it holds, and each detection's log-odds and truth."""

    objects: int
    log_odds: Sequence[float]
    true: Sequence[bool]


def judge(log_odds: Sequence[float], hits: Sequence[Sequence[bool]], objects: int) -> Scored:
    """`hits[i][j]` says that detection i lies on object j. Each object is credited once, to its best."""
    true, taken = [False] * len(log_odds), set()
    for i in np.argsort(np.negative(log_odds), kind="stable"):
        free = [j for j in range(objects) if hits[i][j] and j not in taken]
        if free:
            true[i] = True
            taken.add(free[0])
    return Scored(objects, log_odds, true)


def judge_boxes(detections: Sequence[Detection], boxes_xywh: Sequence[Sequence[float]]) -> Scored:
    """At an overlap of 0.5."""
    boxes = [np.array([x, y, x + width, y + height]) for x, y, width, height in boxes_xywh]
    hits = [[overlap(detection.box_px, box) >= 0.5 for box in boxes] for detection in detections]
    return judge([detection.log_odds for detection in detections], hits, len(boxes))


def _pooled(cases: Sequence[Scored]) -> tuple[Array, Array]:
    return np.concatenate([case.log_odds for case in cases]), np.concatenate([case.true for case in cases])


def precision_recall(cases: Sequence[Scored]) -> tuple[Array, Array]:
    log_odds, true = _pooled(cases)
    found = np.cumsum(true[np.argsort(-log_odds, kind="stable")])
    return found / np.arange(1, len(found) + 1), found / max(sum(case.objects for case in cases), 1)


def average_precision(cases: Sequence[Scored]) -> float:
    """The area under the curve, without interpolation. Objects never proposed count as missed."""
    precision, recall = precision_recall(cases)
    return float(precision @ np.diff(recall, prepend=0))


def _with_interval(name: str, count: int, measure: Callable[[Iterable[int]], float]) -> dict[str, float]:
    """A measure of `count` cases, and its 95% bootstrap interval, resampling whole cases."""
    draws = np.random.default_rng(0).integers(count, size=(1000, count))
    low, high = np.percentile([measure(draw) for draw in draws], [2.5, 97.5])
    return {name: measure(range(count)), f"{name}_low": float(low), f"{name}_high": float(high)}


def precision_figures(name: str, cases: Sequence[Scored]) -> dict[str, float]:
    """Average precision."""
    return _with_interval(name, len(cases), lambda draw: average_precision([cases[i] for i in draw]))


def gain_figures(name: str, cases: Sequence[Scored], others: Sequence[Scored]) -> dict[str, float]:
    """How much higher the average precision is than that of `others`, which are of the same rooms."""

    def gain(draw: Iterable[int]) -> float:
        ours, theirs = zip(*((cases[i], others[i]) for i in draw), strict=True)
        return average_precision(ours) - average_precision(theirs)

    return _with_interval(name, len(cases), gain)


def reliability(cases: Sequence[Scored]) -> tuple[Array, Array, Array]:
    """For bins of stated probability: their mean, the share that was true, and how many fell there."""
    log_odds, true = _pooled(cases)
    stated = expit(log_odds)
    bins = np.digitize(stated, [0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98])
    counts = np.bincount(bins)
    used = counts > 0
    return (
        np.bincount(bins, stated)[used] / counts[used],
        np.bincount(bins, true)[used] / counts[used],
        counts[used],
    )


def roc(scores: Array, true: Array) -> tuple[Array, Array]:
    """False and true positive rates, as the threshold falls."""
    thresholds = np.r_[np.inf, np.unique(scores)[::-1]]
    false, hit = (
        (side[:, None] >= thresholds).sum(0) / max(len(side), 1) for side in (scores[~true], scores[true])
    )
    return false, hit
