"""Zoomed views, placed where they hold the most doubt: small things that may hide, and weak candidates."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from activevision.arrays import Array
from activevision.defaults import USUAL_RANGE_M
from activevision.geometry.frames import Pose
from activevision.geometry.lens import Lens, magnified
from activevision.planning.agenda import Agenda
from activevision.planning.belief import EDGE_LENGTHS
from activevision.planning.looks import MOST_FAILURES, Costs, Cover, Poses, travel_s
from activevision.planning.proposals import FINER
from activevision.planning.snapshot import Snapshot

# The first zoom is the widest that misses fewer targets than ENOUGH_MISS. None goes beyond FINEST_MISS.
ENOUGH_MISS, FINEST_MISS = 0.045, 0.004
LEAST_GAIN, HELPER_SHARE = 5e-4, 0.3  # of any view; and of another camera's, beside the best
SPENT_SHARE = 0.15  # the next zoom is taken when this one could settle no more of what is left
DOUBTFUL_LOG_ODDS, SETTLES = -1.0, 0.6  # a view settles that share of such a candidate


class CloserViews:
    def __init__(self, costs: Costs, agendas: Sequence[Agenda], first_hfov_rad: float) -> None:
        self._costs, self._grid = costs, agendas[0].coverage.grid
        self._first_rad = self._zoomed(first_hfov_rad, 1.1 * FINER)
        while self._may_zoom(self._first_rad, agendas, ENOUGH_MISS):
            self._first_rad = self._zoomed(self._first_rad, 1.1)
        self._zooms = self._first_rad < first_hfov_rad

    def _zoomed(self, hfov_rad: float, factor: float) -> float:
        return max(magnified(hfov_rad, factor), self._costs.lead.narrowest_rad)

    def _may_zoom(self, hfov_rad: float, agendas: Sequence[Agenda], miss: float) -> bool:
        lens = self._costs.lead.lens(hfov_rad)
        return hfov_rad > self._costs.lead.narrowest_rad and any(
            agenda.belief.miss_at(lens).mean() > miss for agenda in agendas
        )

    def _spent(self, snapshot: Snapshot, step: int) -> Array:
        """No place is tried twice at one zoom, whatever its view turned out to hold. So every search ends."""
        spent, failures = np.zeros(self._grid.shape, bool), Counter[tuple[str, Pose]]()
        for each in snapshot.attempts:
            if each.cover.closer and each.cover.zoom_step == step:
                failures[each.camera, each.pose] += 1
                if not each.failure or failures[each.camera, each.pose] >= MOST_FAILURES:
                    spent |= each.cover.windows[each.camera]
        return spent

    def best(self, snapshot: Snapshot, here: Poses, agendas: Sequence[Agenda]) -> Cover | None:
        if not self._zooms:
            return None
        hiding = [agenda for agenda in agendas if agenda.may_hide]
        left = sum(agenda.belief.hiding for agenda in hiding)
        step = max((each.cover.zoom_step for each in snapshot.attempts), default=0)
        while True:
            hfov_rad, spent = (
                self._zoomed(self._first_rad, (1.1 * FINER) ** step),
                self._spent(snapshot, step),
            )
            lens = self._costs.lead.lens(hfov_rad)
            gains = sum((agenda.belief.gains(lens) for agenda in hiding), np.zeros(self._grid.shape))
            if gains[~spent].sum() >= SPENT_SHARE * left or not self._may_zoom(hfov_rad, hiding, FINEST_MISS):
                return self._placed((gains + self._doubts(agendas, lens)) * ~spent, lens, step, here, agendas)
            step += 1

    def _placed(
        self, gains: Array, lens: Lens, step: int, here: Poses, agendas: Sequence[Agenda]
    ) -> Cover | None:
        # A thing at the edge of a picture is cut.
        edge_rad = EDGE_LENGTHS * min(agenda.target.size_m for agenda in agendas) / USUAL_RANGE_M
        reach_rad = [max(side / 2 - edge_rad, side / 4) for side in (lens.hfov_rad, lens.vfov_rad)]
        goals, windows, held = {}, {}, [0.0]
        for name in (name for name in here if self._costs.cameras[name].steerable):
            camera, sums = self._costs.cameras[name], self._grid.window_sums(gains, *reach_rad)
            seconds = travel_s(camera, here[name], *self._grid.angles_rad, lens.hfov_rad)
            # Of windows that hold as much, the one that has it nearest the middle.
            middles = self._grid.window_sums(gains, reach_rad[0] / 2, reach_rad[1] / 2)
            cell = int(np.argmax((sums + middles / 20) / (seconds + self._costs.thought_s)))
            if sums.flat[cell] > max(LEAST_GAIN, HELPER_SHARE * max(held)):
                goals[name] = camera.towards(self._grid.points_m[self._grid.middle][cell], lens.hfov_rad)
                windows[name] = self._grid.window(cell, *reach_rad)
                held.append(float(sums.flat[cell]))
                gains = gains * ~windows[name]
        return Cover(goals, "closer", sum(held), step, windows) if goals else None

    def _doubts(self, agendas: Sequence[Agenda], lens: Lens) -> Array:
        doubts = np.zeros(self._grid.shape)
        for agenda in (agenda for agenda in agendas if agenda.worth_examining):
            for candidate, chance in agenda.chances:
                hypothesis = candidate.hypothesis
                coarser = FINER * hypothesis.sightings[0].shot.view.lens.focal_px < lens.focal_px
                if coarser and hypothesis.log_odds < DOUBTFUL_LOG_ODDS:
                    cell = self._grid.cell(hypothesis.likely_point_m(agenda.target.size_m))
                    doubts.flat[cell] += SETTLES * chance
        return doubts
