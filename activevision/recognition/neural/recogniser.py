"""Proposes with every source there is, and verifies each proposal against rival words."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from activevision.arrays import Image
from activevision.recognition.boosted.detector import BoostedDetector
from activevision.recognition.detection import Detection, Target, covered, overlap
from activevision.recognition.neural.encoders import Encoder
from activevision.recognition.neural.proposer import Proposer
from activevision.recognition.neural.rivals import contest

WIDE_PATCHES, CLOSE_PATCHES = (432, 190), (108, 108)  # into which a picture is cut; and how many are kept
PROPOSED, VERIFIED, VERIFIED_CLOSE, VERIFIED_WIDE = 10, 4, 2, 2
# The verifier tells nothing from a smaller box, or from a smaller crop.
VERIFIABLE_PX, SMALLEST_CROP_PX, LARGEST_CROP_PX = 70, 160, 224
UNDETECTED_LOG_ODDS, HOPELESS_LOG_ODDS, LEGIBLE_PX = -6.0, -8.0, 40.0

# Fitted on tuning rooms; docs/neural.md has the method. The weights are of the margin over the rivals,
# the trained detector's log-odds, and 1; and, for a box that is not verified, of the proposer's logit and 1.
ALONE, WITH_TRAINED, UNVERIFIED = np.array([0.95, 0, 0.4]), np.array([0.45, 0.38, 1.1]), np.array([0.6, -0.8])


@dataclass(frozen=True, eq=False)
class _Proposal:
    detection: Detection  # with the log-odds that it has until it is verified
    trained_log_odds: float = UNDETECTED_LOG_ODDS


class NeuralRecogniser:
    def __init__(
        self, target_name: str, proposer: Proposer, verifier: Encoder, trained: BoostedDetector | None = None
    ) -> None:
        self._proposer, self._verifier, self._trained = proposer, verifier, trained
        self._contest = contest(verifier, target_name)
        self.name = "boosted+neural" if trained else "neural"
        self.cost_s = 0.3 if trained else 0.6
        spread = 0.5 if self._contest.known_size else 0.9
        self.target = (
            trained.target
            if trained
            else Target(target_name, self._contest.size_m, size_spread=spread, legible_px=LEGIBLE_PX)
        )

    def detect(self, bgr: Image, lengths_px: tuple[float, float] | None = None) -> list[Detection]:
        if lengths_px is None or lengths_px[1] < max(bgr.shape) / 3:
            return self._verified(
                bgr, self._detected(bgr, lengths_px) + self._proposed(bgr, lengths_px, WIDE_PATCHES), VERIFIED
            )
        return self._verified(
            bgr,
            self._detected(bgr, lengths_px) or self._proposed(bgr, lengths_px, CLOSE_PATCHES),
            VERIFIED_CLOSE,
        )

    def glance(self, bgr: Image) -> list[Detection]:
        """In a wide view a trained detector alone proposes better, and a close-up will follow."""
        if self._trained:
            return self._trained.detect(bgr)
        return self._verified(bgr, self._proposed(bgr, None, WIDE_PATCHES), VERIFIED_WIDE)

    def _detected(self, bgr: Image, lengths_px: tuple[float, float] | None) -> list[_Proposal]:
        found = self._trained.detect(bgr, lengths_px) if self._trained else []
        return [
            _Proposal(each, max(each.log_odds, UNDETECTED_LOG_ODDS))
            for each in found
            if each.log_odds > HOPELESS_LOG_ODDS
        ]

    def _proposed(
        self, bgr: Image, lengths_px: tuple[float, float] | None, patches: tuple[int, int]
    ) -> list[_Proposal]:
        proposals = self._proposer(bgr, self.target.name, *patches)
        boxes_px, sides_px = proposals.boxes_px, proposals.boxes_px[:, 2:] - proposals.boxes_px[:, :2]
        sizes_px = np.maximum(sides_px.max(1), 0.85 * np.hypot(*sides_px.T))
        low_px, high_px = lengths_px or (0, np.inf)
        logits = np.where(
            (sizes_px >= low_px) & (sizes_px <= high_px) & (sides_px.min(1) >= 2), proposals.logits, -99
        )
        best = cv2.dnn.NMSBoxes(
            np.hstack([boxes_px[:, :2], sides_px]).tolist(), (logits + 50).tolist(), 0, 0.4
        )[:PROPOSED]
        return [
            _Proposal(
                Detection(
                    min(float(UNVERIFIED @ [logits[i], 1]), -0.5),
                    boxes_px[i],
                    (boxes_px[i, :2] + boxes_px[i, 2:]) / 2,
                    float(sizes_px[i]),
                )
            )
            for i in best
        ]

    def _verified(self, bgr: Image, proposals: list[_Proposal], most: int) -> list[Detection]:
        scored: list[Detection] = []
        for proposal in sorted(proposals, key=lambda each: -each.detection.log_odds):
            detection = proposal.detection
            if any(overlap(detection.box_px, other.box_px) > 0.55 for other in scored):
                continue
            if most and detection.size_px >= VERIFIABLE_PX:
                side_px = int(np.clip(1.3 * detection.size_px, SMALLEST_CROP_PX, LARGEST_CROP_PX))
                margin = self._contest.margin(
                    self._verifier.crops(bgr, detection.box_px[None], side_px)[0], self._verifier.sharpness
                )
                inputs = [np.clip(margin, -12, 9), proposal.trained_log_odds, 1]
                detection, most = (
                    replace(detection, log_odds=float((WITH_TRAINED if self._trained else ALONE) @ inputs)),
                    most - 1,
                )
            elif detection.size_px >= VERIFIABLE_PX:
                detection = replace(
                    detection, log_odds=min(detection.log_odds, 0) - 1.5
                )  # likelier ones went before it
            scored.append(detection)
        kept: list[Detection] = []
        for detection in sorted(scored, key=lambda each: -each.log_odds):
            if all(covered(detection.box_px, other.box_px) < 0.75 or other.log_odds < -2 for other in kept):
                kept.append(detection)
        return kept
