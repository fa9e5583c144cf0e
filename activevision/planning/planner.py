"""Chooses each look by the probability that it settles, over the seconds that it takes."""

from collections.abc import Iterator, Sequence

from activevision.planning.agenda import Agenda
from activevision.planning.aiming import FILLS, aim_at
from activevision.planning.closer_views import CloserViews
from activevision.planning.first_pass import FirstPass
from activevision.planning.looks import Costs, Cover, Examine, Poses
from activevision.planning.snapshot import Snapshot

LOOKS_AN_EXAMINATION, MOST_WEIGHED = 1.4, 12
LEAST_WIDE_GAIN = 0.3  # "absent" needs every wide view, so only a likely find may go before one


class Planner:
    """It keeps only what follows from the cameras and the targets, so one snapshot always gives one look."""

    def __init__(self, costs: Costs, agendas: Sequence[Agenda]) -> None:
        self._costs, self._first_pass = costs, FirstPass(costs, agendas)
        self._closer = CloserViews(costs, agendas, self._first_pass.hfov_rad)
        self.wide_views = self._first_pass.views

    def plan(self, snapshot: Snapshot, here: Poses) -> Cover | Examine | None:
        """For the cameras that can be used, which are where `here` says. None if they can do no more."""
        if not (agendas := [snapshot.agendas[index] for index in snapshot.unsettled]):
            return None
        cover = self._first_pass.best(snapshot, here, agendas) or self._closer.best(snapshot, here, agendas)
        if cover and not cover.closer and agendas[0].find_all and not any(a.restarts for a in agendas):
            return cover  # every view is needed, and may save a close-up; but what moves cannot wait
        choices: list[tuple[float, Cover | Examine]] = list(self._close_ups(snapshot, here))
        if cover:
            gain = cover.gain if cover.closer else max(cover.gain, LEAST_WIDE_GAIN)
            choices.append((gain / self._costs.seconds(here, cover.goals), cover))
        return max(choices, key=lambda choice: choice[0], default=(0, None))[1]

    def _close_ups(self, snapshot: Snapshot, here: Poses) -> Iterator[tuple[float, Examine]]:
        usable = [self._costs.cameras[name] for name in here]
        cameras = [camera for camera in usable if camera.steerable] or usable
        for index in snapshot.unsettled:
            agenda = snapshot.agendas[index]
            for candidate, chance in agenda.chances[:MOST_WEIGHED] if agenda.worth_examining else ():
                hypothesis, size_m = candidate.hypothesis, agenda.target.size_m
                goals = {each.name: aim_at(hypothesis, each, size_m).pose(each, FILLS[0]) for each in cameras}
                seconds = LOOKS_AN_EXAMINATION * self._costs.seconds(here, goals)
                yield chance / seconds, Examine(index, candidate)
