"""One target's belief and its candidates, which wait for a closer look."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.special import expit

from activevision.arrays import Array
from activevision.behaviours.findings import PEAK_LOG_ODDS, Candidate, Recognised, Verdict
from activevision.behaviours.ledger import Ledger, posterior
from activevision.behaviours.recognition import FAINTEST_LOG_ODDS
from activevision.behaviours.zoom.belief import RANGES_M, Belief, Footprint, Grid
from activevision.geometry.view import View
from activevision.recognition.detection import Detection, Target
from activevision.recognition.fusion import SAME_OBJECT
from activevision.recognition.sighting import Hypothesis, Place, Shot, Sighting
from activevision.vision.saliency import peaks, saliency

WORTH_A_LOOK_LOG_ODDS, WORTH_REPORTING_LOG_ODDS = -6.5, -3.0
SALIENCY_LOG_ODDS = 0.5  # what a fully salient place adds to a candidate
FAINT_SHARE = 0.5  # the low probabilities of wide views run too high
FINER = 1.7  # a view this much finer than the one that proposed a candidate overrules it
NEW_WEIGHT = 0.75
MOST_CANDIDATES = 200  # each holds a picture


def _usual_px(target: Target, shot: Shot) -> float:
    return float(target.size_m / RANGES_M.mean() * shot.view.lens.focal_px)


def salience(target: Target, shot: Shot) -> Array:
    return saliency(shot.bgr, target.hues, _usual_px(target, shot))


def _merged(old: list[Candidate], new: list[Candidate]) -> list[Candidate]:
    """Of two at one place, the likelier stays. The old ones are known to be apart."""
    kept = list(old)
    for candidate in new:
        place, log_odds = candidate.hypothesis.place, candidate.hypothesis.log_odds
        same = [c for c in kept if place.separation(c.hypothesis.place) <= SAME_OBJECT]
        if all(c.hypothesis.log_odds < log_odds for c in same):
            kept = [c for c in kept if c not in same] + [candidate]
    return sorted(kept, key=lambda c: -c.hypothesis.log_odds)[:MOST_CANDIDATES]


class Agenda:
    def __init__(self, ledger: Ledger, grid: Grid, last_found_m: Array | None) -> None:
        self.ledger, self.target = ledger, ledger.target
        self.belief = Belief(grid, self.target, last_found_m)
        self.candidates: list[Candidate] = []  # likeliest first; replaced, never changed, as threads read it
        self._inhibited: Collection[Place] = ()  # those that the candidates have been checked against

    @property
    def _allowance(self) -> float:
        """How much of the chance of a target that is there may be left when the search ends."""
        return (1 - self.ledger.confidence) / self.ledger.confidence / self.ledger.doubt

    @property
    def chances(self) -> Array:
        """That each candidate is the target."""
        log_odds = np.array([candidate.hypothesis.log_odds for candidate in self.candidates])
        return expit(log_odds - np.log(self.belief.crowding))

    @property
    def may_hide(self) -> bool:
        """Whether examining the candidates would not be enough, and the views must be finer."""
        return self.belief.residual > 0.7 * self._allowance

    @property
    def settled(self) -> bool:
        left = self.belief.residual + FAINT_SHARE * self.chances.sum()
        may_answer = self.ledger.doubt < 1 or not len(self.belief.unseen)  # "absent" needs the whole region
        return self.ledger.satisfied or (may_answer and left < self._allowance)

    def add(self, candidates: list[Candidate], least_log_odds: float = WORTH_A_LOOK_LOG_ODDS) -> None:
        """Also drops those that have been inhibited since the last call."""
        covers = self.ledger.inhibition.covers
        self.candidates = _merged(
            [c for c in self.candidates if not covers(c.hypothesis, self._inhibited)],
            [
                c
                for c in candidates
                if c.hypothesis.log_odds > least_log_odds
                and self.ledger.in_region(c.hypothesis)
                and not covers(c.hypothesis)
            ],
        )
        self._inhibited = self.ledger.inhibition.places

    def remove(self, candidates: list[Candidate]) -> None:
        self.candidates = [candidate for candidate in self.candidates if candidate not in candidates]

    def note(self, shots: list[Shot], footprints: list[tuple[Footprint, Array]]) -> list[Candidate]:
        """Before a view is recognised. Returns the candidates that it overrules, and takes them off."""
        for footprint, likelihoods in footprints:
            self.belief.note(footprint, likelihoods)
        overruled = list(
            dict.fromkeys(c for shot in shots for c in self._overruled_by(shot.camera, shot.view))
        )
        self.remove(overruled)
        return overruled

    def _overruled_by(self, camera: str, view: View) -> list[Candidate]:
        """Those that lie wholly in a finer view."""
        found = []
        for candidate in self.candidates:
            hypothesis = candidate.hypothesis
            sighting = hypothesis.seen_by(camera)
            if sighting is None and hypothesis.position_m is None:
                continue
            lead = sighting or hypothesis.sightings[0]
            pixel = view.project(view.position_m + lead.ray if sighting else hypothesis.likely_point_m(1))
            room_px = view.lens.centre_px - 0.55 * lead.size_rad * view.lens.focal_px
            if (
                view.lens.focal_px > FINER * lead.shot.view.lens.focal_px
                and (np.abs(pixel - view.lens.centre_px) < room_px).all()
            ):
                found.append(candidate)
        return found

    def take_in(
        self, seen: Recognised, salient: Array, overruled: list[Candidate], first_pass: bool
    ) -> list[Verdict]:
        """Adds what a view proposes. Returns verdicts on likely candidates of which it shows nothing."""
        shot, places = seen.shots[0], {candidate: candidate.hypothesis.place for candidate in overruled}
        scale, fresh = salient.shape[1] / shot.view.lens.width_px, []
        for hypothesis in seen.hypotheses:
            log_odds, place = hypothesis.log_odds, hypothesis.place
            if sighting := hypothesis.seen_by(shot.camera):
                x, y = (
                    (sighting.detection.centre_px * scale)
                    .astype(int)
                    .clip(0, np.array(salient.shape[::-1]) - 1)
                )
                log_odds += SALIENCY_LOG_ODDS * float(salient[y, x])
            if same := [
                candidate for candidate, earlier in places.items() if place.separation(earlier) < 0.5
            ]:
                log_odds = NEW_WEIGHT * log_odds + (1 - NEW_WEIGHT) * same[0].hypothesis.log_odds
                del places[same[0]]
            fresh.append(Candidate(replace(hypothesis, log_odds=log_odds)))
        for pixel, _ in peaks(
            salient, shot.view.lens.width_px, self.target.hues is not None and not overruled
        ):
            blob = Sighting(shot, Detection.around(pixel, _usual_px(self.target, shot), PEAK_LOG_ODDS))
            fresh.append(Candidate(Hypothesis((blob,), PEAK_LOG_ODDS), "saliency"))
        # Every closer view turns up faint look-alikes of its own, and chasing those would never end.
        self.add(fresh, WORTH_A_LOOK_LOG_ODDS if first_pass else WORTH_REPORTING_LOG_ODDS)
        reason = f"a closer view shows nothing like a {self.target.name}"
        return [
            Verdict(
                gone,
                seen.shots,
                replace(gone.hypothesis, log_odds=posterior([FAINTEST_LOG_ODDS], gone.hypothesis.log_odds)),
                False,
                reason,
            )
            for gone in places
            if gone.hypothesis.probability > expit(WORTH_REPORTING_LOG_ODDS)
        ]
