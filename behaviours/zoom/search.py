"""Carries out the planner's looks. The head may travel to the next view while the last is recognised."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import trio

from activevision.arrays import Array
from activevision.behaviours.findings import Candidate, Surveyed
from activevision.behaviours.ledger import Ledger
from activevision.behaviours.saccade import saccade
from activevision.behaviours.zoom.agenda import Agenda, salience
from activevision.behaviours.zoom.belief import EDGE_LENGTHS, Footprint, Grid, thing_likelihoods
from activevision.behaviours.zoom.foveation import examine
from activevision.behaviours.zoom.looks import Costs, Cover, Examine
from activevision.behaviours.zoom.planner import Planner
from activevision.errors import DeviceError
from activevision.recognition.sighting import Shot
from activevision.runtime.system import System

PATIENCE_S, WAIT_S = 30.0, 0.25  # for a lost or borrowed camera, since the last look that worked
BYSTANDER_LOG_ODDS = -1.0  # something else in a close-up that earns a look of its own
DECISIVE_GAIN = 0.04  # the head waits for the answer to a view that is this likely to end the search
SURVEY_PX = 1280  # no recogniser uses more of a whole view, and candidates keep their pictures
PLANNING_COST_S, SALIENCY_COST_S = 0.005, 0.01
HABIT_FIELDS = 5  # the first look at where a thing last was is this many of its lengths wide


@dataclass(frozen=True, eq=False)
class _View:
    shots: list[Shot]
    overruled: dict[Agenda, list[Candidate]]
    closer: bool


class ZoomSearch:
    def __init__(self, system: System, ledgers: Sequence[Ledger], most_saccades: int | None) -> None:
        self._system, self._priority = system, ledgers[0].priority
        self._last_saccade = system.saccades + (most_saccades or math.inf)
        self._grid = Grid(ledgers[0].region, system.eyes[0].spec.mount, system.no_look.zones)
        self._agendas = [
            Agenda(ledger, self._grid, system.last_found_m.get(ledger.target.name)) for ledger in ledgers
        ]
        self._thinking, self._views_done = trio.Lock(), 0
        self._closer = self._decisive = False  # of the last view

    def _make_planner(self) -> Planner:
        thought_s = sum(agenda.ledger.recognition.recogniser.cost_s for agenda in self._agendas)
        planner = Planner(
            Costs({eye.spec.name: eye.spec for eye in self._system.eyes}, thought_s),
            self._agendas,
            self._grid,
        )
        for agenda in self._agendas:
            if (point_m := self._system.last_found_m.get(agenda.target.name)) is not None:
                range_m = float(np.linalg.norm(ray := point_m - self._grid.mount.position_m))
                planner.first_pass.offer(ray / range_m, HABIT_FIELDS * agenda.target.size_m / range_m)
        return planner

    async def run(self) -> None:
        planner = await self._system.compute(self._make_planner, PLANNING_COST_S)
        async with trio.open_nursery() as nursery:
            why = await self._look_until_settled(planner, nursery)
        for agenda in self._agendas:
            # What is left once the lens can show no more is the recogniser's limit, not a gap in the search.
            if not agenda.settled and (why or len(agenda.belief.unseen)):
                agenda.ledger.unfinished = (
                    why or "a part of the region is out of the cameras' reach; narrow [search]"
                )

    async def _look_until_settled(self, planner: Planner, nursery: trio.Nursery) -> str | None:
        """Returns why it had to stop, if it was not for want of anything to look at."""
        system, worked_at_s = self._system, trio.current_time()
        while True:
            if self._decisive:
                async with self._thinking:
                    pass
            thinking = self._thinking.locked()
            done = all(agenda.settled for agenda in self._agendas) or system.saccades >= self._last_saccade
            here = {eye.spec.name: eye.history[-1].pose for eye in system.eyes if eye.usable and eye.history}
            look = (
                None
                if done or not here
                else await system.compute(partial(planner.plan, here), PLANNING_COST_S)
            )
            if thinking and not (isinstance(look, Cover) and (self._closer or not look.closer)):
                async with self._thinking:
                    continue
            if done:
                return "the saccades ran out; raise --max-saccades"
            if look is None and len(here) == len(system.eyes):
                return None
            if look is not None:
                with suppress(DeviceError):
                    await (
                        self._cover(planner, look, nursery)
                        if isinstance(look, Cover)
                        else self._examine(look)
                    )
                    worked_at_s = trio.current_time()
                    continue
            if trio.current_time() > worked_at_s + PATIENCE_S:
                return next(
                    filter(None, (eye.trouble for eye in system.eyes)), "a camera does not answer; check it"
                )
            await trio.sleep(WAIT_S)

    async def _cover(self, planner: Planner, cover: Cover, nursery: trio.Nursery) -> None:
        goals = {eye: cover.goals[eye.spec.name] for eye in self._system.eyes if eye.spec.name in cover.goals}
        try:
            async with self._system.gaze.lease(self._priority) as lease:
                frames = await saccade(self._system, goals)
        except DeviceError:
            planner.taken(cover, [])
            raise
        if lease.preempted:
            return  # nothing was noted, so the planner offers it again
        shots = await self._system.compute(lambda: [frame.shot.reduced(SURVEY_PX) for frame in frames], 0)
        footprints = await self._system.compute(partial(self._footprints, shots, cover), PLANNING_COST_S)
        async with self._thinking:  # the last view must have had its say
            pass
        planner.taken(cover, [shot.camera for shot in shots])
        agendas = [agenda for agenda in self._agendas if not agenda.settled]
        overruled = await self._system.compute(
            lambda: {agenda: agenda.note(shots, footprints) for agenda in agendas}, 0
        )
        self._closer, self._decisive = cover.closer, cover.closer and cover.gain > DECISIVE_GAIN
        await nursery.start(self._think, _View(shots, overruled, cover.closer), planner.first_pass.views)

    def _footprints(self, shots: Sequence[Shot], cover: Cover) -> list[tuple[Footprint, Array]]:
        margin_m = cover.closer * EDGE_LENGTHS * min(agenda.target.size_m for agenda in self._agendas)
        footprints = [self._grid.footprint(shot.view, margin_m) for shot in shots]
        return [
            (each, thing_likelihoods(shot.bgr, each)) for shot, each in zip(shots, footprints, strict=True)
        ]

    async def _think(
        self, view: _View, total: int, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
    ) -> None:
        async with self._thinking:
            task_status.started()
            self._views_done += 1
            self._system.tallies["wide views"] += 1
            for agenda, overruled in view.overruled.items():
                seen = await agenda.ledger.recognition.ask(view.shots)
                salient = await self._system.compute(
                    partial(salience, agenda.target, seen.shots[0]), SALIENCY_COST_S
                )
                verdicts = await self._system.compute(
                    partial(agenda.take_in, seen, salient, overruled, not view.closer), 0
                )
                await agenda.ledger.events.publish(
                    Surveyed(agenda.target, seen, salient, self._views_done, total)
                )
                for verdict in verdicts:
                    await agenda.ledger.decide(verdict)

    async def _examine(self, look: Examine) -> None:
        agenda, ledger = look.agenda, look.agenda.ledger
        async with self._system.gaze.lease(self._priority) as lease:
            verdict, bystanders = await examine(self._system, ledger, look.candidate)
        if lease.preempted:
            return
        agenda.remove([look.candidate])
        await ledger.decide(verdict)
        others = [Candidate(each) for each in bystanders if each.log_odds > BYSTANDER_LOG_ODDS]
        await self._system.compute(partial(agenda.add, others), 0)
