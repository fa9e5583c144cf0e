"""Wide views, until every direction of the region has been seen."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from activevision.arrays import Array
from activevision.behaviours.zoom.agenda import Agenda
from activevision.behaviours.zoom.belief import Footprint, Grid, miss_at
from activevision.behaviours.zoom.looks import MOST_FAILURES, Costs, Cover, Poses
from activevision.defaults import USUAL_RANGE_M
from activevision.geometry.frames import Pose
from activevision.geometry.lens import magnified

WIDEST_RAD, TILE_SLACK = math.radians(50), 1.02
USEFUL_MISS = 0.8  # a view that misses more does not even show where things lie
JOINT_TILES = 4  # a region of more views is shared out among the cameras
MOST_OFFERS = 1500  # any further tiles are made up as gaps


class FirstPass:
    def __init__(self, costs: Costs, agendas: Sequence[Agenda], grid: Grid) -> None:
        self._costs, self._grid, lead = costs, grid, costs.lead
        self.hfov_rad = min(lead.widest_rad, WIDEST_RAD)
        while self.hfov_rad > lead.narrowest_rad and all(
            miss_at(lead.lens(self.hfov_rad), agenda.target).mean() > USEFUL_MISS for agenda in agendas
        ):
            self.hfov_rad = max(magnified(self.hfov_rad, 1.2), lead.narrowest_rad)
        self._offers: dict[tuple[str, Pose], Footprint] = {}
        self._tries: Counter[tuple[str, Pose]] = Counter()
        self._patched = np.zeros(len(grid.rays), bool)
        tiles = grid.region.tiles(lead.lens(self.hfov_rad / TILE_SLACK))
        for tile in tiles[:MOST_OFFERS]:
            self.offer(grid.mount.ray(*tile), self.hfov_rad)
        self.views = len(tiles)

    def offer(self, ray: Array, hfov_rad: float) -> None:
        """Along one of the first camera's rays."""
        for name, camera in self._costs.cameras.items():
            pose = camera.towards(self._grid.mount.position_m + USUAL_RANGE_M * ray, hfov_rad)
            if (name, pose) not in self._offers and not self._tries[name, pose]:
                self._offers[name, pose] = self._grid.footprint(camera.view(pose))

    def taken(self, cover: Cover, cameras: Sequence[str]) -> None:
        """`cameras` gave a picture."""
        for key in cover.goals.items():
            self._tries[key] += 1
            if key[0] in cameras or self._tries[key] >= MOST_FAILURES:
                self._offers.pop(key, None)

    def best(self, here: Poses, agendas: Sequence[Agenda]) -> Cover | None:
        """None once all has been seen that can be."""
        unseen = np.unique(np.concatenate([agenda.belief.unseen for agenda in agendas]))
        new = np.zeros(len(self._grid.points_m), bool)
        new[self._grid.middle][unseen] = True
        while not (gains := self._gains(here, agendas, new)):
            if not (gaps := unseen[~self._patched[unseen]]).size:  # left by motors that land badly
                return None
            ray = self._grid.rays[gaps[0]]
            self._patched[gaps[self._grid.rays[gaps] @ ray > math.cos(self.hfov_rad / 4)]] = True
            self.offer(ray, self.hfov_rad)
        rates = {key: gain / self._costs.seconds(here, dict([key])) for key, gain in gains.items()}
        joint = self.views <= JOINT_TILES
        # Joint views are led by the first camera: it alone sees the region exactly.
        leading = [key for key in rates if not joint or key[0] == next(iter(here))] or list(rates)
        best = max(leading, key=rates.__getitem__)
        goals = self._joined(here, *best) if joint else self._shared_out(here, best, rates)
        return Cover({name: goals[name] for name in here if name in goals}, gains[best], False)

    def _gains(self, here: Poses, agendas: Sequence[Agenda], new: Array) -> dict[tuple[str, Pose], float]:
        return {
            key: sum(agenda.belief.gain(footprint) for agenda in agendas)
            for key, footprint in self._offers.items()
            if key[0] in here and new[footprint.indices].any()
        }

    def _joined(self, here: Poses, leader: str, pose: Pose) -> Poses:
        cameras = self._costs.cameras
        mount = cameras[leader].mount
        point_m = mount.position_m + USUAL_RANGE_M * mount.ray(pose.pan_rad, pose.tilt_rad)
        return {name: cameras[name].towards(point_m, pose.hfov_rad) for name in here} | {leader: pose}

    def _shared_out(self, here: Poses, best: tuple[str, Pose], rates: dict[tuple[str, Pose], float]) -> Poses:
        goals, claimed = {}, np.zeros(len(self._grid.points_m), bool)
        for key in [best, *sorted(rates, key=rates.__getitem__, reverse=True)]:
            if key[0] not in goals and claimed[self._offers[key].indices].mean() < 0.4:
                goals[key[0]], claimed[self._offers[key].indices] = key[1], True
        return goals
