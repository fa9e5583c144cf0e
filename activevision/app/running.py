"""Opens a rig and runs a behaviour on it."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar

from activevision.app.rigs import Rig, VirtualRig
from activevision.behaviours.sensing import open_system
from activevision.geometry.region import Region
from activevision.runtime import clock
from activevision.runtime.system import System, alongside

T = TypeVar("T")


@asynccontextmanager
async def open_rig(
    rig: Rig, compute: clock.Compute = clock.compute_in_thread
) -> AsyncIterator[tuple[System, Region]]:
    """The running system and its search region. A scenario's events are played meanwhile."""
    plays = [partial(rig.simulation.play, 1)] if isinstance(rig, VirtualRig) and rig.simulation else []
    async with rig.open() as (head, region), open_system(head, compute) as system, alongside(*plays):
        yield system, region


def on_rig(rig: Rig, behaviour: Callable[[System, Region], Awaitable[T]], real_time: bool = False) -> T:
    """Simulated rigs run in virtual time unless told otherwise."""

    async def main(compute: clock.Compute) -> T:
        async with open_rig(rig, compute) as (system, region):
            return await behaviour(system, region)

    return clock.run(main, rig.seed if isinstance(rig, VirtualRig) and not real_time else None)
