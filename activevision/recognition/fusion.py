"""Joins detections from any number of cameras (Coates and Ng, section IV)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from activevision.arrays import Array
from activevision.geometry.frames import angle_between
from activevision.geometry.triangulation import triangulate
from activevision.recognition.detection import Detection, Target
from activevision.recognition.fitted import Cues
from activevision.recognition.protocols import Glancing, Recogniser
from activevision.recognition.sighting import Hypothesis, Shot, Sighting
from activevision.vision.keypoints import correspondences

EPIPOLAR_RAD = math.radians(1.0)  # extrinsics are rough
FARTHEST_M = 20.0
WIDTH_RATIO = 1.45  # the paper's 10% would reject many true pairs: sizes are estimated from appearance
SIZE_NOISE = 0.06  # between two cameras that both see all of it
SIZE_RATIO = 3.0  # between the triangulated size and the target's usual one
POSE_RAD = math.radians(30)
LEAST_KEYPOINTS, LEAST_KEYPOINT_SCORE = 6, 0.15
FAINT_LOG_ODDS = -4.0
SAME_OBJECT = 0.3  # in lengths

FAINTEST_LOG_ODDS = -9.0  # anything fainter cannot matter, even if every camera sees it
WIDE_RAD = math.radians(32)

# How far two views of one object usually disagree: in direction, in the log of size, and in colour.
USUAL_MISS_RAD, USUAL_SIZE_GAP, USUAL_COLOUR_GAP = math.radians(0.4), 0.15, 0.12
# Crossing the pairs of two neighbours puts one too near and one too far, so both get an odd size.
ODD_SIZE = 0.2
ANY_PAIR = 20.0  # in log-odds: a pair that passes the checks is better than two lone sightings

Lengths = Sequence[tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Recognised:
    """What one saccade's pictures held."""

    shots: list[Shot]
    sightings: list[Sighting]
    hypotheses: list[Hypothesis]


def _survey(recogniser: Recogniser, shot: Shot) -> list[Detection]:
    """Closer views may follow a wide one, so a glance will do. A zoomed one may be the last."""
    if not isinstance(recogniser, Glancing):
        return recogniser.detect(shot.bgr)
    if shot.view.lens.hfov_rad > WIDE_RAD:
        return recogniser.glance(shot.bgr)
    return recogniser.detect(shot.bgr, (max(shot.bgr.shape) / 32, 1.3 * max(shot.bgr.shape)))


def recognise(recogniser: Recogniser, shots: list[Shot], lengths_px: Lengths | None = None) -> Recognised:
    """For close-ups, give the range of lengths to expect in each picture."""
    sightings = [
        Sighting(shot, detection)
        for index, shot in enumerate(shots)
        for detection in (
            recogniser.detect(shot.bgr, lengths_px[index]) if lengths_px else _survey(recogniser, shot)
        )
        if detection.log_odds > FAINTEST_LOG_ODDS
    ]
    return Recognised(
        shots, sightings, fuse(shots, sightings, recogniser.target, use_keypoints=not lengths_px)
    )


def combined(log_odds: Sequence[float]) -> float:
    """Equation 2 sums the views' evidence. Views share most of their errors, so each adds less than that."""
    mean, count = sum(log_odds) / len(log_odds), len(log_odds)
    return mean + 2 * (count - 1) / count * Cues("second camera", (mean,)).log_odds


def unseen_cost() -> float:
    """For each camera that should have seen an object and did not."""
    return -Cues("unseen by a camera", ()).log_odds


def fuse(
    shots: Sequence[Shot], sightings: Sequence[Sighting], target: Target, use_keypoints: bool = True
) -> list[Hypothesis]:
    """Likeliest first. Each camera's sightings are assigned to the objects of those before it, all at once.

    Close-ups hold few things, and need no keypoints.
    """
    matches = cache(lambda a, b: correspondences(a.keypoints, b.keypoints))

    def merit(a: Sighting, b: Sighting) -> float:
        if not consistent(a, b, target):
            return -math.inf
        score = keypoint_score(a, b, *matches(a.shot, b.shot)) if use_keypoints else None
        if score is not None and score < LEAST_KEYPOINT_SCORE:
            return -math.inf
        # Small tools have few keypoints, so these weigh in beside the rest rather than deciding alone.
        strength = a.detection.log_odds + b.detection.log_odds + 4 * (score or 0)
        return max(ANY_PAIR + strength - _disagreement(a, b, target), 0.01)

    groups: list[tuple[Sighting, ...]] = []
    for shot in shots:
        own = [sighting for sighting in sightings if sighting.shot is shot]
        merits = np.array([[np.mean([merit(a, b) for a in group]) for b in own] for group in groups])
        merits = merits.reshape(len(groups), len(own)).clip(0)
        joined = {column: row for row, column in zip(*linear_sum_assignment(-merits), strict=True)}
        for column, sighting in enumerate(own):
            if column in joined and merits[joined[column], column]:
                groups[joined[column]] += (sighting,)
            else:
                groups.append((sighting,))
    return suppress([_hypothesis(group, shots, target) for group in groups])


