"""Weighs the close-ups of one candidate. It moves nothing, so a recording can be weighed again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from activevision.arrays import Array
from activevision.geometry.frames import angle_between
from activevision.geometry.triangulation import triangulate
from activevision.memory.coverage import Sight
from activevision.memory.things import NOTABLE_LOG_ODDS, Candidate, Verdict
from activevision.planning.aiming import Aim
from activevision.planning.odds import Odds
from activevision.recognition.detection import Target
from activevision.recognition.fusion import FAINTEST_LOG_ODDS, Recognised, consistent
from activevision.recognition.sighting import Hypothesis, Shot
from activevision.vision.registration import shows_again

HOPELESS_LOG_ODDS = -3.5
MOVER_LOG_ODDS = 0.0  # something this likely, away from the aim, may be the same thing after it has moved
OFF_COST = 20.0  # in log-odds for each length from the aim, so that a likelier neighbour is not taken for it
FINDINGS = {"accepted": "confirmed it", "doubtful": "left it in doubt", "rejected": "ruled it out"}


@dataclass(frozen=True, eq=False)
class CloseLook:
    """One saccade's close-ups, and where the candidate must be in each."""

    shots: list[Shot]
    aims: list[Aim]

    @property
    def lengths_px(self) -> list[tuple[float, float]]:
        sizes_px = [
            aim.size_rad * shot.view.lens.focal_px for aim, shot in zip(self.aims, self.shots, strict=True)
        ]
        return [(max(0.35 * size_px, 32), max(2.2 * size_px, 48)) for size_px in sizes_px]


def shows_nothing(sight: Sight, hypothesis: Hypothesis) -> bool:
    """Whether a close-up is no evidence at all.

    A soft one still counts while it is finer than the view that it checks. A blank one may be the bare
    table from which a notable thing was taken, which rejects nothing but has the thing sought again.
    """
    if sight.fault == "blank":
        return hypothesis.log_odds <= NOTABLE_LOG_ODDS
    if sight.fault == "blurred":
        earlier = hypothesis.seen_by(sight.shot.camera) or hypothesis.sightings[0]
        zoom = sight.shot.view.lens.focal_px / earlier.shot.view.lens.focal_px
        return sight.clarity.softness_px > 1.5 * zoom
    if sight.fault in ("dark", "overexposed"):  # round a thing that shows, the rest may be either
        return not sight.clarity.lit_at(np.array([[0.5, 0.5]]))[0]
    return sight.fault == "frozen"


def still_there(hypothesis: Hypothesis, shot: Shot, ray: Array) -> bool:
    """Whether a later picture has, along `ray`, the same thing that was proposed, whatever that is."""
    earlier = hypothesis.seen_by(shot.camera) or hypothesis.sightings[0]
    return shows_again(
        earlier.shot.bgr, earlier.shot.view, earlier.detection.box_px, shot.bgr, shot.view, ray
    )


def off_cost(lengths: float) -> float:
    """For lying so far from the aim. Up to a fifth of a length is the same thing, differently framed."""
    return OFF_COST * min(max(lengths - 0.2, 0), 0.3)


def judged(
    candidate: Candidate, close_ups: list[Shot], shown: Hypothesis, close_log_odds: float, odds: Odds
) -> Verdict:
    """`shown` is the candidate as the close-ups show it."""
    cues = odds.examined(close_log_odds, candidate)
    hypothesis = replace(shown, log_odds=odds.log_odds(cues))
    standing = odds.standing(hypothesis)
    reason = f"the close-up {FINDINGS[standing]}"
    return Verdict(candidate, close_ups, hypothesis, standing, reason, cues, odds.crowding)


@dataclass(frozen=True, eq=False)
class Zoomed(Verdict):
    """A verdict from close-ups by zoom."""

    looks: Sequence[CloseLook] = ()


