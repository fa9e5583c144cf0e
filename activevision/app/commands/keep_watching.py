"""`activevision run track`, `watch` and `patrol`."""

import math
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import trio

from activevision.app.commands.options import RunOptions
from activevision.app.commands.session import Context, Session
from activevision.behaviours import patrol as patrolling
from activevision.behaviours import track as tracking
from activevision.behaviours import watch as watching
from activevision.behaviours.gaze_goals import Angles, look_at
from activevision.behaviours.notices import find_and_tell
from activevision.errors import DeviceError, InputError
from activevision.runtime.system import alongside

UNITS_S = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds_in(duration: str) -> float:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhd]?)", duration.strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"cannot read {duration!r} as a length of time; write it like 90s, 10m or 2h")
    return float(match[1]) * UNITS_S[match[2]]


def _keep(
    session: Session, behaviour: Callable[[Context], Awaitable[None]], alert: bool, find_all: bool = False
) -> int:
    async def timed(context: Context) -> None:
        reflexes = [partial(watching.watch, context.system, context.request.region, context.notify)] * alert
        with trio.move_on_after(session.options.timeout_s or math.inf):
            async with alongside(*reflexes):
                await behaviour(context)

    session.run(timed, find_all=find_all, endless=True)
    return 0


def track(options: RunOptions, target: str) -> int:
    (session := Session(options, [target], "restless")).introduce("Tracking")
    return _keep(session, lambda c: tracking.track(c.system, c.request, c.events, c.notify), False)


def watch(options: RunOptions, targets: Sequence[str]) -> int:
    async def behaviour(context: Context) -> None:
        system, region = context.system, context.request.region
        with suppress(DeviceError):
            pose = (await system.eyes[0].poses.current()).pose
            if not region.contains(pose.pan_rad, pose.tilt_rad):
                await look_at(
                    system, Angles(*np.degrees([np.mean(region.pan_rad), np.mean(region.tilt_rad)])), 179
                )
        if targets:
            await find_and_tell(system, context.request, context.events, context.notify)
        await trio.sleep_forever()

    (session := Session(options, targets, "restless")).introduce(
        "Watching, and looking for" if targets else "Watching"
    )
    return _keep(session, behaviour, True)


def patrol(options: RunOptions, targets: Sequence[str], every: str, alert: bool) -> int:
    every_s = seconds_in(every)
    (session := Session(options, targets)).introduce("Patrolling for")
    return _keep(
        session, lambda c: patrolling.patrol(c.system, c.request, every_s, c.events, c.notify), alert, True
    )
