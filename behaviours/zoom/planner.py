"""Chooses each look by the probability that it settles, over the seconds that it takes."""

from collections.abc import Iterator, Sequence

from activevision.behaviours.zoom.agenda import Agenda
from activevision.behaviours.zoom.aiming import aim_at
from activevision.behaviours.zoom.belief import Grid
from activevision.behaviours.zoom.closer_views import CloserViews
from activevision.behaviours.zoom.first_pass import FirstPass
from activevision.behaviours.zoom.foveation import FILLS
from activevision.behaviours.zoom.looks import Costs, Cover, Examine, Poses

LOOKS_AN_EXAMINATION, MOST_WEIGHED = 1.4, 12
LEAST_WIDE_GAIN = 0.3  # "absent" needs every wide view, so only a likely find may go before one


class Planner:
    def __init__(self, costs: Costs, agendas: Sequence[Agenda], grid: Grid) -> None:
        self._costs, self._agendas = costs, agendas
        self.first_pass = FirstPass(costs, agendas, grid)
        self._closer = CloserViews(costs, agendas, grid, self.first_pass.hfov_rad)

    def taken(self, cover: Cover, cameras: Sequence[str]) -> None:
        """`cameras` gave a picture."""
        (self._closer if cover.closer else self.first_pass).taken(cover, cameras)

    def plan(self, here: Poses) -> Cover | Examine | None:
        """For the cameras that can be used, which are where `here` says. None if they can do no more."""
        if not (agendas := [agenda for agenda in self._agendas if not agenda.settled]):
            return None
        cover = self.first_pass.best(here, agendas) or self._closer.best(here, agendas)
        if cover and not cover.closer and agendas[0].ledger.find_all:
            return cover  # every view is needed, and may save a close-up
        choices: list[tuple[float, Cover | Examine]] = list(self._close_ups(here, agendas))
        if cover:
            gain = cover.gain if cover.closer else max(cover.gain, LEAST_WIDE_GAIN)
            choices.append((gain / self._costs.seconds(here, cover.goals), cover))
        return max(choices, key=lambda choice: choice[0], default=(0, None))[1]

    def _close_ups(self, here: Poses, agendas: Sequence[Agenda]) -> Iterator[tuple[float, Examine]]:
        usable = [self._costs.cameras[name] for name in here]
        cameras = [camera for camera in usable if camera.steerable] or usable
        for agenda in agendas:
            for candidate, chance in zip(agenda.candidates[:MOST_WEIGHED], agenda.chances, strict=False):
                goals = {
                    camera.name: aim_at(candidate.hypothesis, camera, agenda.target.size_m).pose(
                        camera, FILLS[0]
                    )
                    for camera in cameras
                }
                seconds = LOOKS_AN_EXAMINATION * self._costs.seconds(here, goals)
                yield chance / seconds, Examine(agenda, candidate)
