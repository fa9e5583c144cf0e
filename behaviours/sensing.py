"""Reads each camera's motors and video, and stamps every frame with the pose of its exposure."""

import math
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import astuple

import numpy as np
import trio

from activevision.geometry.frames import Pose, wrapped
from activevision.runtime.clock import Compute
from activevision.runtime.messages import Frame, PoseReading
from activevision.runtime.protocols import Head
from activevision.runtime.system import Eye, System

POSE_HZ = 20
STILL_RAD, STILL_ZOOM = math.radians(0.03), 0.003


@asynccontextmanager
async def open_system(head: Head, compute: Compute) -> AsyncIterator[System]:
    """Keep sensing for the length of a block. If it or any task fails, or is cancelled, the motors stop."""
    system = System(head, compute)
    try:
        async with trio.open_nursery() as nursery:
            for eye in system.eyes:
                nursery.start_soon(_read_poses, eye)
                nursery.start_soon(_read_video, eye)
            if system.stereo:
                from activevision.behaviours.binocular.sensing import run_stereo  # filterpy is slow to import

                nursery.start_soon(run_stereo, system.stereo, system.eyes[0], compute)
            yield system
            nursery.cancel_scope.cancel()
    except BaseException:
        await system.stop_motors()
        raise


def close_to(a: Pose, b: Pose, angle_rad: float, zoom: float) -> bool:
    turn_rad = max(abs(wrapped(a.pan_rad - b.pan_rad)), abs(a.tilt_rad - b.tilt_rad))
    return turn_rad <= angle_rad and abs(math.log(a.hfov_rad / b.hfov_rad)) <= zoom


async def _read_poses(eye: Eye) -> None:
    resting: PoseReading | None = None
    while True:
        pose, now_s = await eye.camera.read_pose(), trio.current_time()
        # Compared with where the rest began, so that a slow creep is not taken for stillness.
        if resting is None or not close_to(pose, resting.pose, STILL_RAD, STILL_ZOOM):
            resting = PoseReading(pose, now_s, now_s)
        eye.history.append(PoseReading(pose, now_s, resting.read_at_s))
        eye.poses.publish(eye.history[-1])
        await trio.sleep(1 / POSE_HZ)


async def _read_video(eye: Eye) -> None:
    await eye.poses.current()
    while True:
        develop = await eye.camera.next_picture()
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
