"""Joins detections from any number of cameras (Coates and Ng, section IV)."""

import itertools
import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from activevision.arrays import Array
from activevision.geometry.frames import angle_between
from activevision.geometry.triangulation import triangulate
from activevision.recognition.detection import Target
from activevision.recognition.sighting import Hypothesis, Place, Shot, Sighting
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

# Fitted on tuning rooms; docs/detector.md has the method.
PRIOR_LOG_ODDS = -3.0
CORRELATION = 0.75  # of two cameras' errors; the paper's sum assumes 0
UNSEEN_COST = 2.5  # for each camera that should have seen the object and did not


def combined(log_odds: Sequence[float]) -> float:
    """Equation 2, with each view's evidence discounted for what it shares with the others."""
    evidence = sum(log_odds) - len(log_odds) * PRIOR_LOG_ODDS
    return PRIOR_LOG_ODDS + evidence / (1 + (len(log_odds) - 1) * CORRELATION)


def fuse(
    shots: Sequence[Shot], sightings: Sequence[Sighting], target: Target, use_keypoints: bool = True
) -> list[Hypothesis]:
    """Likeliest first. Close-ups of one candidate have no correspondence problem, and need no keypoints."""
    pairs = [
        (a, b)
        for a, b in itertools.combinations(sightings, 2)
        if a.shot is not b.shot and consistent(a, b, target)
    ]
    matches = cache(lambda a, b: correspondences(a.keypoints, b.keypoints))
    scores = {
        (a, b): keypoint_score(a, b, *matches(a.shot, b.shot)) if use_keypoints else None for a, b in pairs
    }
    allowed = {pair for pair, score in scores.items() if score is None or score >= LEAST_KEYPOINT_SCORE}

    def merit(pair: tuple[Sighting, Sighting]) -> float:
        # Small tools have few keypoints, so these weigh in beside the detector rather than deciding alone.
        return sum(sighting.detection.log_odds for sighting in pair) + 4 * (scores[pair] or 0)

    groups: dict[Sighting, tuple[Sighting, ...]] = {sighting: (sighting,) for sighting in sightings}
    for a, b in sorted((pair for pair in pairs if pair in allowed), key=merit, reverse=True):
        if all((x, y) in allowed or (y, x) in allowed for x in groups[a] for y in groups[b]):
            joined = tuple(sorted(groups[a] + groups[b], key=lambda sighting: shots.index(sighting.shot)))
            groups.update(dict.fromkeys(joined, joined))
    return suppress([_hypothesis(group, shots, target) for group in dict.fromkeys(groups.values())])


def consistent(a: Sighting, b: Sighting, target: Target) -> bool:
    """The strength, epipolar, range, width and pose checks."""
    weaker, stronger = sorted(sighting.detection.log_odds for sighting in (a, b))
    if weaker < FAINT_LOG_ODDS and combined([weaker, stronger]) < stronger - UNSEEN_COST:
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
    hypothesis = Hypothesis(group, max(combined(log_odds), max(log_odds) - UNSEEN_COST), position_m)
    point_m = hypothesis.likely_point_m(target.size_m)
    size_m = np.mean([s.size_rad * np.linalg.norm(point_m - s.origin_m) for s in group])
    odd_size = target.size_cost(float(size_m))
    # A fixed cost, not a veto: the other camera's view may be blocked.
    unseen = sum(not hypothesis.seen_by(shot.camera) and bool(shot.view.sees(point_m)) for shot in shots)
    return Hypothesis(group, hypothesis.log_odds - odd_size - UNSEEN_COST * min(unseen, 2), position_m)


def suppress(hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """Non-maximal suppression across all cameras (section IV-C): in 3D, or along a ray without a range."""
    kept: dict[Hypothesis, Place] = {}
    for hypothesis in sorted(hypotheses, key=lambda h: h.log_odds, reverse=True):
        place = hypothesis.place
        if all(place.separation(other) > SAME_OBJECT for other in kept.values()):
            kept[hypothesis] = place
    return list(kept)