class Examination:
    def __init__(self, candidate: Candidate, target: Target, odds: Odds) -> None:
        self._candidate, self._target, self._odds = candidate, target, odds
        self.current = candidate.hypothesis
        self.bystanders: list[Hypothesis] = []
        self.looks: list[CloseLook] = []
        self._opinions: list[float] = []
        self._sought = candidate.hypothesis  # by the last look

    def weigh(self, look: CloseLook, seen: Recognised) -> Hypothesis | None:
        """Returns the candidate as this look shows it."""
        match, self._sought = self._match(look, seen), self.current
        self.looks.append(look)
        self.bystanders += [hypothesis for hypothesis in seen.hypotheses if hypothesis is not match]
        # Losing it after a good look may be bad framing, and counts for less than never seeing it.
        self._opinions.append(
            match.log_odds if match else HOPELESS_LOG_ODDS if self._opinions else FAINTEST_LOG_ODDS
        )
        # A look that loses the range, because one camera missed, keeps the sightings that had it.
        if match and (
            match.position_m is not None
            or self.current.position_m is None
            or self.current is self._candidate.hypothesis
            or look.aims[0].drift_rad
        ):
            self.current = match
        return match

    def moved(self) -> bool:
        """Whether the last look lacks, in every camera that saw it before, the thing that it was aimed at.

        A repeating pattern may have misled the correction of the aim, so the first ray is tried too.
        """
        there = [
            any(still_there(self._sought, shot, ray) for ray in (aim.ray, earlier.ray))
            for shot, aim in zip(self.looks[-1].shots, self.looks[-1].aims, strict=True)
            if (earlier := self._sought.seen_by(shot.camera))
        ]
        return bool(there) and not any(there)

    def verdict(self) -> Zoomed:
        opinion, count = float(np.mean(self._opinions)), len(self._opinions)
        verdict = judged(self._candidate, self.looks[-1].shots, self._ranged(), opinion, self._odds)
        if self.current is self._candidate.hypothesis:
            reason = f"the close-up shows nothing like a {self._target.name}"
        else:
            looks = "one close-up" if count == 1 else f"{count} close-ups"
            witnesses = " and ".join(sighting.shot.camera for sighting in verdict.hypothesis.sightings)
            reason = f"{looks} from {witnesses} {FINDINGS[verdict.standing]}"
        return Zoomed(**vars(replace(verdict, reason=reason)), looks=tuple(self.looks))

    def _match(self, look: CloseLook, seen: Recognised) -> Hypothesis | None:
        """The best hypothesis that lies where the sought one should, in a camera that saw it before.

        If none of them did, as when a fixed camera proposed it, it may lie anywhere along that camera's ray.
        """
        aims = {shot.camera: aim for shot, aim in zip(look.shots, look.aims, strict=True)}
        handed_over = not any(map(self.current.seen_by, aims))
        near: dict[Hypothesis, float] = {}
        for hypothesis in seen.hypotheses:
            for sighting in hypothesis.sightings:
                aim = aims[sighting.shot.camera]
                size_rad = max(aim.size_rad, sighting.size_rad)
                off = max(angle_between(sighting.ray, aim.ray) - aim.doubt_rad, 0) / size_rad
                moved = hypothesis.log_odds > MOVER_LOG_ODDS and (off - 0.5) * size_rad < 2 * aim.drift_rad
                if (off < 0.5 or moved) and (handed_over or not aim.doubt_rad):
                    near[hypothesis] = hypothesis.log_odds - off_cost(off)
                    break
        return max(near, key=near.__getitem__, default=None)

    def _ranged(self) -> Hypothesis:
        """One camera's close-up and a fixed camera's wide view also give a position.

        The wide view of a camera that took a close-up too is not used: that close-up did not bear it out.
        """
        lead, wide = self.current.sightings[0], self._candidate.hypothesis
        zoomed = {shot.camera for look in self.looks for shot in look.shots}
        others = [
            s for s in wide.sightings if s.shot.camera not in zoomed and consistent(lead, s, self._target)
        ]
        if self.current.position_m is not None or not others or self.looks[0].aims[0].drift_rad:
            return self.current
        return replace(
            self.current,
            position_m=triangulate([lead.origin_m, others[0].origin_m], [lead.ray, others[0].ray])[0],
        )
