"""The things that a search has come across: those that wait for a close look, and those that had one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from activevision.recognition.detection import Target
from activevision.recognition.fitted import Cues
from activevision.recognition.fusion import SAME_OBJECT
from activevision.recognition.sighting import Hypothesis, Shot

Cue = Literal["detector", "saliency"]
Standing = Literal["accepted", "doubtful", "rejected"]

PEAK_LOG_ODDS = -6.0  # of a blob of the right hue and size, which no recogniser has proposed
NOTABLE_LOG_ODDS = -4.0  # a candidate above this is not dropped without a picture of the same thing
HALF_LIFE_S, LAST_RADIUS = 120.0, 0.05  # of the inhibition round an examined place, in lengths of the object


@dataclass(frozen=True, eq=False)
class Candidate:
    hypothesis: Hypothesis
    cue: Cue = "detector"
    salience: float = 0.0  # the height of attention's peak there, as a share of the highest
    rank: int = 0  # of that peak
    failures: int = 0  # close-ups of it that showed nothing
    hops: int = 0  # it was seen in the close-up of another, which was seen in that of another, and so on


@dataclass(frozen=True, eq=False)
class Verdict:
    """What is believed of one candidate."""

    candidate: Candidate
    close_ups: list[Shot]  # the last ones taken; none if it was never examined
    hypothesis: Hypothesis
    standing: Standing
    reason: str
    cues: Cues | None = None  # from which its log-odds come, before the crowding is taken off
    crowding: float = 1.0
    # These two are set as it enters a search's memory.
    target: Target | None = None
    at_s: float = 0.0

    @property
    def accepted(self) -> bool:
        return self.standing == "accepted"

    @property
    def close_up(self) -> Shot:
        """The picture that the result's bearing comes from or, if nothing was seen, the last one taken."""
        lead = self.hypothesis.sightings[0]
        if not self.close_ups or lead is not self.candidate.hypothesis.sightings[0]:
            return lead.shot
        return next((s for s in self.close_ups if s.camera == lead.shot.camera), self.close_ups[0])


def inhibited(hypothesis: Hypothesis, verdicts: Sequence[Verdict], now_s: float) -> bool:
    """Inhibition of return (Eklundh and Björkman, section 4): a radius that shrinks as a verdict ages."""
    for verdict in verdicts:
        radius = SAME_OBJECT * 0.5 ** ((now_s - verdict.at_s) / HALF_LIFE_S)
        # A candidate that led to a find may have lain between that and its neighbour.
        places = [verdict.hypothesis.place] + (
            [] if verdict.accepted else [verdict.candidate.hypothesis.place]
        )
        if radius > LAST_RADIUS and any(hypothesis.place.separation(place) < radius for place in places):
            return True
    return False
