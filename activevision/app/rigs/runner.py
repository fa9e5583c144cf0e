"""Opens a rig and runs a behaviour on it."""

import json
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import TypeVar

import numpy as np
import trio

from activevision.app.rigs.choice import Rig, VirtualRig
from activevision.behaviours.findings import Event
from activevision.behaviours.sensing import open_system
from activevision.geometry.region import Region
from activevision.runtime import clock
from activevision.runtime.channels import Events
from activevision.runtime.system import System, alongside
from activevision.storage import home, replacing

T = TypeVar("T")
Listener = Callable[[Event], object]


@contextmanager
def _remembering_places(rig: Rig, system: System) -> Iterator[None]:
    """Only hints, so a damaged file is dropped. Simulated rooms have none, which keeps a seed repeatable."""
    if isinstance(rig, VirtualRig):
        yield
        return
    path = home() / "places" / f"{rig.file.key}.json"
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        stored = json.loads(path.read_bytes())["places_m"]
        system.last_found_m |= {name: np.array(place, float).reshape(3) for name, place in stored.items()}
    try:
        yield
    finally:
        places_m = {name: place_m.tolist() for name, place_m in system.last_found_m.items()}
        with suppress(OSError), replacing(path) as file:
            file.write(json.dumps({"format_version": 1, "places_m": places_m}).encode())


@asynccontextmanager
async def open_rig(
    rig: Rig, compute: clock.Compute = clock.compute_in_thread
) -> AsyncIterator[tuple[System, Region]]:
    """The running system and its search region. A scenario's events are played meanwhile."""
    plays = [partial(rig.simulation.play, 1)] if isinstance(rig, VirtualRig) and rig.simulation else []
    no_look = [zone.region() for zone in rig.zoned.no_look]
    async with (
        rig.open(compute) as (head, region),
        open_system(head, compute, no_look) as system,
        alongside(*plays),
    ):
        system.zones = [(zone.name, zone.region()) for zone in rig.zoned.zone]
        with _remembering_places(rig, system):
            yield system, region


def on_rig(
    rig: Rig,
    behaviour: Callable[[System, Region], Awaitable[T]],
    real_time: bool = False,
    interrupted: threading.Event | None = None,
) -> T:
    """Simulated rigs run in virtual time unless told otherwise. Another thread may set `interrupted`."""

    async def heed(interrupted: threading.Event) -> None:
        async for _ in clock.Pace(20):
            if interrupted.is_set():
                raise KeyboardInterrupt

    async def main(compute: clock.Compute) -> T:
        async with (
            alongside(*([partial(heed, interrupted)] if interrupted else [])),
            open_rig(rig, compute) as (system, region),
        ):
            return await behaviour(system, region)

    return clock.run(main, rig.seed if isinstance(rig, VirtualRig) and not real_time else None)


@asynccontextmanager
async def listened_to(system: System, listeners: Sequence[Listener]) -> AsyncIterator[Events[Event]]:
    """Each listener gets every event, off the event loop; the block's end waits until it has."""

    async def relay(channel: trio.MemoryReceiveChannel[Event], listener: Listener) -> None:
        async for event in channel:
            await system.compute(partial(listener, event), 0.0)

    events: Events[Event] = Events()
    with ExitStack() as stack:
        async with trio.open_nursery() as nursery:
            for listener in listeners:
                nursery.start_soon(relay, stack.enter_context(events.subscribe()), listener)
            yield events
            events.close()
