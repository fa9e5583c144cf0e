"""From a recogniser's scores to the odds that hold in a whole search."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

from activevision.memory.things import Candidate, Standing
from activevision.recognition.fitted import AS_STATED, Cues, table, weights
from activevision.recognition.sighting import Hypothesis

Foveation = Literal["zoom", "fixation"]

RULED_OUT = 1 / 8  # of the doubt that the confidence allows: a candidate less likely than that is rejected


def fitted_for(recogniser: str, foveation: Foveation) -> str:
    return f"{recogniser} by {foveation}"


def model_name(fitted: str, part: str) -> str:
    """A recogniser that was not tuned on this kind of head takes the numbers of the nearest that was.

    A user's own is taken at its word, and is thought to miss as much as the boosted detector.
    """
    recogniser, _, foveation = fitted.rpartition(" by ")
    plain = recogniser.partition("+")[0]
    nearest = (
        fitted,
        f"{plain} by {foveation}",
        f"{recogniser} by zoom",
        "as stated",
        f"boosted by {foveation}",
    )
    return next(name for each in nearest if (name := f"{each}: {part}") in table() or name in AS_STATED)


def crowding(look_alikes: float, usual: float) -> float:
    """1 in a region with as many as the tuning rooms had, and a half in a bare one."""
    return (1 + look_alikes / usual) / 2


@dataclass(frozen=True)
class Odds:
    fitted: str  # as `fitted_for` gives it
    confidence: float
    crowding: float = 1.0  # the best of twice as many look-alikes needs twice the evidence

    def among(self, look_alikes: float) -> Self:
        return replace(
            self, crowding=crowding(look_alikes, float(weights(model_name(self.fitted, "look-alikes"))[0]))
        )

    def waiting(self, candidate: Candidate) -> Cues:
        """Of one that has had no close look."""
        if candidate.cue == "saliency":
            return Cues(model_name(self.fitted, "saliency"), (candidate.salience, math.log1p(candidate.rank)))
        return Cues(model_name(self.fitted, "detector"), (candidate.hypothesis.log_odds,))

    def examined(self, close_log_odds: float, candidate: Candidate) -> Cues:
        return Cues(model_name(self.fitted, "examined"), (close_log_odds, candidate.hypothesis.log_odds))

    def log_odds(self, cues: Cues) -> float:
        return cues.log_odds - math.log(self.crowding)

    def standing(self, hypothesis: Hypothesis) -> Standing:
        if hypothesis.probability >= self.confidence:
            return "accepted"
        return "rejected" if hypothesis.probability < RULED_OUT * (1 - self.confidence) else "doubtful"
