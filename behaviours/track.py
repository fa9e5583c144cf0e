"""Finds a target, follows it, and searches again whenever it is lost."""

from contextlib import suppress
from dataclasses import replace

import trio

from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.findings import Event
from activevision.behaviours.notices import Notice, Notify, of_result
from activevision.behaviours.pursuit import Pursuit
from activevision.errors import DeviceError
from activevision.runtime.channels import Events
from activevision.runtime.gaze import PRIORITY
from activevision.runtime.system import System

RETRY_S = 5.0


async def track(system: System, request: Request, events: Events[Event], notify: Notify) -> None:
    (recogniser,), told = request.recognisers, None
    while True:
        (result,) = await find_objects(system, replace(request, go_back=False), events)
        if not result.objects:
            if result.status != told:
                await notify(of_result(result))
            told = result.status
            await trio.sleep(RETRY_S)
            continue
        told, hypothesis = None, result.objects[0].hypothesis
        await notify(Notice("found", result.target, hypothesis))
        # A stereo head's sightings come from its foveas, and it follows with its neck.
        eye = next((eye for eye in system.eyes if hypothesis.seen_by(eye.spec.name)), system.eyes[0])
        with suppress(DeviceError):
            async with system.gaze.lease(PRIORITY):
                await Pursuit(
                    system,
                    eye,
                    recogniser,
                    hypothesis.seen_by(eye.spec.name) or hypothesis.sightings[0],
                    notify,
                ).run()
        await notify(Notice("lost", result.target))
