"""Reads a stereo head's two pairs and its vergence motor, and starts the tasks that never stop."""

import bisect
import math
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

import trio

from activevision.behaviours.binocular.stereopsis import find_depth, keep_aligned, learn_transfer
from activevision.behaviours.binocular.vergence import verge
from activevision.errors import DeviceError
from activevision.geometry.lens import Lens
from activevision.runtime.channels import Latest
from activevision.runtime.clock import Compute
from activevision.runtime.no_look import NoLook
from activevision.runtime.protocols import PicturePair
from activevision.runtime.stereo import StereoEyes, StereoFrame
from activevision.runtime.system import Eye, open_tasks

EYES_RAD = math.radians(6)  # how far an eye may look from where the neck does
STREAM, RETRY_S = "stereo", 0.5
VERGENCE_HZ = 100  # a vergence move lasts a few hundredths of a second
Readings = deque[tuple[float, float]]


async def run_stereo(eyes: StereoEyes, neck: Eye, no_look: NoLook, compute: Compute) -> None:
    """After an outage of any part, every task starts again. What has been calibrated is kept."""
    while True:
        try:
            await _run_until_outage(eyes, neck, no_look, compute)
        except DeviceError as error:
            neck.outages[STREAM] = error
            await trio.sleep(RETRY_S)


async def _run_until_outage(eyes: StereoEyes, neck: Eye, no_look: NoLook, compute: Compute) -> None:
    readings: Readings = deque(
        [(trio.current_time(), await eyes.device.read_vergence())], maxlen=4 * VERGENCE_HZ
    )
    await neck.poses.current()
    neck.outages.pop(STREAM, None)
    async with open_tasks() as nursery:
        if eyes.spec.verges:
            nursery.start_soon(_read_vergence, eyes, readings)
        for source, channel, lens in (
            (eyes.device.next_wide, eyes.wide, eyes.spec.wide),
            (eyes.device.next_foveal, eyes.foveal, eyes.spec.foveal),
        ):
            nursery.start_soon(
                _read_pairs,
                partial(_guarded, source, lens, neck, no_look.widened(EYES_RAD)),
                channel,
                neck,
                readings,
            )
        for task in (keep_aligned, find_depth, learn_transfer, verge):
            nursery.start_soon(task, eyes, compute)


async def _read_vergence(eyes: StereoEyes, readings: Readings) -> None:
    while True:
        await trio.sleep(1 / VERGENCE_HZ)
        vergence_rad = await eyes.device.read_vergence()
        readings.append((trio.current_time(), vergence_rad))


async def _guarded(
    next_pair: Callable[[], Awaitable[PicturePair]], lens: Lens, neck: Eye, no_look: NoLook
) -> PicturePair:
    pair = await next_pair()
    if not no_look.zones:
        return pair
    poses = [replace(reading, pose=replace(reading.pose, hfov_rad=lens.hfov_rad)) for reading in neck.history]
    left, right = (no_look.guarded(develop, neck.spec, poses, trio.current_time()) for develop in pair)
    return left, right


async def _read_pairs(
    next_pair: Callable[[], Awaitable[PicturePair]],
    channel: Latest[StereoFrame],
    neck: Eye,
    readings: Readings,
) -> None:
    while True:
        pair = await next_pair()
        exposed_at_s = trio.current_time() - neck.delay_s
        if neck.pursuing or neck.at_rest_since(exposed_at_s):
            index = bisect.bisect(readings, (exposed_at_s,))
            before_rad, after_rad = (
                readings[i][1] for i in (max(index - 1, 0), min(index, len(readings) - 1))
            )
            view = neck.spec.view(neck.history[-1].pose)
            channel.publish(
                StereoFrame(
                    exposed_at_s, view, (before_rad + after_rad) / 2, abs(after_rad - before_rad), *pair
                )
            )
