"""All that a search knows of one target. It is never changed: each method returns a new one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit

from activevision.arrays import Array
from activevision.memory.coverage import Coverage
from activevision.memory.things import Candidate, Standing, Verdict, inhibited
from activevision.planning.answer import Evidence, chance_absent
from activevision.planning.belief import Belief
from activevision.planning.looks import MOST_FAILURES
from activevision.planning.odds import RULED_OUT, Odds
from activevision.recognition.detection import Target
from activevision.recognition.fusion import repeats
from activevision.recognition.sighting import Hypothesis

WORTH_A_LOOK_LOG_ODDS = -8.0
LOOK_ALIKE_LOG_ODDS = -6.5  # a candidate above this adds to the crowding
REGION_MARGIN_RAD = math.radians(1.5)
MOST_CANDIDATES = 400  # each holds a picture
MOST_RESTARTS, MOST_HOPS = 3, 3  # these see to it that every search ends
HIDING = 0.5  # of the doubt that the confidence allows: if more may hide, the views must be finer


@dataclass(frozen=True, eq=False)
class Agenda:
    target: Target
    fitted: str  # names the fitted numbers for this recogniser on this kind of head
    coverage: Coverage
    confidence: float
    find_all: bool = False
    last_found_m: Array | None = None
    candidates: tuple[Candidate, ...] = ()  # likeliest first
    verdicts: tuple[Verdict, ...] = ()
    dismissed: tuple[Verdict, ...] = ()  # no part of the answer, but their places were examined
    look_alikes: float = 0.0  # that the first pass has shown
    restarts: int = 0  # how often something moved between a view and its close-up

    @cached_property
    def belief(self) -> Belief:
        return Belief(self.coverage, self.target, self.odds, self.last_found_m)

    @cached_property
    def odds(self) -> Odds:
        """What has not been seen yet is taken to be as crowded as what has."""
        share = 1 if self.restarts else max(self.coverage.seen_share, 0.01)
        return Odds(self.fitted, self.confidence).among(self.look_alikes / share)

    @cached_property
    def _log_odds(self) -> Array:
        return np.array([self.odds.log_odds(self.odds.waiting(each)) for each in self.candidates])

    @cached_property
    def chances(self) -> list[tuple[Candidate, float]]:
        """The candidates that can still be examined, with the chance that each is the target."""
        pairs = zip(self.candidates, expit(self._log_odds).tolist(), strict=True)
        return [pair for pair in pairs if pair[0].failures < MOST_FAILURES]

    @property
    def satisfied(self) -> bool:
        return not self.find_all and any(verdict.accepted for verdict in self.verdicts)

    @property
    def may_hide(self) -> bool:
        return self.belief.hiding > HIDING * (1 - self.confidence)

    @cached_property
    def worth_examining(self) -> bool:
        """Until the candidates together are ruled out, and beyond that if it could still make it absent."""
        if sum(chance for _, chance in self.chances) > RULED_OUT * (1 - self.confidence):
            return True
        judged, missed = [verdict.hypothesis.log_odds for verdict in self.verdicts], self.belief.missed
        return bool(self.chances) and (
            chance_absent([*judged, *self._log_odds], missed)
            < self.confidence
            < chance_absent(judged, missed)
        )

    @property
    def settled(self) -> bool:
        return self.satisfied or not (len(self.coverage.unseen) or self.may_hide or self.worth_examining)

    def in_region(self, hypothesis: Hypothesis) -> bool:
        grid, lead = self.coverage.grid, hypothesis.sightings[0]
        from_first = math.dist(lead.origin_m, grid.mount.position_m) < 1e-6
        point_m = lead.origin_m + lead.ray if from_first else hypothesis.likely_point_m(self.target.size_m)
        return grid.region.contains(*grid.mount.aim(point_m - grid.mount.position_m), REGION_MARGIN_RAD)

    def with_candidates(self, fresh: Iterable[Candidate], now_s: float, first_pass: bool = False) -> Self:
        """Of two at one place, the likelier stays."""
        chance = {each: self.odds.waiting(each).log_odds for each in self.candidates}
        for candidate in fresh:
            hypothesis = candidate.hypothesis
            if (
                hypothesis.log_odds > WORTH_A_LOOK_LOG_ODDS
                and self.in_region(hypothesis)
                and not inhibited(hypothesis, self.verdicts + self.dismissed, now_s)
                and candidate.hops <= MOST_HOPS
            ):
                same = [c for c in chance if repeats(hypothesis, [c.hypothesis])]
                log_odds = self.odds.waiting(candidate).log_odds
                if all(chance[each] < log_odds for each in same):
                    chance = {c: value for c, value in chance.items() if c not in same}
                    failures = max((each.failures for each in same), default=0)
                    chance[replace(candidate, failures=failures)] = log_odds
        more = (
            (_look_alikes(chance) - _look_alikes(self.candidates)) if first_pass and not self.restarts else 0
        )
        return replace(
            self,
            candidates=tuple(sorted(chance, key=lambda each: -chance[each])[:MOST_CANDIDATES]),
            look_alikes=self.look_alikes + more,
        )

    def without(self, candidates: Sequence[Candidate]) -> Self:
        return replace(self, candidates=tuple(each for each in self.candidates if each not in candidates))

    def with_verdict(self, verdict: Verdict) -> Self:
        """A second look at a thing that was found already adds nothing, and one outside the region too."""
        repeated = repeats(verdict.hypothesis, [each.hypothesis for each in self.verdicts if each.accepted])
        left = tuple(
            each
            for each in self.candidates
            if each is not verdict.candidate and not inhibited(each.hypothesis, [verdict], verdict.at_s)
        )
        if repeated or not self.in_region(verdict.hypothesis):
            return replace(self, candidates=left, dismissed=(*self.dismissed, verdict))
        finds = [each for each in (*self.verdicts, verdict) if each.accepted]
        if self.restarts and verdict.accepted and len(finds) > 1 and any(map(_on_the_move, finds)):
            verdict = replace(
                verdict, standing="doubtful", reason="it may be the same one, which has moved on"
            )
        return replace(self, candidates=left, verdicts=(*self.verdicts, verdict))

    def with_failure(self, candidate: Candidate) -> Self:
        """A close-up that shows nothing is no evidence against it."""
        failed = replace(candidate, failures=candidate.failures + 1)
        return replace(self, candidates=tuple(failed if c is candidate else c for c in self.candidates))

    def matters(self, verdict: Verdict) -> bool:
        """Whether its candidate was ever likely enough to be sought again, should it have moved."""
        before = waiting(verdict.candidate, self.odds, self.target)
        return "doubtful" in (before.standing, verdict.standing)

    def with_moved(self, candidate: Candidate) -> Self:
        """It may have gone anywhere, so the region is searched again."""
        if self.restarts >= MOST_RESTARTS:
            kept = replace(candidate, failures=MOST_FAILURES)
            others = self.without([candidate]).candidates
            return replace(self, candidates=(kept, *others), restarts=self.restarts + 1)
        return replace(
            self.without([candidate]),
            coverage=Coverage.empty(self.coverage.grid),
            look_alikes=self.look_alikes / (1 if self.restarts else max(self.coverage.seen_share, 0.01)),
            restarts=self.restarts + 1,
        )

    def evidence(self, stopped: str | None, trouble: str | None) -> Evidence:
        """`stopped` is why the search ended early, if it did; `trouble` is why some look showed nothing."""
        restless = self.restarts > MOST_RESTARTS
        unchecked = sum(
            expit(log_odds)
            for each, log_odds in zip(self.candidates, self._log_odds, strict=True)
            if each.failures >= MOST_FAILURES
        )
        gap = None if self.settled else stopped
        if len(self.coverage.unseen):
            gap = gap or trouble or "a part of the region is out of the cameras' reach; narrow [search]"
        elif unchecked > RULED_OUT * (1 - self.confidence) or self.may_hide:
            gap = gap or trouble
        return Evidence(
            [*self.verdicts, *(waiting(each, self.odds, self.target) for each in self.candidates)],
            self.belief.missed,
            gap,
            "something like it keeps moving; try again when the room is still" if restless else None,
        )


def _on_the_move(verdict: Verdict) -> bool:
    return not repeats(verdict.hypothesis, [verdict.candidate.hypothesis])


def _look_alikes(candidates: Iterable[Candidate]) -> int:
    return sum(c.cue == "detector" and c.hypothesis.log_odds > LOOK_ALIKE_LOG_ODDS for c in candidates)


def waiting(candidate: Candidate, odds: Odds, target: Target) -> Verdict:
    """On a candidate that was never examined. However likely it is, only a close look can accept it."""
    cues = odds.waiting(candidate)
    hypothesis = replace(candidate.hypothesis, log_odds=odds.log_odds(cues))
    standing: Standing = "rejected" if odds.standing(hypothesis) == "rejected" else "doubtful"
    return Verdict(candidate, [], hypothesis, standing, "it had no close look", cues, odds.crowding, target)
