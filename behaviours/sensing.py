"""Reads each camera's motors and video, and stamps every frame with the pose of its exposure."""

import math
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import astuple
from typing import TypeVar

import numpy as np
import trio

from activevision.errors import DeviceError
from activevision.geometry.frames import Pose, wrapped
from activevision.geometry.region import Region
from activevision.runtime.clock import Compute
from activevision.runtime.messages import Frame, PoseReading
from activevision.runtime.no_look import NoLook
from activevision.runtime.protocols import Head
from activevision.runtime.system import Eye, System

T = TypeVar("T")

POSE_HZ, RETRY_S, PARKED_S = 20, 0.5, 0.1
IDLE_POSE_HZ, IDLE_AFTER_S = 2, 5.0
DISTURBED = (math.radians(1), 0.1)  # angle and zoom
STILL_RAD, STILL_ZOOM = math.radians(0.03), 0.003


@asynccontextmanager
async def open_system(head: Head, compute: Compute, no_look: Sequence[Region] = ()) -> AsyncIterator[System]:
    """Keep sensing for the length of a block. If it or any task fails, or is cancelled, the motors stop."""
    system = System(head, compute, no_look)
    try:
        async with trio.open_nursery() as nursery:
            for eye in system.eyes:
                nursery.start_soon(_read_poses, eye, not no_look and not system.stereo)
                nursery.start_soon(_read_video, eye, system.no_look)
            if system.stereo:
                from activevision.behaviours.binocular.sensing import run_stereo  # filterpy is slow to import

                nursery.start_soon(run_stereo, system.stereo, system.eyes[0], system.no_look, compute)
            yield system
            nursery.cancel_scope.cancel()
    except BaseException:
        await system.stop_motors()
        raise


def close_to(a: Pose, b: Pose, angle_rad: float, zoom: float) -> bool:
    turn_rad = max(abs(wrapped(a.pan_rad - b.pan_rad)), abs(a.tilt_rad - b.tilt_rad))
    return turn_rad <= angle_rad and abs(math.log(a.hfov_rad / b.hfov_rad)) <= zoom


async def _retrying(eye: Eye, stream: str, read: Callable[[], Awaitable[T]]) -> T:
    """Drivers reconnect by themselves when asked again."""
    while True:
        try:
            value = await read()
        except DeviceError as error:
            eye.outages[stream] = error
            await trio.sleep(RETRY_S)
        else:
            eye.outages.pop(stream, None)
            return value


async def _read_poses(eye: Eye, idles: bool) -> None:
    resting: PoseReading | None = None
    parked: Pose | None = None  # where our last move left it
    while True:
        pose, now_s = await _retrying(eye, "position", eye.camera.read_pose), trio.current_time()
        # Compared with where the rest began, so that a slow creep is not taken for stillness.
        if resting is None or not close_to(pose, resting.pose, STILL_RAD, STILL_ZOOM):
            resting = PoseReading(pose, now_s, now_s)
        if eye.steering:
            parked = None
        elif parked is None and eye.taken and not close_to(pose, eye.history[-1].pose, STILL_RAD, STILL_ZOOM):
            eye.taken_at_s = now_s  # their move goes on
        elif parked is None:
            parked = pose if now_s - resting.read_at_s >= PARKED_S else None
        elif not close_to(pose, parked, *DISTURBED):
            parked, eye.taken_at_s = pose, now_s
        eye.history.append(PoseReading(pose, now_s, resting.read_at_s))
        eye.poses.publish(eye.history[-1])
        await trio.sleep(1 / POSE_HZ)
        if parked and not eye.steering and idles and now_s - resting.read_at_s > IDLE_AFTER_S:
            with trio.move_on_after(1 / IDLE_POSE_HZ):
                await eye.roused.wait()
        eye.roused = trio.Event()


async def _read_video(eye: Eye, no_look: NoLook) -> None:
    await _retrying(eye, "video", eye.poses.current)
    while True:
        develop = await _retrying(eye, "video", eye.camera.next_picture)
        develop = no_look.guarded(develop, eye.spec, eye.history, trio.current_time())
        exposed_at_s = trio.current_time() - eye.delay_s
        eye.frames.publish(Frame(eye.spec, exposed_at_s, _pose_at(eye.history, exposed_at_s), develop))


def _pose_at(history: deque[PoseReading], time_s: float) -> Pose:
    later = history[-1]
    for earlier in reversed(history):
        if earlier.read_at_s <= time_s:
            share = (
                (time_s - earlier.read_at_s) / (later.read_at_s - earlier.read_at_s)
                if later is not earlier
                else 0
            )
            step = np.subtract(astuple(later.pose), astuple(earlier.pose))
            step[0] = wrapped(step[0])
            return Pose(*(astuple(earlier.pose) + share * step).tolist())
        later = earlier
    return later.pose
