"""What one search for one target has decided so far."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logit

from activevision.behaviours.findings import Event, Verdict
from activevision.behaviours.inhibition import FIRST_RADIUS, Inhibition
from activevision.behaviours.recognition import Recognition
from activevision.geometry.camera import CameraSpec
from activevision.geometry.region import Region
from activevision.recognition.sighting import Hypothesis
from activevision.runtime.channels import Events

PRIORITY = 1
REGION_MARGIN_RAD = math.radians(1.5)
# Fitted on tuning rooms. The bias is for selection: a search examines the best of many look-alikes.
CLOSE_WEIGHT, WIDE_WEIGHT, BIAS = 0.75, 0.2, -0.5


def posterior(close_log_odds: Sequence[float], wide_log_odds: float) -> float:
    return CLOSE_WEIGHT * float(np.mean(close_log_odds)) + WIDE_WEIGHT * wide_log_odds + BIAS


class Ledger:
    def __init__(
        self,
        recognition: Recognition,
        first: CameraSpec,
        region: Region,
        find_all: bool,
        confidence: float,
        events: Events[Event],
        priority: int = PRIORITY,
    ) -> None:
        self.recognition, self.target = recognition, recognition.target
        self.region, self.find_all, self.events = region, find_all, events
        self._first, self.confidence, self.sure_log_odds = first, confidence, float(logit(confidence))
        self.priority, self.inhibition = priority, Inhibition()
        self.verdicts: list[Verdict] = []
        self.unfinished: str | None = None

    @property
    def satisfied(self) -> bool:
        return not self.find_all and any(v.hypothesis.log_odds >= self.sure_log_odds for v in self.verdicts)

    @property
    def doubt(self) -> float:
        """The chance that the search still lacks its answer."""
        found = [v.hypothesis.probability for v in self.verdicts if v.accepted and not self.find_all]
        return max(1 - max(found, default=0), 1e-9)

    def in_region(self, hypothesis: Hypothesis) -> bool:
        sighting, mount = hypothesis.seen_by(self._first.name), self._first.mount
        ray = sighting.ray if sighting else hypothesis.likely_point_m(self.target.size_m) - mount.position_m
        return self.region.contains(*mount.aim(ray), REGION_MARGIN_RAD)

    async def decide(self, verdict: Verdict, radius: float = FIRST_RADIUS) -> None:
        """`radius` is that of the inhibition, in lengths of the object."""
        self.inhibition.add(verdict.candidate.hypothesis, radius)
        self.inhibition.add(verdict.hypothesis, radius)
        if self.in_region(verdict.hypothesis):
            self.verdicts.append(verdict := replace(verdict, target=self.target))
            await self.events.publish(verdict)
