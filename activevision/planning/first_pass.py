"""Wide views, until every direction of the region has been seen."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from activevision.arrays import Array
from activevision.defaults import USUAL_RANGE_M
from activevision.geometry.frames import Pose
from activevision.geometry.lens import magnified
from activevision.memory.grid import Footprint
from activevision.planning.agenda import Agenda
from activevision.planning.looks import MOST_FAILURES, Costs, Cover, Poses, Purpose
from activevision.planning.snapshot import Snapshot

WIDEST_RAD, TILE_SLACK = math.radians(50), 1.02
USEFUL_MISS = 0.8  # a view that misses more does not even show where things lie
JOINT_TILES = 4  # a region of more views is shared out among the cameras
MOST_OFFERS = 1500  # any further tiles are made up as gaps
HABIT_FIELDS = 5  # the first look at where a thing last was is this many of its lengths wide
# Where to seek some detail, from a blank view: down towards the floor, then to either side.
WITNESS_TURNS_RAD = np.radians([(0, -50), (90, -30), (-90, -30)])

Key = tuple[str, Pose]  # a camera, and where it points


class FirstPass:
    def __init__(self, costs: Costs, agendas: Sequence[Agenda]) -> None:
        self._costs, self._grid, lead = costs, agendas[0].coverage.grid, costs.lead
        self._footprint = cache(self._predicted)
        self.hfov_rad = max(min(lead.widest_rad, WIDEST_RAD), lead.narrowest_rad)
        while self.hfov_rad > lead.narrowest_rad and all(
            agenda.belief.miss_at(lead.lens(self.hfov_rad)).mean() > USEFUL_MISS for agenda in agendas
        ):
            self.hfov_rad = max(magnified(self.hfov_rad, 1.2), lead.narrowest_rad)
        tiles = self._grid.region.tiles(lead.lens(self.hfov_rad / TILE_SLACK))
        aims = [(self._grid.mount.ray(*tile), self.hfov_rad) for tile in tiles[:MOST_OFFERS]]
        for agenda in agendas:
            if agenda.last_found_m is not None:
                range_m = float(np.linalg.norm(ray := agenda.last_found_m - self._grid.mount.position_m))
                aims.append((ray / range_m, HABIT_FIELDS * agenda.target.size_m / range_m))
        self.views, self._offers = len(tiles), [key for aim in aims for key in self._along(*aim)]

    def _along(self, ray: Array, hfov_rad: float) -> list[Key]:
        """Each camera's view along one of the first camera's rays."""
        point_m = self._grid.mount.position_m + USUAL_RANGE_M * ray
        return [(name, camera.towards(point_m, hfov_rad)) for name, camera in self._costs.cameras.items()]

    def _predicted(self, key: Key) -> Footprint:
        return self._grid.footprint(self._costs.cameras[key[0]].view(key[1]))

    def best(self, snapshot: Snapshot, here: Poses, agendas: Sequence[Agenda]) -> Cover | None:
        """None once all has been seen that can be."""
        unseen = np.unique(np.concatenate([agenda.coverage.unseen for agenda in agendas]))
        if not len(unseen):
            return None
        new = np.zeros(len(self._grid.points_m), bool)
        new[self._grid.middle][unseen] = True
        attempts = [each for each in snapshot.attempts if each.cover.purpose in ("wide", "gap")]
        tries = Counter[Key]()
        for each in attempts:
            tries[each.camera, each.pose] += 1 if each.failure else MOST_FAILURES

        def useful(keys: Sequence[Key]) -> list[Key]:
            open_ = (key for key in dict.fromkeys(keys) if key[0] in here and tries[key] < MOST_FAILURES)
            return [key for key in open_ if new[self._footprint(key).indices].any()]

        purpose: Purpose = "wide"
        if not (keys := useful([*self._offers, *tries])):
            # Gaps are left by motors that land badly. Where views failed, others would fail too.
            gaps = new.copy()
            for each in (each for each in attempts if each.failure):
                gaps[self._footprint((each.camera, each.pose)).indices] = False
            purpose, rays = "gap", self._grid.rays[gaps[self._grid.middle]]
            while len(rays) and not (keys := useful(self._along(rays[0], self.hfov_rad))):
                rays = rays[rays @ rays[0] < math.cos(self.hfov_rad / 4)]
            if not keys:
                return None
        # A view that failed waits until the others have been taken, by when its cause may have passed.
        keys = [key for key in keys if not tries[key]] or keys
        gains = {key: sum(agenda.belief.gain(self._footprint(key)) for agenda in agendas) for key in keys}
        rates = {key: gain / self._costs.seconds(here, dict([key])) for key, gain in gains.items()}
        joint = self.views <= JOINT_TILES
        # Joint views are led by the first camera: it alone sees the region exactly.
        leading = [key for key in rates if not joint or key[0] == next(iter(here))] or list(rates)
        best = max(leading, key=rates.__getitem__)
        goals = self._joined(here, *best) if joint else self._shared_out(best, rates)
        return self._witness(snapshot, *best) or Cover(
            {name: goals[name] for name in here if name in goals}, purpose, gains[best]
        )

    def _witness(self, snapshot: Snapshot, name: str, pose: Pose) -> Cover | None:
        """Before a featureless view is taken again, a look elsewhere shows whether the camera works."""
        own, camera = [each for each in snapshot.attempts if each.camera == name], self._costs.cameras[name]
        blank = any(each.featureless_at(pose) for each in own)
        failed = sum(each.cover.purpose == "witness" and bool(each.failure) for each in own)
        if not blank or snapshot.vouched_for(name, pose) or failed >= len(WITNESS_TURNS_RAD):
            return None
        pan_rad, tilt_rad = WITNESS_TURNS_RAD[failed] + (pose.pan_rad, pose.tilt_rad)
        known = [each.pose for each in own if not each.failure and not each.plain]
        goal = known[-1] if known else camera.reachable(Pose(pan_rad, tilt_rad, camera.widest_rad))
        return Cover({name: goal}, "witness")

    def _joined(self, here: Poses, leader: str, pose: Pose) -> Poses:
        cameras = self._costs.cameras
        mount = cameras[leader].mount
        point_m = mount.position_m + USUAL_RANGE_M * mount.ray(pose.pan_rad, pose.tilt_rad)
        return {name: cameras[name].towards(point_m, pose.hfov_rad) for name in here} | {leader: pose}

    def _shared_out(self, best: Key, rates: dict[Key, float]) -> Poses:
        goals, claimed = {}, np.zeros(len(self._grid.points_m), bool)
        for key in [best, *sorted(rates, key=rates.__getitem__, reverse=True)]:
            if key[0] not in goals and claimed[self._footprint(key).indices].mean() < 0.4:
                goals[key[0]], claimed[self._footprint(key).indices] = key[1], True
        return goals
