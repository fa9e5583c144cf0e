"""Weighs the close-ups of one candidate. It moves nothing, so a recording can be weighed again."""

from dataclasses import replace

from activevision.behaviours.findings import Candidate, CloseLook, Recognised, Verdict
from activevision.behaviours.ledger import posterior
from activevision.behaviours.recognition import FAINTEST_LOG_ODDS
from activevision.geometry.frames import angle_between
from activevision.geometry.triangulation import triangulate
from activevision.recognition.detection import Target
from activevision.recognition.fusion import consistent
from activevision.recognition.sighting import Hypothesis

HOPELESS_LOG_ODDS = -3.5


class Examination:
    def __init__(self, candidate: Candidate, target: Target) -> None:
        self._candidate, self._target = candidate, target
        self.current = candidate.hypothesis
        self.bystanders: list[Hypothesis] = []
        self._looks: list[CloseLook] = []
        self._opinions: list[float] = []

    @property
    def log_odds(self) -> float:
        return posterior(self._opinions, self._candidate.hypothesis.log_odds)

    def weigh(self, look: CloseLook, seen: Recognised) -> Hypothesis | None:
        """Returns the candidate as this look shows it."""
        match = self._match(look, seen)
        self._looks.append(look)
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
        ):
            self.current = match
        return match

    def verdict(self) -> Verdict:
        final, count = replace(self._ranged(), log_odds=self.log_odds), len(self._opinions)
        accepted = final.log_odds >= 0
        if self.current is self._candidate.hypothesis:
            reason = f"the close-up shows nothing like a {self._target.name}"
        else:
            looks = "one close-up" if count == 1 else f"{count} close-ups"
            witnesses = " and ".join(sighting.shot.camera for sighting in final.sightings)
            reason = f"{looks} from {witnesses} {'confirmed it' if accepted else 'did not match well enough'}"
        return Verdict(self._candidate, self._looks[-1].shots, final, accepted, reason, looks=self._looks)

    def _match(self, look: CloseLook, seen: Recognised) -> Hypothesis | None:
        """The likeliest hypothesis that lies where the sought one should, in a camera that saw it before.

        If none of them did, as when a fixed camera proposed it, it may lie anywhere along that camera's ray.
        """
        aims = {shot.camera: aim for shot, aim in zip(look.shots, look.aims, strict=True)}
        handed_over = not any(map(self.current.seen_by, aims))
        for hypothesis in seen.hypotheses:
            for sighting in hypothesis.sightings:
                aim = aims[sighting.shot.camera]
                off_rad = angle_between(sighting.ray, aim.ray) - 0.5 * max(aim.size_rad, sighting.size_rad)
                if off_rad < aim.doubt_rad and (handed_over or not aim.doubt_rad):
                    return hypothesis
        return None

    def _ranged(self) -> Hypothesis:
        """One camera's close-up and another's wide view also give a position."""
        lead, wide = self.current.sightings[0], self._candidate.hypothesis
        others = [
            s
            for s in wide.sightings
            if s.shot.camera != lead.shot.camera and consistent(lead, s, self._target)
        ]
        if self.current.position_m is not None or not others:
            return self.current
        return replace(
            self.current,
            position_m=triangulate([lead.origin_m, others[0].origin_m], [lead.ray, others[0].ray])[0],
        )