def _disagreement(a: Sighting, b: Sighting, target: Target) -> float:
    """In log-odds, against their being one object."""
    point_m, miss_rad = triangulate([a.origin_m, b.origin_m], [a.ray, b.ray])
    log_a, log_b = (math.log(s.size_rad * math.dist(point_m, s.origin_m) / target.size_m) for s in (a, b))
    gaps = (
        miss_rad / USUAL_MISS_RAD,
        (log_a - log_b) / USUAL_SIZE_GAP,
        (log_a + log_b) / 2 / ODD_SIZE,
        float(np.linalg.norm(a.colours - b.colours)) / USUAL_COLOUR_GAP,
    )
    return sum(min(gap * gap / 2, 6) for gap in gaps)


def consistent(a: Sighting, b: Sighting, target: Target) -> bool:
    """The strength, epipolar, range, width and pose checks."""
    weaker, stronger = sorted(sighting.detection.log_odds for sighting in (a, b))
    if weaker < FAINT_LOG_ODDS and combined([weaker, stronger]) < stronger - unseen_cost():
        return False  # some faint detection lies on most epipolar lines; it must not place a clear one
    point_m, miss_rad = triangulate([a.origin_m, b.origin_m], [a.ray, b.ray])
    ranges_m = np.linalg.norm([point_m - a.origin_m, point_m - b.origin_m], axis=1)
    if miss_rad > EPIPOLAR_RAD or ranges_m.max() > FARTHEST_M:
        return False
    narrow_m, wide_m = sorted(ranges_m * [a.size_rad, b.size_rad])
    if (
        wide_m > WIDTH_RATIO * narrow_m
        or not target.size_m / SIZE_RATIO < wide_m < target.size_m * SIZE_RATIO
    ):
        return False
    # An axis that points nearly at the cameras turns in the picture faster than the viewpoint does.
    return (
        a.axis is None
        or b.axis is None
        or angle_between(a.axis, b.axis) < POSE_RAD + 1.5 * angle_between(a.ray, b.ray)
    )


def keypoint_score(a: Sighting, b: Sighting, pixels_a: Array, pixels_b: Array) -> float | None:
    """min(N12 / N1, N12 / N2), or None if the boxes hold too few correspondences to tell."""
    in_a, in_b = (
        ((pixels >= s.detection.box_px[:2]) & (pixels <= s.detection.box_px[2:])).all(1)
        for s, pixels in ((a, pixels_a), (b, pixels_b))
    )
    most = max(in_a.sum(), in_b.sum())
    return float((in_a & in_b).sum() / most) if most >= LEAST_KEYPOINTS else None


def _centre_m(group: Sequence[Sighting]) -> Array:
    """Where one camera sees it clearly shorter, its tail is hidden, and its centre lies further back."""
    origins_m = [s.origin_m for s in group]
    ranges_m = np.linalg.norm(triangulate(origins_m, [s.ray for s in group])[0] - origins_m, axis=1)
    sizes_m = ranges_m * [s.size_rad for s in group]
    hidden_rad = np.maximum(sizes_m.max() - (1 + SIZE_NOISE) * sizes_m, 0) / ranges_m
    rays = np.array(
        [
            s.ray if s.axis is None else s.ray - s.axis / np.linalg.norm(s.axis) * hidden / 2
            for s, hidden in zip(group, hidden_rad, strict=True)
        ]
    )
    return triangulate(origins_m, list(rays / np.linalg.norm(rays, axis=1, keepdims=True)))[0]


def _hypothesis(group: tuple[Sighting, ...], shots: Sequence[Shot], target: Target) -> Hypothesis:
    position_m = _centre_m(group) if len(group) > 1 else None
    log_odds = [s.detection.log_odds for s in group]
    # Seeing it poorly is no worse than not seeing it.
    hypothesis = Hypothesis(group, max(combined(log_odds), max(log_odds) - unseen_cost()), position_m)
    point_m = hypothesis.likely_point_m(target.size_m)
    size_m = np.mean([s.size_rad * np.linalg.norm(point_m - s.origin_m) for s in group])
    odd_size = target.size_cost(float(size_m))
    # A fixed cost, not a veto: the other camera's view may be blocked.
    unseen = sum(not hypothesis.seen_by(shot.camera) and bool(shot.view.sees(point_m)) for shot in shots)
    return Hypothesis(group, hypothesis.log_odds - odd_size - unseen_cost() * min(unseen, 2), position_m)


def suppress(hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """Non-maximal suppression across all cameras (section IV-C): in 3D and scale, or along a ray."""
    kept: list[Hypothesis] = []
    for hypothesis in sorted(hypotheses, key=lambda h: h.log_odds, reverse=True):
        if not repeats(hypothesis, kept):
            kept.append(hypothesis)
    return kept


def repeats(hypothesis: Hypothesis, others: Sequence[Hypothesis]) -> bool:
    """Whether it is the same object as one of the others."""
    return any(hypothesis.place.separation(other.place) <= SAME_OBJECT for other in others)
