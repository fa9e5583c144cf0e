"""The cascade: scan, align, score with the paper's features, and look closer at what is large."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.kernels import in_parallel, serial_blas
from activevision.recognition.boosted.cells import describe
from activevision.recognition.boosted.channels import WINDOW_PX
from activevision.recognition.boosted.dictionary import Dictionary
from activevision.recognition.boosted.model import BoostedModel
from activevision.recognition.boosted.network import FRONT, OFFSETS, SHAPE, WHOLE
from activevision.recognition.boosted.scan import best_distinct, scan
from activevision.recognition.boosted.verifier import CLOSE_CROP
from activevision.recognition.boosted.windows import Pyramid, fronts, moved, outline
from activevision.recognition.detection import Detection, Target
from activevision.recognition.fitted import Cues

PROPOSALS, SHORTLIST, FINALISTS = 440, 44, 12
CLOSE_PX = 72  # from this length on, the front end has detail that the wide model cannot see
FLAT_LEVELS = 4
WORTH_ANOTHER_LOOK = -8.0  # the sum of four raw scores
_NUDGES = np.array([[0, 0, -0.06, 0.03], [0, 0, 0.06, -0.03]])
SMALLEST_SHARE = 1 / 32  # of the longest side: bounds the work on large pictures
_LARGEST_STEP = np.array([0.25, 0.25, 0.35, 0.45])


@dataclass(frozen=True)
class Wanted:
    """Which finalists the verifier sees: the best few unless they are hopeless, and every likely one."""

    best: int
    hopeless_log_odds: float
    likely_log_odds: float

    def bar(self, rank: int) -> float:
        return self.hopeless_log_odds if rank < self.best else self.likely_log_odds


GLANCED, LOOKED_AT = Wanted(2, -5.5, -3.0), Wanted(3, -9.0, -4.0)
OPEN_LOG_ODDS = (-5.0, 4.0)


def part_features(dictionary: Dictionary, crops: Array) -> Array:
    described = describe(crops)
    return np.hstack([described.features, dictionary.features(described)])


def align(aligner: Array, pyramid: Pyramid, windows: Array) -> tuple[Array, Array]:
    """Better windows, and the object's shape in each: log(size / length), then the outline's reaches."""
    features = describe(pyramid.crops(windows)).features.astype(np.float32)
    outputs = features @ aligner[:-1] + aligner[-1]
    return moved(windows, np.clip(outputs[:, :4], -_LARGEST_STEP, _LARGEST_STEP)), outputs[:, 4:]


@dataclass(frozen=True, eq=False)
class Finalists:
    windows: Array
    shapes: Array
    scores: Array  # (n, 5): trees and network on the whole; the same on the front (0 if small); and 1

    @property
    def large(self) -> Array:
        return self.scores[:, 2] != 0


class BoostedDetector:
    """Safe to call from several threads."""

    name = "boosted"
    cost_s = 0.12

    def __init__(self, target_name: str, model: BoostedModel) -> None:
        self.model = model
        self.target = Target(target_name, float(model.size_m), model.hues)

    def glance(self, bgr: Image) -> list[Detection]:
        """Small things are left to a close-up, which will have the pixels that the verifier needs."""
        return self._search(bgr, None, CLOSE_PX, GLANCED)

    def detect(self, bgr: Image, lengths_px: tuple[float, float] | None = None) -> list[Detection]:
        """Candidates, likeliest first. `lengths_px` narrows the scan to objects that look so long."""
        return self._search(bgr, lengths_px, 0, LOOKED_AT)

    def _search(
        self, bgr: Image, lengths_px: tuple[float, float] | None, least_px: float, wanted: Wanted
    ) -> list[Detection]:
        pyramid = Pyramid(bgr)
        finalists = self.finalists(pyramid, lengths_px)
        log_odds = (finalists.scores * self.model.platt[finalists.large.astype(int)]).sum(1)
        last_px = np.array(bgr.shape[1::-1], float)
        detections = {}
        for index, polygon in unsuppressed(finalists, log_odds):
            x, y, length, angle = finalists.windows[index]
            box_px = np.r_[
                np.clip(polygon.min(0) + 0.5, 0, last_px), np.clip(polygon.max(0) + 0.5, 0, last_px)
            ]
            size_px = float(length * math.exp(finalists.shapes[index, 0]))
            detections[index] = Detection(
                float(log_odds[index]), box_px, np.array([x, y]), size_px, angle % math.tau
            )
        large = [index for index in detections if finalists.windows[index, 2] >= least_px]
        chosen = [index for rank, index in enumerate(large) if log_odds[index] > wanted.bar(rank)]
        if chosen and self.model.verifier:
            verified = self._verified(pyramid, finalists.windows[chosen], [detections[i] for i in chosen])
            detections |= dict(zip(chosen, verified, strict=True))
        return sorted(detections.values(), key=lambda each: -each.log_odds)

    def _verified(self, pyramid: Pyramid, windows: Array, detections: list[Detection]) -> list[Detection]:
        """Where one look leaves it open, the mirror image is heard too: the two can differ widely."""

        def opinions_of(crops: Array) -> Array:
            with serial_blas():
                return np.concatenate(in_parallel(self.model.verifier.log_odds, np.array_split(crops, 2)))

        def weighed(opinions: Array) -> list[Detection]:
            pairs = zip(detections, opinions.tolist(), strict=True)
            return [each.weighed(Cues("verified", (opinion, each.log_odds))) for each, opinion in pairs]

        opinions = opinions_of(crops := pyramid.crops(windows, CLOSE_CROP))
        open_ = np.array([OPEN_LOG_ODDS[0] < each.log_odds < OPEN_LOG_ODDS[1] for each in weighed(opinions)])
        opinions[open_] = (opinions[open_] + opinions_of(crops[open_, ::-1])) / 2
        return weighed(opinions)

    def proposals(
        self, pyramid: Pyramid, lengths_px: tuple[float, float] | None, most: int = PROPOSALS
    ) -> Array:
        longest_px = max(pyramid.levels[0].shape[:2])
        lengths_px = lengths_px or (max(WINDOW_PX, longest_px * SMALLEST_SHARE), 1.3 * longest_px)
        return scan(self.model.scan, self.model.poses, pyramid, lengths_px, most)

    def shortlist(self, pyramid: Pyramid, lengths_px: tuple[float, float] | None, most: int) -> Array:
        """The windows that the trees and the network like best."""

        def best(look: Callable[[Pyramid, Array], Array], windows: Array, most: int) -> Array:
            scored = np.vstack(
                in_parallel(partial(look, pyramid), np.array_split(windows, len(windows) // 48 * 2 + 2))
            )
            return scored[best_distinct(scored[:, :4], scored[:, 4], most)]

        # A narrow range of lengths, as in a close-up, holds fewer things worth a look.
        proposals = self.proposals(pyramid, lengths_px, PROPOSALS // 3 if lengths_px else PROPOSALS)
        if not self.model.network:
            return best(self._first_look, proposals, most)[:, :4]
        return best(self._network_look, best(self._first_look, proposals, SHORTLIST), most)[:, :4]

    def finalists(self, pyramid: Pyramid, lengths_px: tuple[float, float] | None = None) -> Finalists:
        with serial_blas():
            shortlist = self.shortlist(pyramid, lengths_px, FINALISTS)
            halves = in_parallel(partial(self._last_look, pyramid), np.array_split(shortlist, 2))
            finalists = Finalists(*map(np.vstack, zip(*halves, strict=True)))
            self._look_again(pyramid, finalists)
        return finalists

    def _look_again(self, pyramid: Pyramid, finalists: Finalists) -> None:
        """Average the best large finalists' scores over further alignments: a poor one costs dearly."""
        totals = np.where(finalists.large, finalists.scores[:, :4].sum(1), -np.inf)
        best = [index for index in np.argsort(-totals)[:3] if totals[index] > WORTH_ANOTHER_LOOK]
        if not best:
            return
        windows, shapes, scores = self._last_look(pyramid, finalists.windows[best])
        nudged = in_parallel(lambda nudge: self._last_look(pyramid, moved(windows, nudge))[2], _NUDGES)
        finalists.windows[best], finalists.shapes[best] = windows, shapes
        finalists.scores[best] = np.mean([finalists.scores[best], scores, *nudged], axis=0)

    def _first_look(self, pyramid: Pyramid, windows: Array) -> Array:
        windows, _ = align(self.model.aligners[0], pyramid, windows)
        crops = pyramid.crops(windows)
        # Mined negatives all have edges, so the trees never learn that a perfectly flat crop is empty.
        textured = np.ptp(crops[:, 8:40:2, 36:56:2, 1], axis=(1, 2)) > FLAT_LEVELS
        scores = self.model.wide.scores(part_features(self.model.whole, crops[textured]))
        return np.column_stack([windows[textured], scores])

    def _network_look(self, pyramid: Pyramid, scored: Array) -> Array:
        outputs = self.model.network.outputs(pyramid.crops(scored[:, :4]))
        return np.column_stack(
            [moved(scored[:, :4], outputs[:, OFFSETS]), scored[:, 4] / 2 + outputs[:, WHOLE]]
        )

    def _last_look(self, pyramid: Pyramid, windows: Array) -> tuple[Array, Array, Array]:
        """Scores are averaged over both mirror images, which steadies them."""
        model, count = self.model, len(windows)
        if not model.network:
            windows, shapes = align(model.aligners[1], pyramid, windows)
        large = np.tile(windows[:, 2] >= CLOSE_PX, 2)
        whole, front = pyramid.crops(windows), pyramid.crops(fronts(windows[large[:count]]))
        whole, front = np.vstack([whole, whole[:, ::-1]]), np.vstack([front, front[:, :, ::-1]])
        features, outputs = (
            part_features(model.whole, whole),
            model.network.outputs(np.vstack([whole, front])),
        )
        scores = np.zeros((2 * count, 5))
        scores[:, 0], scores[:, 1], scores[:, 4] = model.wide.scores(features), outputs[: 2 * count, WHOLE], 1
        scores[large, 2] = model.close.scores(np.hstack([features[large], part_features(model.front, front)]))
        scores[large, 3] = outputs[2 * count :, FRONT]
        if model.network:
            offsets = (outputs[:count, OFFSETS] + outputs[count : 2 * count, OFFSETS] * [1, -1, 1, -1]) / 2
            windows, shapes = moved(windows, offsets), outputs[:count, SHAPE]
        return windows, shapes, (scores[:count] + scores[count:]) / 2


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
