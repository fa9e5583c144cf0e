"""Zoomed views, placed where they hold the most doubt: small things that may hide, and weak candidates."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from activevision.arrays import Array
from activevision.behaviours.zoom.agenda import FINER, Agenda
from activevision.behaviours.zoom.belief import EDGE_LENGTHS, Grid, miss_at
from activevision.behaviours.zoom.looks import MOST_FAILURES, Costs, Cover, Poses, travel_s
from activevision.defaults import USUAL_RANGE_M
from activevision.geometry.frames import Pose
from activevision.geometry.lens import Lens, magnified

ENOUGH_MISS, FINEST_MISS = 0.045, 0.004  # the first zoom must do better than one; none need beat the other
LEAST_GAIN, HELPER_SHARE = 5e-4, 0.3  # of any view; and of another camera's, beside the best
SPENT_SHARE = 0.15  # the next zoom is taken when this one could settle no more of what is left
DOUBTFUL_LOG_ODDS, SETTLES = -1.0, 0.6  # a view settles that share of such a candidate


class CloserViews:
    def __init__(self, costs: Costs, agendas: Sequence[Agenda], grid: Grid, first_hfov_rad: float) -> None:
        self._costs, self._grid, self._hfov_rad = costs, grid, first_hfov_rad
        self._failures: Counter[tuple[str, Pose]] = Counter()
        self._zoom_in(1.1 * FINER)
        while self._may_zoom(agendas, ENOUGH_MISS):
            self._zoom_in(1.1)

    def _may_zoom(self, agendas: Sequence[Agenda], miss: float) -> bool:
        lens = self._costs.lead.lens(self._hfov_rad)
        return self._hfov_rad > self._costs.lead.narrowest_rad and any(
            miss_at(lens, agenda.target).mean() > miss for agenda in agendas
        )

    def _zoom_in(self, factor: float) -> None:
        self._hfov_rad = max(magnified(self._hfov_rad, factor), self._costs.lead.narrowest_rad)
        self._windows: dict[tuple[str, Pose], Array] = {}
        self._spent = np.zeros(self._grid.shape, bool)

    def taken(self, cover: Cover, cameras: Sequence[str]) -> None:
        """No place is tried twice at one zoom, whatever its view turned out to hold. So every search ends."""
        for key in cover.goals.items():
            self._failures[key] += key[0] not in cameras
            if key[0] in cameras or self._failures[key] >= MOST_FAILURES:
                self._spent |= self._windows[key]

    def best(self, here: Poses, agendas: Sequence[Agenda]) -> Cover | None:
        hiding = [agenda for agenda in agendas if agenda.may_hide]
        lens = self._costs.lead.lens(self._hfov_rad)
        gains = sum((agenda.belief.gains(lens) for agenda in hiding), np.zeros(self._grid.shape))
        left = sum(agenda.belief.residual for agenda in hiding)
        if gains[~self._spent].sum() < SPENT_SHARE * left and self._may_zoom(hiding, FINEST_MISS):
            self._zoom_in(1.1 * FINER)
            return self.best(here, agendas)
        gains = (gains + self._doubts(agendas, lens)) * ~self._spent
        # A thing at the edge of a picture is cut.
        edge_rad = EDGE_LENGTHS * min(agenda.target.size_m for agenda in agendas) / USUAL_RANGE_M
        reach_rad = [max(side / 2 - edge_rad, side / 4) for side in (lens.hfov_rad, lens.vfov_rad)]
        goals, held = {}, [0.0]
        for name in (name for name in here if self._costs.cameras[name].steerable):
            camera, sums = self._costs.cameras[name], self._grid.window_sums(gains, *reach_rad)
            seconds = travel_s(camera, here[name], *self._grid.angles_rad, self._hfov_rad)
            # Of windows that hold as much, the one that has it nearest the middle.
            middles = self._grid.window_sums(gains, reach_rad[0] / 2, reach_rad[1] / 2)
            cell = int(np.argmax((sums + middles / 20) / (seconds + self._costs.thought_s)))
            if sums.flat[cell] > max(LEAST_GAIN, HELPER_SHARE * max(held)):
                goals[name] = camera.towards(self._grid.points_m[self._grid.middle][cell], self._hfov_rad)
                self._windows[name, goals[name]] = window = self._grid.window(cell, *reach_rad)
                held.append(float(sums.flat[cell]))
                gains = gains * ~window
        return Cover(goals, sum(held), True) if goals else None

    def _doubts(self, agendas: Sequence[Agenda], lens: Lens) -> Array:
        doubts = np.zeros(self._grid.shape)
        for agenda in agendas:
            for candidate, chance in zip(agenda.candidates, agenda.chances, strict=False):
                hypothesis = candidate.hypothesis
                coarser = FINER * hypothesis.sightings[0].shot.view.lens.focal_px < lens.focal_px
                if coarser and hypothesis.log_odds < DOUBTFUL_LOG_ODDS:
                    cell = self._grid.cell(hypothesis.likely_point_m(agenda.target.size_m))
                    doubts.flat[cell] += SETTLES * chance
        return doubts
