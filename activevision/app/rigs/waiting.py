"""Waits for a camera that is down, and then starts on it again."""

import logging
import math
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import TypeVar

import trio

from activevision.errors import DeviceError
from activevision.hardware.driver import Refused, opener_for
from activevision.hardware.http import LoginRefused
from activevision.hardware.tls import Untrusted
from activevision.hardware.unit import CameraSettings
from activevision.hardware.video.stream import open_video
from activevision.runtime.clock import first_error

T = TypeVar("T")
log = logging.getLogger(__name__)
HOPELESS = (LoginRefused, Untrusted, Refused)  # another try would not help, and may lock the account
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 8.0


async def _outcome(work: Callable[[], Awaitable[T]]) -> T | DeviceError:
    try:
        return await work()
    except* DeviceError as errors:
        failure = first_error(errors.subgroup(HOPELESS) or errors)
    assert isinstance(failure, DeviceError)
    if isinstance(failure, HOPELESS):
        raise failure
    return failure


async def _greet(settings: CameraSettings) -> None:
    """It moves nothing."""
    async with opener_for(settings.address.scheme)(settings.address) as driver:
        await driver.position()
        if sources := [settings.video] if settings.video else driver.facts.videos:
            async with open_video(sources) as video:
                await video.next_picture()


async def patiently(
    stack: AsyncExitStack,
    start: Callable[[AsyncExitStack], Awaitable[T]],
    settings: CameraSettings,
    patience_s: float,
) -> T:
    """Tries `start` until it works; what it opened then goes on `stack`. `patience_s` bounds the waiting.

    A failure that comes twice while the camera answers is no outage, and is raised.
    """

    async def attempt() -> T:
        async with AsyncExitStack() as own:
            result = await start(own)
            stack.push_async_exit(own.pop_all())
            return result

    failed_while_up = False
    while isinstance(outcome := await _outcome(attempt), DeviceError):
        pause_s, began_s, was_down = FIRST_PAUSE_S, trio.current_time(), False
        with trio.move_on_after(0 if settings.address.scheme == "file" else patience_s) as waiting:
            await trio.lowlevel.checkpoint()
            while isinstance(silence := await _outcome(partial(_greet, settings)), DeviceError):
                if not was_down:
                    bound = f" for up to {patience_s:.0f} s" if patience_s < math.inf else ""
                    log.warning("Waiting%s for camera %r: %s.", bound, settings.name, silence)
                was_down = True
                await trio.sleep(pause_s)
                pause_s = min(1.3 * pause_s, LONGEST_PAUSE_S)
        if waiting.cancelled_caught or (failed_while_up and not was_down):
            raise outcome
        failed_while_up = not was_down
        patience_s = max(patience_s - (trio.current_time() - began_s), 0)
    return outcome
