"""The cascade: scan, align, score with the paper's features, and look closer at what is large."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.kernels import in_parallel
from activevision.recognition.boosted.cells import describe
from activevision.recognition.boosted.channels import WINDOW_PX
from activevision.recognition.boosted.dictionary import Dictionary
from activevision.recognition.boosted.model import BoostedModel
from activevision.recognition.boosted.scan import best_distinct, scan
from activevision.recognition.boosted.windows import Pyramid, fronts, moved, outline
from activevision.recognition.detection import Detection, Target

PROPOSALS, FINALISTS = 200, 16
CLOSE_PX = 72  # from this length on, the front end has detail that the wide model cannot see
SMALLEST_SHARE = 1 / 32  # of the longest side: bounds the work on large pictures
_LARGEST_STEP = np.array([0.25, 0.25, 0.35, 0.45])


def part_features(dictionary: Dictionary, crops: Array) -> Array:
    described = describe(crops)
    return np.hstack([described.features, dictionary.features(described)])


def align(aligner: Array, pyramid: Pyramid, windows: Array) -> tuple[Array, Array]:
    """Better windows, and the object's shape in each: log(size / length), then the outline's reaches."""
    # einsum keeps to this thread; a BLAS call would wake threads that fight the others for the cores.
    features = describe(pyramid.crops(windows)).features.astype(np.float32)
    outputs = np.einsum("nf,of->no", features, np.ascontiguousarray(aligner[:-1].T)) + aligner[-1]
    return moved(windows, np.clip(outputs[:, :4], -_LARGEST_STEP, _LARGEST_STEP)), outputs[:, 4:]


@dataclass(frozen=True, eq=False)
class Finalists:
    windows: Array
    shapes: Array
    scores: Array  # (n, 3): wide, close (0 for small objects) and 1

    @property
    def large(self) -> Array:
        return self.windows[:, 2] >= CLOSE_PX


class BoostedDetector:
    """Safe to call from several threads."""

    name = "boosted"
    cost_s = 0.12

    def __init__(self, target_name: str, model: BoostedModel) -> None:
        self.model = model
        self.target = Target(target_name, float(model.size_m), model.hues)

    def detect(self, bgr: Image, lengths_px: tuple[float, float] | None = None) -> list[Detection]:
        """Candidates, likeliest first. `lengths_px` narrows the scan to objects that look so long."""
        finalists = self.finalists(Pyramid(bgr), lengths_px)
        log_odds = (finalists.scores * self.model.platt[finalists.large.astype(int)]).sum(1)
        last_px = np.array(bgr.shape[1::-1], float)
        detections = []
        for index, polygon in unsuppressed(finalists, log_odds):
            x, y, length, angle = finalists.windows[index]
            box_px = np.r_[
                np.clip(polygon.min(0) + 0.5, 0, last_px), np.clip(polygon.max(0) + 0.5, 0, last_px)
            ]
            size_px = float(length * math.exp(finalists.shapes[index, 0]))
            detections.append(
                Detection(float(log_odds[index]), box_px, np.array([x, y]), size_px, angle % math.tau)
            )
        return detections

    def proposals(
        self, pyramid: Pyramid, lengths_px: tuple[float, float] | None, most: int = PROPOSALS
    ) -> Array:
        longest_px = max(pyramid.levels[0].shape[:2])
        lengths_px = lengths_px or (max(WINDOW_PX, longest_px * SMALLEST_SHARE), 1.3 * longest_px)
        return scan(self.model.scan, self.model.poses, pyramid, lengths_px, most)

    def finalists(self, pyramid: Pyramid, lengths_px: tuple[float, float] | None = None) -> Finalists:
        model = self.model

        def first_look(windows: Array) -> Array:
            windows, _ = align(model.aligners[0], pyramid, windows)
            return np.column_stack(
                [windows, model.wide.scores(part_features(model.whole, pyramid.crops(windows)))]
            )

        looks = np.vstack(in_parallel(first_look, np.array_split(self.proposals(pyramid, lengths_px), 4)))
        windows = looks[best_distinct(np.ascontiguousarray(looks[:, :4]), looks[:, 4], FINALISTS), :4]
        halves = in_parallel(lambda part: self._second_look(pyramid, part), np.array_split(windows, 2))
        return Finalists(*map(np.vstack, zip(*halves, strict=True)))

    def _second_look(self, pyramid: Pyramid, windows: Array) -> tuple[Array, Array, Array]:
        """Scores are averaged over two alignments and both mirror images, which steadies them."""
        model, scores = self.model, np.zeros((len(windows), 3))
        for _ in range(2):
            windows, shapes = align(model.aligners[1], pyramid, windows)
            whole, front = pyramid.crops(windows), pyramid.crops(fronts(windows))
            for whole_crops, front_crops in ((whole, front), (whole[:, ::-1], front[:, :, ::-1])):
                features = part_features(model.whole, whole_crops)
                close = model.close.scores(np.hstack([features, part_features(model.front, front_crops)]))
                scores += np.column_stack([model.wide.scores(features), close, np.ones(len(windows))]) / 4
        scores[windows[:, 2] < CLOSE_PX, 1] = 0
        return windows, shapes, scores


def unsuppressed(finalists: Finalists, log_odds: Array) -> list[tuple[int, Array]]:
    """Index and outline of each finalist that no better one mostly covers, best first."""
    kept: list[tuple[int, Array]] = []
    for index in np.argsort(-log_odds, kind="stable"):
        polygon = outline(finalists.windows[index], np.maximum(finalists.shapes[index, 1:], 0.02))
        area = cv2.contourArea(polygon)
        if all(
            cv2.intersectConvexConvex(polygon, other)[0] < 0.45 * min(area, cv2.contourArea(other))
            for _, other in kept
        ):
            kept.append((int(index), polygon))
    return kept
