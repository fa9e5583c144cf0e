"""What is at the centre of a stereo head's fovea (Eklundh and Björkman, section 6)."""

import math
from dataclasses import replace

import numpy as np

from activevision.arrays import Array
from activevision.memory.things import Candidate, Verdict
from activevision.planning.examination import MOVER_LOG_ODDS, judged, off_cost
from activevision.planning.odds import Odds
from activevision.recognition.detection import Detection
from activevision.recognition.fusion import FAINTEST_LOG_ODDS
from activevision.recognition.protocols import Recogniser, SegmentJudge
from activevision.recognition.sighting import Hypothesis, Shot, Sighting

BOX_MARGIN, LEAST_DEPTHS = 0.1, 200  # a box's edges are mostly background
SAME_SURFACE = 0.15  # of the target's length: within this, the segment's own range is the better one


def judge_fovea(
    recogniser: Recogniser,
    candidate: Candidate,
    shot: Shot,
    mask: Array | None,
    range_m: float,
    odds: Odds,
    restless: bool = False,
) -> Verdict:
    """A recogniser that can judge a segment does. Any other searches the middle of the picture.

    So does the first kind if the segment fails, as it may have taken in a neighbour or lost a part. Where
    things are `restless`, a likely one counts anywhere in the picture.
    """
    target, lens = recogniser.target, shot.view.lens
    size_px = target.size_m * lens.focal_px / range_m

    def off(detection: Detection) -> float:
        return math.dist(detection.centre_px, lens.centre_px) / detection.size_px

    def verdict(detection: Detection) -> Verdict:
        sighting = Sighting(shot, detection)
        # Stereo sees the near side; the centre lies behind it by a part of the object's thickness.
        thickness_m = (detection.box_px[2:] - detection.box_px[:2]).min() * range_m / lens.focal_px
        behind_m = 0 if mask is None else 0.3 * min(thickness_m, target.blob_m)
        point_m = sighting.origin_m + sighting.ray * (range_m + behind_m)
        return judged(candidate, [shot], Hypothesis((sighting,), 0, point_m), detection.log_odds, odds)

    detections = [Detection.around(lens.centre_px, size_px, FAINTEST_LOG_ODDS)]
    if mask is not None and isinstance(recogniser, SegmentJudge):
        detections = [recogniser.judge(shot.bgr, mask, range_m / lens.focal_px)]
        if verdict(detections[0]).accepted:
            return verdict(detections[0])
    for each in recogniser.detect(shot.bgr, (0.35 * size_px, 2.2 * size_px)):
        if off(each) < 0.6 or (restless and each.log_odds > MOVER_LOG_ODDS):
            odd_size = target.size_cost(each.size_px * range_m / lens.focal_px)
            detections.append(replace(each, log_odds=each.log_odds - odd_size))
    return verdict(max(detections, key=lambda each: each.log_odds - off_cost(off(each))))


def surface_range_m(verdict: Verdict, depth_m: Array, segment_m: float, size_m: float) -> float:
    """Of the middle of what was recognised. The segment may be only its near end, or its far one."""
    (sighting,) = verdict.hypothesis.sightings
    box_px = sighting.detection.box_px * len(depth_m) / len(sighting.shot.bgr)
    margin_px = BOX_MARGIN * (box_px[2:] - box_px[:2])
    x0, y0, x1, y1 = np.r_[box_px[:2] + margin_px, box_px[2:] - margin_px].clip(0).astype(int)
    depths_m = depth_m[y0:y1, x0:x1]
    depths_m = depths_m[np.abs(depths_m - segment_m) < size_m]
    if len(depths_m) < LEAST_DEPTHS:
        return segment_m
    middle_m = float(np.percentile(depths_m, [5, 95]).mean())
    # The verdict allows for the thickness behind a near side. The middle of a deep one is half-way there.
    allowed_m = math.dist(verdict.hypothesis.likely_point_m(size_m), sighting.origin_m) - segment_m
    return middle_m - allowed_m / 2 if abs(middle_m - segment_m) > SAME_SURFACE * size_m else segment_m


def moved_back(verdict: Verdict, by_m: float) -> Verdict:
    """Along its ray."""
    hypothesis = verdict.hypothesis
    assert hypothesis.position_m is not None
    position_m = hypothesis.position_m + by_m * hypothesis.sightings[0].ray
    return replace(verdict, hypothesis=replace(hypothesis, position_m=position_m))
