"""What is at the centre of the fovea (section 6)."""

from dataclasses import replace

from activevision.arrays import Array
from activevision.behaviours.findings import Candidate, Verdict
from activevision.behaviours.ledger import BIAS, posterior
from activevision.behaviours.recognition import FAINTEST_LOG_ODDS
from activevision.recognition.detection import Detection
from activevision.recognition.sighting import Hypothesis, Shot, Sighting
from activevision.runtime.protocols import Recogniser, SegmentJudge


def judge_fovea(
    recogniser: Recogniser, candidate: Candidate, shot: Shot, mask: Array | None, range_m: float
) -> Verdict:
    """A recogniser that can judge a segment does; any other searches the middle of the picture."""
    target, lens = recogniser.target, shot.view.lens
    size_px = target.size_m * lens.focal_px / range_m
    if mask is not None and isinstance(recogniser, SegmentJudge):
        detection = recogniser.judge(shot.bgr, mask, range_m / lens.focal_px)
        log_odds = detection.log_odds + BIAS
    else:
        found = recogniser.detect(shot.bgr, (0.35 * size_px, 2.2 * size_px))
        near = [
            each
            for each in found
            if ((each.centre_px - lens.centre_px) ** 2).sum() < (0.6 * each.size_px) ** 2
        ]
        detection = max(
            near,
            key=lambda each: each.log_odds,
            default=Detection.around(lens.centre_px, size_px, FAINTEST_LOG_ODDS),
        )
        log_odds = posterior([detection.log_odds], candidate.hypothesis.log_odds)
    sighting = Sighting(shot, replace(detection, log_odds=log_odds))
    # Stereo sees the near side; the centre lies behind it by a part of the object's thickness.
    thickness_m = (detection.box_px[2:] - detection.box_px[:2]).min() * range_m / lens.focal_px
    behind_m = 0.3 * min(thickness_m, target.blob_m) * (mask is not None)
    hypothesis = Hypothesis((sighting,), log_odds, sighting.origin_m + sighting.ray * (range_m + behind_m))
    reason = "the close-up confirmed it" if log_odds >= 0 else "the close-up did not match well enough"
    return Verdict(candidate, [shot], hypothesis, log_odds >= 0, reason)
