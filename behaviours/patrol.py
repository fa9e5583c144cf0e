"""Searches again and again, remembers what is where, and reports each change once."""

import math
from contextlib import suppress
from dataclasses import replace

import trio

from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.findings import Candidate, Event, SearchResult
from activevision.behaviours.ledger import PRIORITY, Ledger
from activevision.behaviours.notices import Notice, Notify
from activevision.behaviours.recognition import Recognition
from activevision.behaviours.zoom.foveation import examine
from activevision.errors import DeviceError
from activevision.recognition.sighting import Hypothesis
from activevision.runtime.channels import Events
from activevision.runtime.protocols import Recogniser
from activevision.runtime.system import System, alongside

SAME_PLACE = 0.6  # in lengths of the object
# It takes more to enter the memory than to stay in it, so that a doubtful thing does not come and go.
ENTERS_LOG_ODDS, STAYS_LOG_ODDS = 1.0, -2.0
RETRY_S = 30.0


async def patrol(
    system: System, request: Request, every_s: float, events: Events[Event], notify: Notify
) -> None:
    """The first round reports everything that is there as having appeared."""
    memory: dict[str, list[Hypothesis]] = {recogniser.target.name: [] for recogniser in request.recognisers}
    troubled = False
    while True:
        due_s = trio.current_time() + every_s
        results = await find_objects(system, replace(request, find_all=True), events)
        if unfinished := next((result.unfinished for result in results if result.unfinished), None):
            if not troubled:
                await notify(Notice("incomplete", reason=unfinished))
            due_s = min(due_s, trio.current_time() + RETRY_S)
        else:
            for recogniser, result in zip(request.recognisers, results, strict=True):
                memory[result.target] = await _compare(
                    system, request, recogniser, memory[result.target], result, notify
                )
        troubled = bool(unfinished)
        await trio.sleep_until(due_s)


def _apart(a: Hypothesis, b: Hypothesis) -> float:
    return a.place.separation(b.place)


async def _compare(
    system: System,
    request: Request,
    recogniser: Recogniser,
    known: list[Hypothesis],
    result: SearchResult,
    notify: Notify,
) -> list[Hypothesis]:
    seen = [
        verdict.hypothesis
        for verdict in result.objects + result.rejected
        if verdict.hypothesis.log_odds > STAYS_LOG_ODDS
    ]
    new = [
        each
        for each in seen
        if each.log_odds > ENTERS_LOG_ODDS and all(_apart(each, old) > SAME_PLACE for old in known)
    ]
    missing = [old for old in known if all(_apart(each, old) > SAME_PLACE for each in seen)]
    gone = [old for old in missing if not await _still_there(system, request, recogniser, old)]
    remembered = [old for old in known if old not in gone] + new
    for old in gone:
        if now := min(new, key=lambda each: _apart(each, old), default=None):
            new.remove(now)
        await notify(Notice("moved", result.target, now, old) if now else Notice("gone", result.target, old))
    for each in new:
        await notify(Notice("appeared", result.target, each))
    return remembered


async def _still_there(system: System, request: Request, recogniser: Recogniser, old: Hypothesis) -> bool:
    """A search may pass over a thing, so its place is looked at. If that cannot be done, it stays."""
    if system.stereo:  # it cannot zoom, and its search has fixated every likely place
        return False
    ledger = Ledger(
        Recognition(recogniser, system.compute),
        system.eyes[0].spec,
        request.region,
        False,
        request.confidence,
        Events(),
    )
    log_odds = math.inf
    with suppress(DeviceError):
        async with alongside(ledger.recognition.run), system.gaze.lease(PRIORITY):
            verdict, _ = await examine(system, ledger, Candidate(replace(old, log_odds=0.0)))
            log_odds = verdict.hypothesis.log_odds
    return log_odds > STAYS_LOG_ODDS
