"""Runs a search while listeners follow its events."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager
from functools import partial

import trio

from activevision.app.rigs import Rig, VirtualRig
from activevision.behaviours.find_object import Request, find_object
from activevision.behaviours.findings import Event, SearchResult
from activevision.behaviours.sensing import open_system
from activevision.runtime import clock
from activevision.runtime.channels import Events
from activevision.runtime.protocols import Recogniser
from activevision.runtime.system import System

Listener = Callable[[Event], None]


@asynccontextmanager
async def alongside(task: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    async with trio.open_nursery() as nursery:
        nursery.start_soon(task)
        yield
        nursery.cancel_scope.cancel()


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
    real_time: bool = False,
    listeners: Sequence[Listener] = (),
) -> SearchResult:
    """One whole search. Simulated rigs run in virtual time unless told otherwise."""

    async def play() -> None:
        if isinstance(rig, VirtualRig) and rig.simulation:
            await rig.simulation.play(1)

    async def main(compute: clock.Compute) -> SearchResult:
        async with rig.open() as (head, region), open_system(head, compute) as system, alongside(play):
            request = Request(recogniser, region, find_all, timeout_s or float("inf"))
            return await listened_search(system, request, listeners)

    return clock.run(main, rig.seed if isinstance(rig, VirtualRig) and not real_time else None)
