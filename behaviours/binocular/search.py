"""A search with a stereo head: choose among attention's peaks, fixate, segment and recognise."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import trio
from scipy.special import expit

from activevision.arrays import Array
from activevision.behaviours.binocular.attention import attend
from activevision.behaviours.binocular.fixation import SEGMENTATION_COST_S, fixate, foveal_view, segmented
from activevision.behaviours.binocular.recognition import judge_fovea
from activevision.behaviours.findings import PEAK_LOG_ODDS, Attended, Candidate, Fixated, Surveyed
from activevision.behaviours.ledger import Ledger
from activevision.behaviours.saccade import move
from activevision.behaviours.sensing import close_to
from activevision.geometry.frames import Pose
from activevision.geometry.lens import magnified
from activevision.recognition.detection import Detection
from activevision.recognition.sighting import Hypothesis, Shot, Sighting
from activevision.runtime.channels import Latest
from activevision.runtime.stereo import FOVEAL, WIDE, StereoEyes
from activevision.runtime.system import SILENCE_S, System
from activevision.vision.depth import DepthMap

MOST_FIXATIONS = 5  # as in the paper; a search for all counts only those that find nothing
PEAK_NOISE = 0.2  # of the largest peak: lets a half-hidden target win eventually
URGENT_LOG_ODDS = 0.0  # a candidate this likely is fixated before the rest of the region is seen
INHIBITED = 0.5  # of the target's length
GLANCE_PX = 320
BOTH_EYES = 1.15  # the part of the wide view that has depth is this much narrower


@dataclass(frozen=True, eq=False)
class _Place:
    candidate: Candidate
    point_m: Array
    height: float  # of attention's peak there
    attended: Attended


class StereoSearch:
    def __init__(self, system: System, eyes: StereoEyes, ledger: Ledger, most_fixations: int | None) -> None:
        self._system, self._eyes, self._ledger = system, eyes, ledger
        self._target, self._left = ledger.target, most_fixations or MOST_FIXATIONS
        self._attended: Latest[Attended] = Latest()
        self._places: list[_Place] = []

    async def run(self) -> None:
        neck = self._system.eyes[0]
        here = (await neck.poses.current()).pose
        lens = neck.spec.lens(magnified(neck.spec.widest_rad, BOTH_EYES))
        tiles = [Pose(*tile, neck.spec.widest_rad) for tile in self._ledger.region.tiles(lens)]
        total = len(tiles)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(attend, self._eyes, self._target, self._system.compute, self._attended)
            while not self._ledger.satisfied:
                place = self._choose(URGENT_LOG_ODDS if tiles else -math.inf) if self._left else None
                if place is None and not tiles:
                    break
                async with self._system.gaze.lease(self._ledger.priority):
                    if place:
                        await self._examine(place)
                    else:
                        tile = min(
                            tiles,
                            key=lambda tile: math.dist(
                                (tile.pan_rad, tile.tilt_rad), (here.pan_rad, here.tilt_rad)
                            ),
                        )
                        await self._survey(tile, total - len(tiles) + 1, total)
                        tiles.remove(here := tile)
            nursery.cancel_scope.cancel()
        if not self._ledger.satisfied and self._choose(URGENT_LOG_ODDS):
            self._ledger.unfinished = "the saccades ran out with likely candidates left; raise --max-saccades"

    def _choose(self, least_log_odds: float) -> _Place | None:
        free = [
            place
            for place in self._places
            if place.candidate.hypothesis.log_odds >= least_log_odds
            and not self._ledger.inhibition.covers(place.candidate.hypothesis)
        ]
        if not free:
            return None
        highest = max(place.height for place in self._places) + 1e-9
        claims = np.array(
            [p.height / highest + 2 * expit(p.candidate.hypothesis.log_odds / 2 + 0.5) for p in free]
        )
        return free[int(np.argmax(claims + PEAK_NOISE * claims.max() * self._system.rng.random(len(free))))]

    async def _survey(self, tile: Pose, done: int, total: int) -> None:
        """Attention's peaks, joined by whatever the recogniser makes of the wide picture."""
        neck, since_s = self._system.eyes[0], trio.current_time()
        tile = neck.spec.reachable(tile)
        if not close_to((await neck.poses.current()).pose, tile, math.radians(1), 1):
            self._system.saccades += 1
            since_s = await move(neck, tile)
        # An eye may have been knocked a moment ago.
        with trio.move_on_after(SILENCE_S):
            while True:
                self._eyes.realign.set()
                if (aligned_at_s := await self._eyes.aligned.next()) >= since_s:
                    since_s = aligned_at_s + 1e-3
                    break
        while (attended := await self._attended.next()).depth.frame.exposed_at_s < since_s:
            pass
        frame, size_m = attended.depth.frame, self._target.size_m
        shot = Shot(WIDE, self._eyes.wide_view(frame.neck, frame.vergence_rad), frame.pictures[0])
        usual_px = size_m / attended.depth.map.usual_depth_m * shot.view.lens.focal_px
        seen = await self._ledger.recognition.ask([shot], [(usual_px / 3, max(usual_px * 1.8, 100))])
        places = []
        for peak in attended.peaks:
            pixel = shot.view.project(peak.point_m)
            size_px = size_m * shot.view.lens.focal_px / math.dist(peak.point_m, shot.view.position_m)
            sighting = Sighting(shot, Detection.around(pixel, size_px, PEAK_LOG_ODDS))
            candidate = Candidate(Hypothesis((sighting,), PEAK_LOG_ODDS, peak.point_m), "saliency")
            places.append(_Place(candidate, peak.point_m, peak.height, attended))
        self._places += [place for place in places if self._ledger.in_region(place.candidate.hypothesis)]
        self._propose(seen.hypotheses, attended, attended.depth.map)
        await self._ledger.events.publish(Surveyed(self._target, seen, attended.hue, done, total))

    def _propose(self, hypotheses: list[Hypothesis], attended: Attended, depth: DepthMap) -> None:
        """The recogniser's candidates, sized by depth. Each absorbs any weaker one at its place."""
        size_m = self._target.size_m
        for hypothesis in hypotheses:
            (sighting,) = hypothesis.sightings
            point_m = sighting.origin_m + sighting.ray * depth.usual_depth_m
            for _ in range(2):  # the foveal camera is a little way from the one that has depth
                ray = point_m - depth.view.position_m
                seen_m = depth.point_m(ray / np.linalg.norm(ray), sighting.size_rad / 5)
                point_m = (
                    point_m
                    if seen_m is None
                    else sighting.origin_m + sighting.ray * math.dist(seen_m, sighting.origin_m)
                )
            located = hypothesis.at(point_m, self._target)
            same = [place for place in self._places if math.dist(place.point_m, point_m) < size_m / 2]
            better = all(located.log_odds > place.candidate.hypothesis.log_odds for place in same)
            if better and located.log_odds > PEAK_LOG_ODDS and self._ledger.in_region(located):
                self._places = [place for place in self._places if place not in same]
                self._places.append(
                    _Place(
                        Candidate(located),
                        point_m,
                        max((place.height for place in same), default=0),
                        attended,
                    )
                )

    async def _glance(self, shot: Shot, range_m: float, attended: Attended) -> None:
        """The fovea shows the neighbours of what it fixates far better than the wide view did."""
        small = shot.reduced(GLANCE_PX)
        size_px = self._target.size_m / range_m * small.view.lens.focal_px
        seen = await self._ledger.recognition.ask([small], [(size_px / 2, 1.6 * size_px)])
        self._propose(seen.hypotheses, attended, (await self._eyes.depth.current()).map)

    async def _examine(self, place: _Place) -> None:
        eyes, target = self._eyes, self._target
        steps = await fixate(self._system, eyes, place.point_m)
        disparity_px, segment = await self._system.compute(
            partial(segmented, eyes, steps[-1], target.size_m), SEGMENTATION_COST_S
        )
        shot = Shot(FOVEAL, foveal_view(eyes, steps[-1]), steps[-1].frame.pictures[0])
        range_m = eyes.range_m(steps[-1].goal_rad) if segment is None else float(segment.centre_m[2])
        recognition, mask = self._ledger.recognition, segment.mask if segment else None
        verdict = await recognition.do(
            partial(judge_fovea, recognition.recogniser, place.candidate, shot, mask, range_m)
        )
        self._places.remove(place)
        self._left -= not (verdict.accepted and self._ledger.find_all)
        await self._ledger.decide(
            replace(verdict, fixated=Fixated(place.attended, steps, disparity_px, segment, range_m)),
            INHIBITED,
        )
        if not self._ledger.satisfied and self._left:
            await self._glance(shot, range_m, place.attended)
