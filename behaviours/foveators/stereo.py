"""Close looks by a stereo head: attend, fixate, segment and recognise (Eklundh and Björkman)."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import trio

from activevision.behaviours.binocular.attention import attend
from activevision.behaviours.binocular.fixation import (
    SEGMENTATION_COST_S,
    fixate,
    foveal_depth_m,
    foveal_view,
    segmented,
)
from activevision.behaviours.findings import Attended, Fixated
from activevision.behaviours.foveators.protocol import BYSTANDER_LOG_ODDS, Examined, SawNothing, Survey
from activevision.behaviours.looking import Looking
from activevision.behaviours.recognition import Recognition
from activevision.behaviours.saccade import move
from activevision.behaviours.sensing import close_to
from activevision.geometry.lens import magnified
from activevision.memory.coverage import Glimpse
from activevision.memory.things import PEAK_LOG_ODDS, Candidate
from activevision.planning.agenda import Agenda
from activevision.planning.examination import shows_nothing, still_there
from activevision.planning.fovea import judge_fovea, moved_back, surface_range_m
from activevision.planning.looks import Poses
from activevision.planning.odds import Foveation
from activevision.planning.proposals import Proposed
from activevision.recognition.detection import Detection, Target
from activevision.recognition.sighting import Hypothesis, Shot, Sighting
from activevision.runtime.channels import Latest
from activevision.runtime.stereo import FOVEAL, WIDE, StereoEyes, StereoFrame
from activevision.runtime.system import SILENCE_S
from activevision.vision.depth import DepthMap

PEAK_NOISE = 0.2  # of the largest peak, as in the paper's section 4: lets a half-hidden target win eventually
GLANCE_PX = 320
BOTH_EYES = 1.15  # the part of the wide view that has depth is this much narrower
FRESH_PEAKS = 1  # taken from attention anew after each fixation


class StereoFoveator:
    foveation: Foveation = "fixation"

    def __init__(self, looking: Looking, eyes: StereoEyes, targets: Sequence[Target]) -> None:
        self._looking, self._system, self._eyes = looking, looking.system, eyes
        self._neck = neck = looking.system.eyes[0]
        both_rad = magnified(neck.spec.widest_rad, BOTH_EYES)
        self._both = replace(neck.spec, widest_rad=both_rad, narrowest_rad=both_rad)
        self.cameras = {neck.spec.name: self._both}
        complaint = "the stereo head gives no depth; check its cameras, and that nothing else steers it"
        self._attention = {target: Latest[Attended](SILENCE_S, complaint) for target in targets}
        self.tasks = [
            partial(attend, eyes, target, self._system.compute, results)
            for target, results in self._attention.items()
        ]

    async def _attended(self, target: Target, since_s: float) -> Attended:
        attended = await self._attention[target].current()
        while attended.depth.frame.exposed_at_s < since_s:
            attended = await self._attention[target].next()
        return attended

    def _wide_shot(self, frame: StereoFrame) -> Shot:
        return Shot(WIDE, self._eyes.wide_view(frame.neck, frame.vergence_rad), frame.pictures[0])

    async def survey(self, goals: Poses) -> Survey:
        """Attention's peaks, joined by whatever the recogniser makes of the wide picture."""
        ((name, goal),), neck, since_s = goals.items(), self._neck, trio.current_time()
        if not close_to((await neck.poses.current()).pose, goal, math.radians(1), 1):
            self._looking.count_move()
            await self._looking.note_start(neck, WIDE)
            self._system.saccades += 1
            since_s = await move(neck, neck.spec.reachable(goal))
        # An eye may have been knocked a moment ago.
        with trio.move_on_after(SILENCE_S):
            while True:
                self._eyes.realign.set()
                if (aligned_at_s := await self._eyes.aligned.next()) >= since_s:
                    since_s = aligned_at_s + 1e-3
                    break
        attention = {target: await self._attended(target, since_s) for target in self._attention}
        depth = next(iter(attention.values())).depth
        (sight,) = await self._looking.appraised([shot := self._wide_shot(depth.frame)])

        async def propose(recognition: Recognition) -> Proposed:
            target, attended = recognition.target, attention[recognition.target]
            usual_px = target.size_m / depth.map.usual_depth_m * shot.view.lens.focal_px
            seen = await recognition.ask([shot], [(usual_px / 3, max(usual_px * 1.8, 100))])
            located = [_located(each, depth.map, target) for each in seen.hypotheses]
            return Proposed(seen, attended.hue, [*self._peaks(attended, target), *located])

        both = replace(depth.frame.neck, lens=self._both.lens(self._both.widest_rad))
        return Survey([Glimpse(name, sight, both, depth.map.usual_depth_m)], propose)

    def _peaks(self, attended: Attended, target: Target) -> list[Candidate]:
        shot, candidates = self._wide_shot(attended.depth.frame), []
        highest = max((peak.height for peak in attended.peaks), default=0) + 1e-9
        for rank, peak in enumerate(attended.peaks):
            size_px = target.size_m * shot.view.lens.focal_px / math.dist(peak.point_m, shot.view.position_m)
            sighting = Sighting(
                shot, Detection.around(shot.view.project(peak.point_m), size_px, PEAK_LOG_ODDS)
            )
            salience = peak.height / highest + PEAK_NOISE * self._system.rng.random()
            candidates.append(
                Candidate(Hypothesis((sighting,), PEAK_LOG_ODDS, peak.point_m), "saliency", salience, rank)
            )
        return candidates

    async def examine(
        self, recognition: Recognition, agenda: Agenda, candidate: Candidate
    ) -> Examined | SawNothing:
        eyes, target, hypothesis = self._eyes, recognition.target, candidate.hypothesis
        before = await self._attention[target].current()
        self._looking.count_move()
        steps = await fixate(self._system, eyes, point_m := hypothesis.likely_point_m(target.size_m))
        disparity_px, segment = await self._system.compute(
            partial(segmented, eyes, steps[-1], target.size_m), SEGMENTATION_COST_S
        )
        shot = Shot(FOVEAL, foveal_view(eyes, steps[-1]), steps[-1].frame.pictures[0])
        (sight,) = await self._looking.appraised([shot])
        if shows_nothing(sight, hypothesis):
            return SawNothing(FOVEAL, sight.fault or "silent")
        if not shot.view.sees(point_m):
            return SawNothing(self._neck.spec.name, "out of reach")
        range_m = eyes.range_m(steps[-1].goal_rad) if segment is None else float(segment.centre_m[2])
        mask, restless = segment.mask if segment else None, bool(agenda.restarts)
        plain = await recognition.do(
            partial(
                judge_fovea, recognition.recogniser, candidate, shot, mask, range_m, agenda.odds, restless
            )
        )
        depth_m = foveal_depth_m(eyes, steps[-1], disparity_px)
        beyond_m = surface_range_m(plain, depth_m, range_m, target.size_m) - range_m
        verdict = Fixated(
            **vars(moved_back(plain, beyond_m)),
            beyond_m=beyond_m,
            attended=before,
            steps=steps,
            disparity_px=disparity_px,
            segment=segment,
            range_m=range_m,
            restless=restless,
        )
        if verdict.accepted and not agenda.find_all:
            return Examined(verdict)
        # The fovea shows the neighbours of what it fixates far better than the wide view did.
        small = shot.reduced(GLANCE_PX)
        size_px = target.size_m / range_m * small.view.lens.focal_px
        seen = await recognition.ask([small], [(size_px / 2, 1.6 * size_px)])
        after = await self._attended(target, steps[0].frame.exposed_at_s)
        others = [
            _located(h, after.depth.map, target) for h in seen.hypotheses if h.log_odds > BYSTANDER_LOG_ODDS
        ]
        wide = self._wide_shot(after.depth.frame)
        ray = point_m - wide.view.position_m
        moved = not verdict.accepted and not await self._system.compute(
            partial(still_there, hypothesis, wide, ray), 0
        )
        return Examined(
            verdict, [*self._peaks(after, target)[:FRESH_PEAKS], *others], moved, sight.fault == "blank"
        )


def _located(hypothesis: Hypothesis, depth: DepthMap, target: Target) -> Candidate:
    """One of the recogniser's hypotheses, placed and sized by depth."""
    (sighting,) = hypothesis.sightings
    point_m = sighting.origin_m + sighting.ray * depth.usual_depth_m
    for _ in range(2):  # the foveal camera is a little way from the one that has depth
        ray = point_m - depth.view.position_m
        if (seen_m := depth.point_m(ray / math.hypot(*ray), sighting.size_rad / 5)) is not None:
            point_m = sighting.origin_m + sighting.ray * math.dist(seen_m, sighting.origin_m)
    return Candidate(hypothesis.at(point_m, target))
