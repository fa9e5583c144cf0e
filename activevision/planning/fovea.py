"""What is at the centre of a stereo head's fovea (Eklundh and Björkman, section 6)."""

import math
from dataclasses import replace

from activevision.arrays import Array
from activevision.memory.things import Candidate, Verdict
from activevision.planning.examination import MOVER_LOG_ODDS, judged, off_cost
from activevision.planning.odds import Odds
from activevision.recognition.detection import Detection
from activevision.recognition.fusion import FAINTEST_LOG_ODDS
from activevision.recognition.protocols import Recogniser, SegmentJudge
from activevision.recognition.sighting import Hypothesis, Shot, Sighting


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
