"""Proposes with every source there is, and verifies the best proposals against rival words."""

import math
from dataclasses import dataclass, replace

import numpy as np

from activevision.arrays import Array, Image
from activevision.recognition.boosted.detector import BoostedDetector
from activevision.recognition.detection import Detection, Target, covered, overlap, overlaps
from activevision.recognition.fitted import Cues
from activevision.recognition.neural.encoders import Encoder
from activevision.recognition.neural.proposer import Proposals, Proposer, distinct
from activevision.recognition.neural.rivals import contest

CROP_PX, VERIFIABLE_PX = 160, 16  # smaller crops cost much accuracy; small things, enlarged, little
LEAST_LOGIT, FRAMING_COSTS = -5.5, np.array([6.0, 4.0])
UNDETECTED_LOG_ODDS, UNPROPOSED_LOGIT = -7.0, -8.0
UNVERIFIED_LOG_ODDS = -0.5
CLEAR_LOG_ODDS = 1.0  # after such a find by a trained detector, a search can do without the proposer
PORTRAIT_SHARE = 0.17  # of a still's longer side: from here on, the proposer's opinion is worth much


@dataclass(frozen=True)
class _Effort:
    patches: int  # into which the proposer cuts a picture
    kept: int  # the most of them that it looks at
    verified: int  # from the proposer
    verified_trained: int


GLANCE, VIEW = _Effort(432, 180, 2, 2), _Effort(432, 300, 4, 3)
CLOSE_UP, STILL = _Effort(300, 300, 2, 2), _Effort(432, 432, 5, 3)
_NOTHING = Proposals(np.zeros((0, 4)), np.zeros(0))


class NeuralRecogniser:
    cost_s = 0.6

    def __init__(
        self, target_name: str, proposer: Proposer, verifier: Encoder, trained: BoostedDetector | None = None
    ) -> None:
        self._proposer, self._verifier, self._trained = proposer, verifier, trained
        self._contest = contest(verifier, target_name)
        self.name = "boosted+neural" if trained else "neural"
        size_m = self._contest.size_m
        self.target = (
            trained.target
            if trained
            else Target(
                target_name,
                size_m,
                size_spread=0.5 if self._contest.known_size else 0.9,
                legible_px=min(70 * math.sqrt(size_m), 45),  # small things are seldom thin as well
            )
        )

    def glance(self, bgr: Image) -> list[Detection]:
        return self._search(bgr, None, GLANCE)

    def detect(self, bgr: Image, lengths_px: tuple[float, float] | None = None) -> list[Detection]:
        if lengths_px is None:
            return self._search(bgr, None, STILL)
        return self._search(bgr, lengths_px, CLOSE_UP if lengths_px[0] > max(bgr.shape) / 12 else VIEW)

    def _search(self, bgr: Image, lengths_px: tuple[float, float] | None, effort: _Effort) -> list[Detection]:
        detected = []
        if trained := self._trained:
            detected = trained.glance(bgr) if effort is GLANCE else trained.detect(bgr, lengths_px)
        detected = [each for each in detected if each.log_odds > UNDETECTED_LOG_ODDS]
        enough = effort in (GLANCE, CLOSE_UP) and any(each.log_odds > CLEAR_LOG_ODDS for each in detected)
        proposals = _NOTHING if enough else self._proposer(bgr, self.target.name, effort.patches, effort.kept)
        ranked = _framed(proposals, bgr, lengths_px) if lengths_px and effort is CLOSE_UP else proposals
        proposed = _until_verified(distinct(ranked, lengths_px))
        chosen = [each for each in detected if each.size_px >= VERIFIABLE_PX][: effort.verified_trained]
        chosen += [
            each
            for each in proposed
            if each.size_px >= VERIFIABLE_PX
            and _logit_at(each.box_px, proposals) > LEAST_LOGIT
            and all(overlap(each.box_px, other.box_px) < 0.8 for other in chosen)
        ][: effort.verified]
        kept: list[Detection] = []
        verified = self._verified(bgr, chosen, detected, proposals, effort is STILL)
        for each in sorted(verified, key=lambda each: -each.log_odds):
            if all(
                overlap(each.box_px, other.box_px) < 0.45
                and (covered(each.box_px, other.box_px) < 0.85 or other.log_odds < -2)
                for other in kept
            ):
                kept.append(each)
        # What the verifier never saw is no find, whatever the others say.
        for each in detected + proposed:
            if all(overlap(each.box_px, other.box_px) < 0.45 for other in chosen + kept):
                kept.append(replace(each, log_odds=min(each.log_odds, UNVERIFIED_LOG_ODDS)))
        return sorted(kept, key=lambda each: -each.log_odds)

    def _verified(
        self,
        bgr: Image,
        chosen: list[Detection],
        detected: list[Detection],
        proposals: Proposals,
        still: bool,
    ) -> list[Detection]:
        if not chosen:
            return []
        crops = self._verifier.crops(bgr, np.array([each.box_px for each in chosen]), CROP_PX)
        verified = []
        for each, crop in zip(chosen, crops, strict=True):
            margin = float(np.clip(self._contest.margin(crop, self._verifier.sharpness), -10, 9))
            values: tuple[float, ...] = (margin, _logit_at(each.box_px, proposals))
            trained = [d.log_odds + 12 * min(overlap(d.box_px, each.box_px) - 0.6, 0) for d in detected]
            share = (each.box_px[2:] - each.box_px[:2]).max() / max(bgr.shape)
            model = "word in a portrait" if still and share > PORTRAIT_SHARE else "word in a room"
            if self._trained:
                values += (max([UNDETECTED_LOG_ODDS, *trained]),)
                model += ", with a detector" if len(proposals.logits) else ", with a sure detector"
            verified.append(each.weighed(Cues(model, values)))
        return verified


def _logit_at(box_px: Array, proposals: Proposals) -> float:
    """The best of the proposals that agree with a box."""
    shortfalls = np.minimum(overlaps(proposals.boxes_px, box_px) - 0.75, 0)
    return float((proposals.logits + 8 * shortfalls).max(initial=UNPROPOSED_LOGIT))


def _framed(proposals: Proposals, bgr: Image, lengths_px: tuple[float, float]) -> Proposals:
    """A close-up's subject is in its middle, and about as long as expected."""
    expected_px = 1.1 * math.sqrt(math.prod(lengths_px))
    off_centre = np.linalg.norm(proposals.centres_px - np.array(bgr.shape[1::-1]) / 2, axis=1) / expected_px
    odd_size = np.abs(np.log(proposals.sizes_px / expected_px + 1e-9))
    return replace(proposals, logits=proposals.logits - FRAMING_COSTS @ [off_centre, odd_size])


def _until_verified(proposed: list[Detection]) -> list[Detection]:
    return [
        each.weighed(Cues("word unverified", (each.log_odds, math.log1p(rank))))
        for rank, each in enumerate(proposed)
    ]
