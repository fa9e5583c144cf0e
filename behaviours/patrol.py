"""Searches again and again, remembers what is where, and reports each change once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import trio

from activevision.behaviours.errands import errand
from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.findings import Event, SearchResult
from activevision.behaviours.foveators.protocol import Examined
from activevision.behaviours.notices import Notice, Notify
from activevision.behaviours.search import Search
from activevision.errors import DeviceError
from activevision.memory.things import Candidate
from activevision.recognition.sighting import Hypothesis
from activevision.runtime.channels import Events
from activevision.runtime.system import System, alongside

SAME_PLACE = 0.45  # in lengths of the object
RETRY_S = 30.0


async def patrol(
    system: System, request: Request, every_s: float, events: Events[Event], notify: Notify
) -> None:
    """The first round reports everything that is there as having appeared."""
    rounds = [_Round(system, replace(request, recognisers=[each]), notify) for each in request.recognisers]
    troubled = False
    while True:
        due_s = trio.current_time() + every_s
        async with errand(system, request.priority):
            results = await find_objects(system, replace(request, find_all=True), events)
            gap = next((result.reason for result in results if result.status == "incomplete"), None)
            if gap and not troubled:
                await notify(Notice("incomplete", reason=gap))
            for each, result in zip(rounds, results, strict=True):
                if result.status != "incomplete":
                    await each.compare(result)
        troubled = bool(gap)
        await trio.sleep_until(min(due_s, trio.current_time() + RETRY_S) if gap else due_s)


def _apart(a: Hypothesis, b: Hypothesis) -> float:
    return a.place.separation(b.place)


def _elsewhere(things: Sequence[Hypothesis], others: Sequence[Hypothesis]) -> list[Hypothesis]:
    return [each for each in things if all(_apart(each, other) > SAME_PLACE for other in others)]


class _Round:
    """One target's things. Each enters by being found, and leaves only by being ruled out."""

    def __init__(self, system: System, request: Request, notify: Notify) -> None:
        self._system, self._request, self._notify = system, request, notify
        self._known: list[Hypothesis] = []
        self._doubted: list[Hypothesis] = []

    async def compare(self, result: SearchResult) -> None:
        found, doubtful = ([each.hypothesis for each in side] for side in (result.objects, result.doubtful))
        new = _elsewhere(found, self._known)
        gone = [old for old in _elsewhere(self._known, found) if await self._has_gone(old)]
        self._known = [old for old in self._known if old not in gone] + new
        for old in gone:
            if now := min(new, key=lambda each: _apart(each, old), default=None):
                new.remove(now)
            await self._notify(
                Notice("moved", result.target, now, old) if now else Notice("gone", result.target, old)
            )
        for each in new:
            await self._notify(Notice("appeared", result.target, each))
        likely = [each for each in doubtful if each.probability > 1 - self._request.confidence]
        for each in _elsewhere(likely, self._known + self._doubted):
            self._doubted.append(each)
            await self._notify(Notice("unsure", result.target, each, reason=result.reason))

    async def _has_gone(self, old: Hypothesis) -> bool:
        """A search may pass over a thing, so its place is looked at. If that shows nothing, it stays."""
        search = Search(self._system, replace(self._request, most_saccades=None), Events())
        candidate = Candidate(replace(old, log_odds=0.0))
        with suppress(DeviceError):
            async with alongside(*search.tasks), self._system.gaze.lease(self._request.priority):
                outcome = await search.foveator.examine(
                    search.recognitions[0], search.snapshot.agendas[0], candidate
                )
                unlikely = 1 - self._request.confidence
                return (
                    isinstance(outcome, Examined)
                    and outcome.moved
                    and outcome.verdict.hypothesis.probability < unlikely
                )
        return False
