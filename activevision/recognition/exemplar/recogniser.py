"""Scores a region of a picture against a taught object, and finds such regions where none is given."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from activevision.arrays import Array, Image
from activevision.recognition.detection import Detection, Target, covered
from activevision.recognition.exemplar.matching import Matcher, Placement
from activevision.recognition.exemplar.model import CONTRAST, Exemplar
from activevision.recognition.exemplar.outline import Outline
from activevision.recognition.exemplar.svm import SEGMENTED, UNSEGMENTED, Svm
from activevision.vision import colour
from activevision.vision.keypoints import Keypoints, find_keypoints
from activevision.vision.pictures import once_a_picture, shrunk
from activevision.vision.saliency import hue_histogram

USUAL_SIZE_M = 0.15
PICTURE_PX, BLOB_MAP_PX, MOST_KEYPOINTS = 1280, 400, 4000
ENLARGED_PX, LEGIBLE_PX, FAINT_CONTRAST = 1024, 130, 0.012
MOST_PLACEMENTS, MOST_BLOBS = 16, 10
# What a difference costs in the colour score: of the outline's three terms, and of the log of its size.
SHAPE_COSTS, LARGER_COST, SMALLER_COST = np.array([1.1, 0.3, 2.5]), 1.3, 2.8
MATCHED_SHARE = 0.1  # of the keypoints, on the right object
CLEAR_INLIERS = 6  # such a placement speaks for the blobs within it
UNCOUNTED_INLIERS = 2  # any two matches agree with some similarity


@dataclass(frozen=True, eq=False)
class Scores:
    sift: float
    colour: float
    outline: Outline
    size_px: float
    frame_px: Array | None
    mask: Array


@once_a_picture
def _keypoints(bgr: Image, enlarged: bool) -> Keypoints:
    """Enlarging a small picture finds print that is a few pixels high. A close-up has no need of it."""
    zoom = np.clip(ENLARGED_PX / max(bgr.shape), 1, 2) if enlarged else 1
    larger = cv2.resize(bgr, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    return find_keypoints(larger, PICTURE_PX, MOST_KEYPOINTS, FAINT_CONTRAST).scaled(1 / zoom)


class ExemplarRecogniser:
    """Safe to call from several threads."""

    name = "exemplar"
    cost_s = 0.1

    def __init__(self, target_name: str, exemplar: Exemplar) -> None:
        self.views = views = exemplar.views
        self._matcher = Matcher(views)
        self._outlines = [Outline.of(view.mask) for view in views]
        self._shapes = np.array([outline.shape for outline in self._outlines])
        self._histograms = np.array([colour.histogram(view.bgr, view.mask) for view in views])
        lit = [colour.histograms(view.bgr, view.mask) for view in views[:: len(views) // 12 + 1]]
        self._colours = np.mean(np.square(lit), axis=(0, 1))
        size_m = exemplar.size_m if math.isfinite(exemplar.size_m) else USUAL_SIZE_M
        girths_px, lengths_px = np.array([(o.girth_px, o.length_px) for o in self._outlines]).T
        m_per_px = np.array([view.m_per_px for view in views])
        self._girths_m = girths_px * m_per_px
        self._sizes_px = np.where(np.isfinite(m_per_px), size_m / m_per_px, lengths_px)
        hues = np.mean([hue_histogram(view.bgr[view.mask][::29]) for view in views], axis=0)
        girth_m = float(np.median(girths_px / self._sizes_px)) * size_m
        self.target = Target(
            target_name, size_m, hues, girth_m, 0.2 if math.isfinite(exemplar.size_m) else 1.0, self._colours
        )

    def judge(self, bgr: Image, mask: Array, m_per_px: float) -> Detection:
        """Whether a segment, whose scale is known, is the object."""
        scores = self.segment_scores(bgr, mask, m_per_px)
        return self.weighed(bgr, scores, SEGMENTED)

    def weighed(self, bgr: Image, scores: Scores, svm: Svm) -> Detection:
        return _detection(scores, svm.log_odds(scores.sift, scores.colour))

    def segment_scores(self, bgr: Image, mask: Array, m_per_px: float) -> Scores:
        left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
        left, top = max(left - 12, 0), max(top - 12, 0)
        window = np.s_[top : top + height + 24, left : left + width + 24]
        keypoints = find_keypoints(bgr[window], 400, 600, CONTRAST, mask[window])
        keypoints.pixels[:] += (left, top)
        placement = next(iter(self._matcher.placements(keypoints)), None)
        if (
            placement
            and abs(math.log(m_per_px * placement.scale / self.views[placement.view].m_per_px)) > 0.4
        ):
            placement = None  # a likeness of the wrong size
        return self._scores(bgr, mask, keypoints, placement, m_per_px)

    def detect(self, bgr: Image, lengths_px: tuple[float, float] | None = None) -> list[Detection]:
        small = shrunk(bgr, PICTURE_PX)
        scale = bgr.shape[1] / small.shape[1]
        found = [
            self.weighed(small, scores, UNSEGMENTED).scaled(scale)
            for scores in self.picture_scores(small, lengths_px and lengths_px[1] / scale)
        ]
        kept: list[Detection] = []
        for detection in sorted(found, key=lambda detection: -detection.log_odds):
            fits = lengths_px is None or lengths_px[0] <= detection.size_px <= lengths_px[1]
            if fits and all(covered(detection.box_px, other.box_px) < 0.6 for other in kept):
                kept.append(detection)
        return kept

    def picture_scores(self, bgr: Image, longest_px: float | None = None) -> list[Scores]:
        """For each place where a view fits, and each blob of the object's colours."""
        legible = not longest_px or longest_px >= LEGIBLE_PX
        keypoints = _keypoints(bgr, not longest_px) if legible else Keypoints.none()
        regions: list[tuple[Array, Placement | None]] = []
        for placement in self._matcher.placements(keypoints):
            outline_px = placement.carry(self._outlines[placement.view].hull_px)
            x, y = outline_px.mean(0).clip(0, np.array(bgr.shape[1::-1]) - 1).astype(int)
            if len(regions) < MOST_PLACEMENTS and not any(mask[y, x] for mask, _ in regions):
                taught = self.views[placement.view].mask.astype(np.uint8)
                regions.append(
                    (cv2.warpAffine(taught, placement.picture_from_view, bgr.shape[1::-1]) > 0, placement)
                )
        placed = [mask for mask, at in regions if at and at.inliers >= CLEAR_INLIERS]
        regions += [
            (blob, None) for blob in self._blobs(bgr) if all(mask[blob].mean() < 0.5 for mask in placed)
        ]
        return [
            self._scores(bgr, mask, keypoints.inside(mask), at) for mask, at in regions if mask.sum() > 30
        ]

    def _blobs(self, bgr: Image) -> list[Array]:
        small = shrunk(bgr, BLOB_MAP_PX)
        likeness = cv2.GaussianBlur(colour.back_projection(small, self._colours), (0, 0), 1.0)
        found = []
        for level in (0.35, 0.55, 0.75):
            above = cv2.morphologyEx((likeness > level).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
            contours = cv2.findContours(above, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
            for contour in sorted(contours, key=cv2.contourArea)[-MOST_BLOBS:]:
                blob = cv2.drawContours(np.zeros_like(above), [contour], 0, 255, -1)
                if 12 < cv2.countNonZero(blob) < 0.7 * blob.size:
                    found.append(
                        (float((colour.histogram(small, blob > 0) @ self._histograms.T).max()), blob)
                    )
        best = sorted(found, key=lambda pair: -pair[0])[:MOST_BLOBS]
        return [cv2.resize(blob, bgr.shape[1::-1]) > 127 for _, blob in best]

    def colour_scores(self, bgr: Image, mask: Array, m_per_px: float) -> tuple[Array, Outline]:
        """For each view. Those count most that have about this outline, and this size if it is known."""
        outline = Outline.of(mask)
        likeness = (colour.histograms(bgr, mask) @ self._histograms.T).max(0)
        odd_size = np.nan_to_num(np.log(outline.girth_px * m_per_px / self._girths_m))
        odd_shape = np.abs(self._shapes - outline.shape) @ SHAPE_COSTS
        return -np.log(1.01 - likeness) - odd_shape - np.maximum(
            LARGER_COST * odd_size, -SMALLER_COST * odd_size
        ), outline

    def _scores(
        self,
        bgr: Image,
        mask: Array,
        keypoints: Keypoints,
        placement: Placement | None,
        m_per_px: float = math.nan,
    ) -> Scores:
        by_view, outline = self.colour_scores(bgr, mask, m_per_px)
        view = placement.view if placement else int(by_view.argmax())
        scale = placement.scale if placement else outline.girth_px / self._outlines[view].girth_px
        # The relative criterion: matches count against how many an object with this much texture would give.
        visible = (self.views[view].keypoints.places[:, 2] * scale > 2).sum()
        expected = MATCHED_SHARE * math.sqrt(visible * len(keypoints.places))
        matched = placement.inliers - UNCOUNTED_INLIERS if placement else 0
        # A blob may be only a part of the object, so its shortfall says less than a segment's.
        sift = math.log1p(matched / 2) - (0.5 if math.isfinite(m_per_px) else 0.17) * math.log1p(expected / 2)
        frame_px = placement.carry(self.views[view].frame_px) if placement else None
        return Scores(
            sift, max(float(by_view.max()), -1), outline, self._sizes_px[view] * scale, frame_px, mask
        )


def _detection(scores: Scores, log_odds: float) -> Detection:
    box_px = scores.outline.box_px
    centre_px = (box_px[:2] + box_px[2:] - 1) / 2
    return Detection(log_odds, box_px, centre_px, float(scores.size_px), frame_px=scores.frame_px)
