"""Runs a search while listeners follow its events."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from functools import partial

import trio

from activevision.app.rigs import Rig
from activevision.app.running import on_rig
from activevision.behaviours.find_object import Request, find_object
from activevision.behaviours.findings import Event, SearchResult
from activevision.geometry.region import Region
from activevision.runtime.channels import Events
from activevision.runtime.protocols import Recogniser
from activevision.runtime.system import System

Listener = Callable[[Event], None]


async def listened_search(system: System, request: Request, listeners: Sequence[Listener]) -> SearchResult:
    async def relay(channel: trio.MemoryReceiveChannel[Event], listener: Listener) -> None:
        async for event in channel:
            await system.compute(partial(listener, event), 0.0)

    events: Events[Event] = Events()
    with ExitStack() as stack:
        async with trio.open_nursery() as nursery:
            for listener in listeners:
                nursery.start_soon(relay, stack.enter_context(events.subscribe()), listener)
            result = await find_object(system, request, events)
            events.close()
    return result


def search(
    rig: Rig,
    recogniser: Recogniser,
    *,
    find_all: bool = False,
    timeout_s: float | None = None,
    most_saccades: int | None = None,
    real_time: bool = False,
    listeners: Sequence[Listener] = (),
) -> SearchResult:
    def behaviour(system: System, region: Region) -> Awaitable[SearchResult]:
        request = Request(recogniser, region, find_all, timeout_s or float("inf"), most_saccades)
        return listened_search(system, request, listeners)

    return on_rig(rig, behaviour, real_time)
