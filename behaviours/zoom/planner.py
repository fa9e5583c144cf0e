"""Chooses each look by the probability that it settles, over the seconds that it takes."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from activevision.arrays import Array
from activevision.behaviours.findings import Candidate
from activevision.behaviours.zoom.agenda import FINER, Agenda
from activevision.behaviours.zoom.aiming import aim_at
from activevision.behaviours.zoom.belief import MIDDLE, RANGES_M, USEFUL_WIDTH_PX, Footprint, Grid, miss_rate
from activevision.geometry.frames import Pose, angle_between
from activevision.geometry.lens import magnified
from activevision.geometry.region import Region
from activevision.recognition.detection import Target
from activevision.runtime.protocols import CameraSpec

WIDEST_RAD, ZOOM_STEP, TILE_SLACK = math.radians(50), 1.8, 1.02
USEFUL_MISS, FINEST_MISS = 0.3, 0.004  # the first pass must do better than one; none need beat the other
JOINT_TILES, MOST_TILES = 4, 1500  # a region of more views than the first is shared out among the cameras
SETTLING_S, OCTAVE_S = 0.45, 0.45
SIFT_PX, SIFT_SETTLES, LOOKS_AN_EXAMINATION = 110, 0.8, 1.4
LEAST_GAIN, MOST_FAILURES = 2e-4, 2

Poses = Mapping[str, Pose]  # by camera


@dataclass(frozen=True, eq=False)
class Cover:
    """A look at a part of the region, which may also check several candidates at once."""

    goals: Poses
    overlaps: bool  # it is needed whatever the last view turns out to hold, so need not wait for that


@dataclass(frozen=True, eq=False)
class Examine:
    agenda: Agenda
    candidate: Candidate


def travel_s(camera: CameraSpec, here: Pose, goal: Pose) -> float:
    turn_rad = max(abs(goal.pan_rad - here.pan_rad), abs(goal.tilt_rad - here.tilt_rad))
    return (
        max(turn_rad / camera.speed_rad_s, OCTAVE_S * abs(math.log2(goal.hfov_rad / here.hfov_rad)))
        + SETTLING_S
    )


def miss_at(camera: CameraSpec, hfov_rad: float, target: Target) -> float:
    focal_px = camera.lens(hfov_rad).resized(min(camera.width_px, USEFUL_WIDTH_PX)).focal_px
    return float(miss_rate(target, focal_px / RANGES_M).mean())


class Planner:
    """Views are offered one pass at a time, each finer than the last."""

    def __init__(
        self,
        cameras: Sequence[CameraSpec],
        region: Region,
        agendas: Sequence[Agenda],
        grid: Grid,
        thought_s: float,
    ) -> None:
        self._cameras = {camera.name: camera for camera in cameras}
        self._region, self._agendas, self._grid, self._thought_s = region, agendas, grid, thought_s
        self._lead = next((camera for camera in cameras if camera.steerable), cameras[0])
        self._hfov_rad = min(self._lead.widest_rad, WIDEST_RAD)
        while self._hfov_rad > self._lead.narrowest_rad and self._miss(min) > USEFUL_MISS:
            self._hfov_rad = max(magnified(self._hfov_rad, 1.2), self._lead.narrowest_rad)
        self._offers: dict[tuple[str, Pose], Footprint] = {}
        self._tries: Counter[tuple[str, Pose]] = Counter()
        self._patched = np.zeros(len(grid.rays), bool)
        self.first_pass = self._offer_pass()

    def _miss(self, which: Callable[[Iterable[float]], float]) -> float:
        return float(which(miss_at(self._lead, self._hfov_rad, agenda.target) for agenda in self._agendas))

    def _pose(self, camera: CameraSpec, ray: Array, hfov_rad: float) -> Pose:
        """Towards the middle range along one of the first camera's rays."""
        point_m = self._grid.mount.position_m + RANGES_M[MIDDLE] * ray
        return camera.reachable(Pose(*camera.mount.aim(point_m - camera.mount.position_m), hfov_rad))

    def offer(self, ray: Array, hfov_rad: float) -> None:
        for name, camera in self._cameras.items():
            pose = self._pose(camera, ray, hfov_rad)
            if (name, pose) not in self._offers and not self._tries[name, pose]:
                self._offers[name, pose] = self._grid.footprint(camera.view(pose))

    def _offer_pass(self) -> int:
        tiles = self._region.tiles(self._lead.lens(self._hfov_rad / TILE_SLACK))
        for tile in tiles[:MOST_TILES]:
            self.offer(self._grid.mount.ray(*tile), self._hfov_rad)
        return len(tiles)

    def taken(self, cover: Cover, cameras: Sequence[str]) -> None:
        """`cameras` gave a picture. A view that keeps failing is given up."""
        for key in cover.goals.items():
            self._tries[key] += 1
            if key[0] in cameras or self._tries[key] >= MOST_FAILURES:
                self._offers.pop(key, None)

    def plan(self, here: Poses) -> Cover | Examine | None:
        """For the cameras that can be used, which are where `here` says. None if they can do no more."""
        if not (agendas := [agenda for agenda in self._agendas if not agenda.settled]):
            return None
        unseen = np.unique(np.concatenate([agenda.belief.unseen for agenda in agendas]))
        covers = self._covers(here, agendas, unseen)
        if not covers and (gaps := unseen[~self._patched[unseen]]).size:  # left by motors that land badly
            self._patched[
                gaps[self._grid.rays[gaps] @ self._grid.rays[gaps[0]] > math.cos(self._hfov_rad / 4)]
            ] = True
            self.offer(self._grid.rays[gaps[0]], self._hfov_rad)
            return self.plan(here)
        if covers and unseen.size and agendas[0].ledger.find_all:
            return max(covers, key=lambda choice: choice[0])[
                1
            ]  # every view is needed, and may save a close-up
        best = max(
            [*covers, *self._close_looks(here, agendas)], key=lambda choice: choice[0], default=(0, None)
        )
        residual = max(agenda.belief.residual for agenda in agendas)
        finer = (
            any(agenda.may_hide for agenda in agendas)
            and self._hfov_rad > self._lead.narrowest_rad
            and self._miss(max) > FINEST_MISS
        )
        # A finer pass is on offer once it would gain as much as the best candidate that is left.
        if (
            finer
            and not covers
            and not unseen.size
            and residual / (self.first_pass * ZOOM_STEP**2) / 2 >= best[0]
        ):
            self._hfov_rad = max(magnified(self._hfov_rad, ZOOM_STEP), self._lead.narrowest_rad)
            self._offer_pass()
            return self.plan(here)
        return best[1]

    def _gain(self, name: str, pose: Pose, footprint: Footprint, agendas: Sequence[Agenda]) -> float:
        gain = sum(agenda.belief.gain(footprint) for agenda in agendas)
        if (name, pose) not in self._offers or gain > LEAST_GAIN:
            view = self._cameras[name].view(pose)
            gain += SIFT_SETTLES * sum(
                c.hypothesis.probability
                for agenda in agendas
                for c in agenda.overruled_by(name, view)
                if c.hypothesis.log_odds < -1
            )
        return gain

    def _seconds(self, here: Poses, goals: Poses) -> float:
        return max(
            travel_s(self._cameras[name], here[name], goal) for name, goal in goals.items()
        ) + self._thought_s * len(goals)

    def _covers(self, here: Poses, agendas: Sequence[Agenda], unseen: Array) -> list[tuple[float, Cover]]:
        new = np.zeros(len(self._grid.points_m), bool)
        new[self._grid.middle][unseen] = True
        hiding = any(agenda.may_hide for agenda in agendas)
        rates: dict[tuple[str, Pose], float] = {}
        for (name, pose), footprint in self._offers.items():
            needed = new[footprint.indices].any()
            if name in here and (needed or (hiding and not unseen.size)):
                gain = self._gain(name, pose, footprint, agendas)
                if needed or gain > LEAST_GAIN:
                    rates[name, pose] = gain / self._seconds(here, {name: pose})
        if not rates:
            return []
        joint = self.first_pass <= JOINT_TILES and bool(unseen.size)
        # Joint views are led by the first camera: it alone sees the region exactly.
        leading = [key for key in rates if not joint or key[0] == next(iter(here))] or list(rates)
        name, pose = best = max(leading, key=rates.__getitem__)
        goals, claimed = {name: pose}, np.zeros(len(new), bool)
        claimed[self._offers[best].indices] = True
        for other in (other for other in here if other != name):
            free = [
                key for key in rates if key[0] == other and claimed[self._offers[key].indices].mean() < 0.4
            ]
            if joint:
                camera, lead = self._cameras[other], self._cameras[name]
                point_m = lead.mount.position_m + 4.0 * lead.mount.ray(pose.pan_rad, pose.tilt_rad)
                goals[other] = camera.reachable(
                    Pose(*camera.mount.aim(point_m - camera.mount.position_m), pose.hfov_rad)
                )
            elif free:
                goals[other] = (key := max(free, key=rates.__getitem__))[1]
                claimed[self._offers[key].indices] = True
        return [
            (rates[best], Cover({each: goals[each] for each in here if each in goals}, bool(unseen.size)))
        ]

    def _close_looks(self, here: Poses, agendas: Sequence[Agenda]) -> Iterator[tuple[float, Cover | Examine]]:
        cameras = [self._cameras[name] for name in here if self._cameras[name].steerable] or [
            self._cameras[name] for name in here
        ]
        for agenda in agendas:
            for candidate in agenda.candidates[:12]:
                aims = {
                    camera.name: aim_at(candidate.hypothesis, camera, agenda.target.size_m)
                    for camera in cameras
                }
                seconds = self._seconds(
                    here, {camera.name: aims[camera.name].pose(camera, 0.55) for camera in cameras}
                )
                yield (
                    candidate.hypothesis.probability / (LOOKS_AN_EXAMINATION * seconds),
                    Examine(agenda, candidate),
                )
                yield from self._sifts(here, agendas, agenda, candidate)

    def _sifts(
        self, here: Poses, agendas: Sequence[Agenda], agenda: Agenda, candidate: Candidate
    ) -> Iterator[tuple[float, Cover]]:
        """One view of a doubtful candidate and its neighbours."""
        lead = candidate.hypothesis.sightings[0]
        name, camera = lead.shot.camera, self._cameras[lead.shot.camera]
        hfov_rad = min(
            lead.size_rad * min(camera.width_px, USEFUL_WIDTH_PX) / SIFT_PX,
            lead.shot.view.lens.hfov_rad / (1.1 * FINER),
        )
        others = [
            s.ray
            for each in agendas
            for c in each.candidates
            if c is not candidate and (s := c.hypothesis.seen_by(name))
        ]
        for ray in (
            [ray for ray in others if angle_between(ray, lead.ray) < 0.8 * hfov_rad][:3]
            if name in here
            else ()
        ):
            pose = camera.reachable(Pose(*camera.mount.aim(ray + lead.ray), hfov_rad))
            view = camera.view(pose)
            if (
                not self._tries[name, pose]
                and sum(len(each.overruled_by(name, view)) for each in agendas) > 1
            ):
                yield (
                    self._gain(name, pose, self._grid.footprint(view), agendas)
                    / self._seconds(here, {name: pose}),
                    Cover({name: pose}, False),
                )
