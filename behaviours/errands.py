"""Puts the cameras back where they were before the first of any overlapping searches and looks."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import trio

from activevision.behaviours.saccade import move
from activevision.errors import DeviceError
from activevision.runtime.system import Eye, System, together


@asynccontextmanager
async def errand(system: System, priority: int, go_back: bool = True) -> AsyncIterator[None]:
    """The last errand to end goes home. One that is cancelled only stops, and leaves that to the next."""

    async def note_home(eye: Eye) -> None:
        if eye not in system.homes or eye.taken_at_s > system.homes[eye][1]:
            with suppress(DeviceError):
                system.homes[eye] = (await eye.poses.current()).pose, trio.current_time()

    async def go_home(eye: Eye) -> None:
        pose, noted_at_s = system.homes[eye]
        if eye.spec.steerable and eye.usable and eye.taken_at_s <= noted_at_s:  # else it is theirs to leave
            with suppress(DeviceError):
                await move(eye, pose)

    await together(note_home, system.eyes)
    system.errands += 1
    try:
        yield
    finally:
        system.errands -= 1
    while go_back and system.homes and not system.errands:
        async with system.gaze.lease(priority):
            if not system.errands:
                await together(go_home, list(system.homes))
            if not system.errands:  # one that began meanwhile has taken these homes for its own
                system.homes.clear()
