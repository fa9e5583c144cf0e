"""The one search loop: plan a look, take it, and take in what it showed.

Only this task replaces the snapshot. The planner and the worker threads get one, and return values.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import trio

from activevision.behaviours.findings import Event, Surveyed
from activevision.behaviours.foveators.choice import foveator_for
from activevision.behaviours.foveators.protocol import Examined, SawNothing, Survey
from activevision.behaviours.looking import Looking, OutOfMoves
from activevision.behaviours.recognition import Recognition
from activevision.defaults import CONFIDENCE
from activevision.errors import DeviceError
from activevision.geometry.region import Region
from activevision.memory.coverage import Coverage
from activevision.memory.grid import Grid
from activevision.planning.agenda import Agenda
from activevision.planning.answer import Evidence
from activevision.planning.looks import Costs, Cover, Examine
from activevision.planning.odds import fitted_for
from activevision.planning.planner import Planner
from activevision.planning.proposals import Proposed, with_closer_view
from activevision.planning.snapshot import Snapshot, trouble
from activevision.recognition.protocols import Recogniser
from activevision.runtime.channels import Events, Latest
from activevision.runtime.gaze import PRIORITY
from activevision.runtime.system import System, alongside, open_tasks

PATIENCE_S, WAIT_S = 30.0, 0.25  # for a lost or borrowed camera, since the last look that worked
BLIND_PAUSE_S = 1.0  # after a look that showed nothing: exposure and focus take about this long to recover
MOST_BLIND_CLOSE_UPS = 5  # in a row: after that, the others would show nothing either
DECISIVE_GAIN = 0.04  # the head waits for the answer to a closer view that is this likely to end the search
PLANNING_COST_S = 0.005


@dataclass(frozen=True)
class Request:
    recognisers: Sequence[Recogniser]  # one for each target
    region: Region  # as the first camera sees it
    find_all: bool = False
    timeout_s: float | None = None
    most_saccades: int | None = None
    confidence: float = CONFIDENCE
    go_back: bool = True
    priority: int = PRIORITY


@dataclass(frozen=True, eq=False)
class _Thought:
    """A view that is being recognised while the head travels on."""

    cover: Cover
    survey: Survey
    proposals: Latest[dict[int, Proposed]]  # by agenda

    def allows(self, look: Cover | Examine | None) -> bool:
        """Whether that look is likely to be wanted whatever this view turns out to hold."""
        if not isinstance(look, Cover):
            return False
        return self.cover.gain < DECISIVE_GAIN if self.cover.closer else not look.closer


class Search:
    def __init__(self, system: System, request: Request, events: Events[Event]) -> None:
        self._system, self._request, self._events = system, request, events
        self.looking = Looking(system, request.most_saccades)
        self.recognitions = [Recognition(each, system.compute) for each in request.recognisers]
        self.foveator = foveator_for(self.looking, [each.target for each in request.recognisers])
        self.tasks = [*self.foveator.tasks, *(each.run for each in self.recognitions)]
        unseen = Coverage.empty(Grid(request.region, system.eyes[0].spec.mount, system.no_look.zones))
        self.snapshot = Snapshot(
            tuple(
                Agenda(
                    each.target,
                    fitted_for(each.name, self.foveator.foveation),
                    unseen,
                    request.confidence,
                    request.find_all,
                    system.last_found_m.get(each.target.name),
                )
                for each in request.recognisers
            )
        )
        self._thought: _Thought | None = None
        self._views, self._blind_close_up = 0, dict[int, str]()
        self._blind_streak: list[str] = []  # why each of the latest close-ups showed nothing

    def evidence(self, stopped: str | None) -> list[Evidence]:
        """For each target, at any moment. `stopped` is why the search did not run to its end."""
        every = [
            agenda.evidence(stopped, self.snapshot.trouble or self._blind_close_up.get(index))
            for index, agenda in enumerate(self.snapshot.agendas)
        ]
        # A view counts as seen from when it is taken, but it clears nothing until it has been recognised.
        return [replace(each, gap=stopped) for each in every] if self._thought else every

    async def run(self) -> str | None:
        """Returns why it had to stop, if it was not for want of anything to look at."""
        costs = Costs(self.foveator.cameras, sum(each.cost_s for each in self._request.recognisers))
        planner = await self._system.compute(partial(Planner, costs, self.snapshot.agendas), PLANNING_COST_S)
        self._wide_views = planner.wide_views
        async with alongside(*self.tasks), open_tasks() as thinkers:
            try:
                stopped = await self._look_until_settled(planner, thinkers)
            except OutOfMoves as error:
                stopped = str(error)
            await self._take_in()
        return stopped

    async def _look_until_settled(self, planner: Planner, thinkers: trio.Nursery) -> str | None:
        eyes, worked_at_s = self._system.eyes, trio.current_time()
        while True:
            here = {eye.spec.name: eye.history[-1].pose for eye in eyes if eye.usable and eye.history}
            look = None
            if here:
                look = await self._system.compute(partial(planner.plan, self.snapshot, here), PLANNING_COST_S)
            if self._thought and not self._thought.allows(look):
                await self._take_in()
                continue
            if isinstance(look, Examine) and len(self._blind_streak) >= MOST_BLIND_CLOSE_UPS:
                return self._blind_streak[-1]
            if look is None and (len(here) == len(eyes) or not self.snapshot.unsettled):
                return None
            with suppress(DeviceError):
                if look is not None:
                    await (self._cover(look, thinkers) if isinstance(look, Cover) else self._examine(look))
                    worked_at_s = trio.current_time()
                    continue
            if trio.current_time() > worked_at_s + PATIENCE_S:
                return next(filter(None, (eye.trouble for eye in eyes)), "a camera does not answer; check it")
            await trio.sleep(WAIT_S)

    async def _cover(self, cover: Cover, thinkers: trio.Nursery) -> None:
        try:
            async with self.looking.lease(self._request.priority) as lease:
                survey = await self.foveator.survey(cover.goals)
        except DeviceError:
            if not any(eye.outages for eye in self._system.eyes):  # an outage is no fault of this view's
                self.snapshot = self.snapshot.with_views(cover, [], [])
            raise
        if lease.preempted:
            return  # nothing was noted, so the planner offers it again
        await self._take_in()
        indices = self.snapshot.unsettled
        self.snapshot = await self._system.compute(
            partial(self.snapshot.with_views, cover, survey.glimpses, indices), PLANNING_COST_S
        )
        if cover.purpose != "witness" and any(each.sight.shows_something for each in survey.glimpses):
            self._thought = _Thought(cover, survey, Latest())
            thinkers.start_soon(self._think, self._thought, indices)
        elif any(each.sight.fault not in (None, "blank") for each in survey.glimpses):
            await trio.sleep(BLIND_PAUSE_S)

    async def _think(self, thought: _Thought, indices: Sequence[int]) -> None:
        thought.proposals.publish({i: await thought.survey.propose(self.recognitions[i]) for i in indices})

    async def _take_in(self) -> None:
        """Waits for the last view to be recognised, if one is left."""
        if (thought := self._thought) is None:
            return
        self._views += 1
        self._system.tallies["wide views"] += 1
        closer, sights = thought.cover.closer, [glimpse.sight for glimpse in thought.survey.glimpses]
        for index, each in (await thought.proposals.current()).items():
            agenda, now_s = self.snapshot.agendas[index], trio.current_time()
            add = (
                partial(with_closer_view, agenda, sights, each.candidates, now_s)
                if closer
                else partial(agenda.with_candidates, each.candidates, now_s, first_pass=True)
            )
            await self._events.publish(
                Surveyed(agenda.target, each.seen, each.saliency, self._views, self._wide_views, closer)
            )
            await self._replace(index, await self._system.compute(add, 0))
        self._thought = None

    async def _examine(self, look: Examine) -> None:
        index, candidate, agenda = look.agenda, look.candidate, self.snapshot.agendas[look.agenda]
        try:
            async with self.looking.lease(self._request.priority) as lease:
                outcome = await self.foveator.examine(self.recognitions[index], agenda, candidate)
        except DeviceError as error:
            if not any(eye.outages or eye.taken for eye in self._system.eyes):
                self._blind_close_up[index] = str(error)
                await self._replace(index, agenda.with_failure(candidate))
            raise
        if lease.preempted:
            return
        now_s = trio.current_time()
        if isinstance(outcome, Examined) and outcome.blank and not outcome.verdict.accepted:
            moved = outcome.moved and agenda.matters(outcome.verdict)
            outcome = outcome if moved else SawNothing(outcome.verdict.close_up.camera, "blank")
        if isinstance(outcome, SawNothing):
            self._blind_close_up[index] = trouble(outcome.camera, outcome.failure)
            if outcome.failure not in ("blank", "out of reach"):  # those belong to the place, not the camera
                self._blind_streak.append(self._blind_close_up[index])
            await self._replace(index, agenda.with_failure(candidate))
            if outcome.failure == "frozen":
                self.snapshot = self.snapshot.with_frozen(outcome.camera)
            await trio.sleep(BLIND_PAUSE_S)
            return
        self._blind_streak.clear()
        if outcome.moved and agenda.matters(outcome.verdict):
            agenda = agenda.with_moved(candidate)
        else:
            agenda = agenda.with_verdict(replace(outcome.verdict, target=agenda.target, at_s=now_s))
        await self._replace(index, agenda)
        others = [replace(each, hops=candidate.hops + 1) for each in outcome.bystanders]
        await self._replace(
            index, await self._system.compute(partial(agenda.with_candidates, others, now_s), 0)
        )

    async def _replace(self, index: int, agenda: Agenda) -> None:
        """Tells the listeners of each new verdict."""
        earlier, self.snapshot = self.snapshot.agendas[index], self.snapshot.with_agenda(index, agenda)
        for verdict in agenda.verdicts[len(earlier.verdicts) :]:
            await self._events.publish(verdict)
