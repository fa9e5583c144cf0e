"""Depth from the wide pair, and the calibrations that are kept up while the head runs (section 3)."""

import math
from functools import partial

import cv2
import trio

from activevision.runtime.clock import Compute, Pace
from activevision.runtime.stereo import Depth, StereoEyes, StereoFrame
from activevision.vision.depth import depth_map
from activevision.vision.epipolar import Alignment
from activevision.vision.pictures import shrunk

DEPTH_HZ, EPIPOLAR_HZ, TRANSFER_HZ = 10, 2, 1
DEPTH_COST_S, EPIPOLAR_COST_S, TRANSFER_COST_S = 0.015, 0.02, 0.005
EPIPOLAR_PX = 640
STILL_RAD = math.radians(0.02)  # of the vergence: beyond it, a frame's angle is not known well enough


async def _steady_pair(eyes: StereoEyes) -> StereoFrame:
    while (frame := await eyes.wide.next()).vergence_doubt_rad > STILL_RAD:
        pass
    return frame


async def keep_aligned(eyes: StereoEyes, compute: Compute) -> None:
    def update(frame: StereoFrame) -> Alignment:
        left, right = (cv2.cvtColor(shrunk(bgr, EPIPOLAR_PX), cv2.COLOR_BGR2GRAY) for bgr in frame.pictures)
        return eyes.alignment.updated(left, right, eyes.spec.wide.resized(left.shape[1]), frame.vergence_rad)

    while True:
        frame, eyes.realign = await _steady_pair(eyes), trio.Event()
        eyes.alignment = await compute(partial(update, frame), EPIPOLAR_COST_S)
        eyes.aligned.publish(frame.exposed_at_s)
        with trio.move_on_after(1 / EPIPOLAR_HZ):
            await eyes.realign.wait()


async def find_depth(eyes: StereoEyes, compute: Compute) -> None:
    def match(frame: StereoFrame) -> Depth:
        return Depth(
            frame, depth_map(frame.pictures, eyes.spec, frame.neck, eyes.alignment, frame.vergence_rad)
        )

    await eyes.aligned.current()
    async for _ in Pace(DEPTH_HZ):
        eyes.depth.publish(await compute(partial(match, await _steady_pair(eyes)), DEPTH_COST_S))


async def learn_transfer(eyes: StereoEyes, compute: Compute) -> None:
    """From moments at which both pairs fixate the same thing."""
    async for _ in Pace(TRANSFER_HZ):
        while True:
            with trio.move_on_after(1):  # a long saccade is no fault of ours
                fixation, depth = await eyes.fixation.next(), await eyes.depth.current()
                foveal, wide = fixation.frame, depth.frame
                close = abs(foveal.exposed_at_s - wide.exposed_at_s) < 1.5 / DEPTH_HZ
                if fixation.settled and close and abs(foveal.vergence_rad - wide.vergence_rad) < STILL_RAD:
                    break
        view = eyes.wide_view(wide.neck, wide.vergence_rad)
        eyes.transfer = await compute(
            partial(eyes.transfer.updated, wide.pictures[0], view, foveal.pictures[0], eyes.spec, depth.map),
            TRANSFER_COST_S,
        )
