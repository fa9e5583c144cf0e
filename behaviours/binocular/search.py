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
from activevision.behaviours.findings import Attended, Candidate, Fixated, Surveyed, Verdict
from activevision.behaviours.ledger import BIAS, PRIORITY, Ledger, posterior
from activevision.behaviours.recognition import FAINTEST_LOG_ODDS
from activevision.behaviours.saccade import move
from activevision.behaviours.sensing import close_to
from activevision.geometry.frames import Pose, angle_between
from activevision.geometry.lens import magnified
from activevision.recognition.detection import Detection
from activevision.recognition.sighting import Hypothesis, Shot, Sighting
from activevision.runtime.channels import Latest
from activevision.runtime.protocols import SegmentJudge
from activevision.runtime.stereo import Fixation, StereoEyes
from activevision.runtime.system import System
from activevision.vision.segmentation import Segment

WIDE, FOVEAL = "wide", "foveal"
MOST_FIXATIONS = 5  # as in the paper; a search for all counts only those that find nothing
PEAK_NOISE = 0.2  # of the largest peak: lets a half-hidden target win eventually
PEAK_LOG_ODDS = -6.0  # what a peak alone says
URGENT_LOG_ODDS = 0.0  # a candidate this likely is fixated before the rest of the region is seen
INHIBITED = 0.5  # of the target's length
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
                async with self._system.gaze.lease(PRIORITY):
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
        while (attended := await self._attended.next()).depth.frame.exposed_at_s < since_s:
            pass
        frame, size_m = attended.depth.frame, self._target.size_m
        shot = Shot(WIDE, self._eyes.wide_view(frame.neck, frame.vergence_rad), frame.pictures[0])
        usual_px = size_m / attended.depth.map.usual_depth_m * shot.view.lens.focal_px
        seen = await self._ledger.recognition.look(shot, (usual_px / 3, max(usual_px * 1.8, 100)))
        places = []
        for peak in attended.peaks:
            pixel = shot.view.project(peak.point_m)
            size_px = size_m * shot.view.lens.focal_px / math.dist(peak.point_m, shot.view.position_m)
            sighting = Sighting(shot, Detection.around(pixel, size_px, PEAK_LOG_ODDS))
            candidate = Candidate(Hypothesis((sighting,), PEAK_LOG_ODDS, peak.point_m), "saliency")
            places.append(_Place(candidate, peak.point_m, peak.height, attended))
        for hypothesis in seen.hypotheses:
            (sighting,) = hypothesis.sightings
            point_m = attended.depth.map.point_m(sighting.ray, sighting.size_rad / 5)
            located = hypothesis.at(point_m, self._target) if point_m is not None else hypothesis
            if located.log_odds > PEAK_LOG_ODDS:
                point_m = located.likely_point_m(size_m)
                same = [
                    p
                    for p in places
                    if p.candidate.cue == "saliency" and math.dist(p.point_m, point_m) < size_m / 2
                ]
                places = [place for place in places if place not in same]
                places.append(
                    _Place(Candidate(located), point_m, max((p.height for p in same), default=0), attended)
                )
        self._places += [place for place in places if self._ledger.in_region(place.candidate.hypothesis)]
        await self._ledger.events.publish(Surveyed(seen, attended.hue, done, total))

    async def _examine(self, place: _Place) -> None:
        eyes, target = self._eyes, self._target
        steps = await fixate(self._system, eyes, place.point_m)
        disparity_px, segment = await self._system.compute(
            partial(segmented, eyes, steps[-1], target.size_m), SEGMENTATION_COST_S
        )
        shot = Shot(FOVEAL, foveal_view(eyes, steps[-1]), steps[-1].frame.pictures[0])
        hypothesis = await self._recognise(place, shot, steps[-1], segment)
        accepted = hypothesis.log_odds >= 0
        reason = "the close-up confirmed it" if accepted else "the close-up did not match well enough"
        record = Fixated(place.attended, steps, disparity_px, segment)
        self._places.remove(place)
        self._left -= not (accepted and self._ledger.find_all)
        await self._ledger.decide(
            Verdict(place.candidate, [shot], hypothesis, accepted, reason, record), INHIBITED
        )

    async def _recognise(
        self, place: _Place, shot: Shot, fixation: Fixation, segment: Segment | None
    ) -> Hypothesis:
        """A recogniser that can judge a segment does; any other searches the middle of the picture."""
        recognition, lens = self._ledger.recognition, shot.view.lens
        range_m = self._eyes.range_m(fixation.goal_rad) if segment is None else float(segment.centre_m[2])
        size_px = self._target.size_m * lens.focal_px / range_m
        if segment and isinstance(judge := recognition.recogniser, SegmentJudge):
            detection = await recognition.do(
                partial(judge.judge, shot.bgr, segment.mask, range_m / lens.focal_px)
            )
            detection = replace(detection, log_odds=detection.log_odds + BIAS)
        else:
            seen = await recognition.look(shot, (0.35 * size_px, 2.2 * size_px))
            axis = shot.view.world_from_camera[:, 2]
            near = [s.detection for s in seen.sightings if angle_between(s.ray, axis) < 0.6 * s.size_rad]
            detection = max(
                near,
                key=lambda d: d.log_odds,
                default=Detection.around(lens.centre_px, size_px, FAINTEST_LOG_ODDS),
            )
            detection = replace(
                detection, log_odds=posterior([detection.log_odds], place.candidate.hypothesis.log_odds)
            )
        sighting = Sighting(shot, detection)
        # Stereo sees the near side; the centre lies behind it by a part of the object's thickness.
        thickness_m = (detection.box_px[2:] - detection.box_px[:2]).min() * range_m / lens.focal_px
        behind_m = 0.3 * min(thickness_m, self._target.blob_m) * (segment is not None)
        return Hypothesis(
            (sighting,), detection.log_odds, sighting.origin_m + sighting.ray * (range_m + behind_m)
        )
