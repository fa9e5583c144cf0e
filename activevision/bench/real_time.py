"""The rates that a stereo head's tasks hold on the wall clock, while recognition takes all it can."""

import time
from functools import partial
from typing import Any

import cv2
import numpy as np
import trio

from activevision.behaviours.binocular.attention import attend
from activevision.behaviours.findings import Attended
from activevision.behaviours.sensing import open_system
from activevision.bench.settings import Figures
from activevision.geometry.binocular import LEFT, RIGHT
from activevision.recognition.detection import Target
from activevision.recognition.protocols import Recogniser
from activevision.runtime import clock
from activevision.runtime.channels import Latest
from activevision.runtime.protocols import CameraSet, PicturePair
from activevision.runtime.system import alongside
from activevision.sim.camera import next_frame_s
from activevision.sim.stereo_head import SimulatedBinocular, SimulatedNeck, StereoGimbal
from activevision.vision.pictures import jpeg

FRAME_HZ, WARM_UP_S, DURATION_S = 25, 2.0, 10.0


class _Filmed(SimulatedBinocular):
    """Sends JPEGs that were made beforehand, as rendering is no cost of a real head's."""

    def __init__(self, head: StereoGimbal) -> None:
        super().__init__(head)
        self._jpegs = {
            foveal: [np.frombuffer(jpeg(head.picture(1, side, foveal)()), np.uint8) for side in (LEFT, RIGHT)]
            for foveal in (False, True)
        }

    async def _next_pair(self, foveal: bool) -> PicturePair:
        await next_frame_s(FRAME_HZ)
        left, right = (partial(cv2.imdecode, data, cv2.IMREAD_COLOR) for data in self._jpegs[foveal])
        return left, right

    async def verge(self, angle_rad: float) -> None:
        await trio.lowlevel.checkpoint()


class _Steps(trio.abc.Instrument):
    def __init__(self) -> None:
        self.seconds: list[float] = []
        self._started_s = time.perf_counter()

    def before_task_step(self, task: trio.lowlevel.Task) -> None:
        self._started_s = time.perf_counter()

    def after_task_step(self, task: trio.lowlevel.Task) -> None:
        self.seconds.append(time.perf_counter() - self._started_s)


def rates(head: StereoGimbal, target: Target, recogniser: Recogniser) -> Figures:
    async def main(compute: clock.Compute) -> Figures:
        async with open_system(CameraSet([SimulatedNeck(head)], _Filmed(head)), compute) as system:
            eyes, steps = system.stereo, _Steps()
            assert eyes
            attended: Latest[Attended] = Latest()
            recognised: Latest[object] = Latest()

            async def recognise() -> None:
                while True:
                    bgr = await compute((await eyes.wide.next()).develop_left, 0)
                    recognised.publish(await compute(partial(recogniser.detect, bgr), 0))

            channels: dict[str, Latest[Any]] = {
                "attention_hz": attended,
                "vergence_hz": eyes.fixation,
                "recognition_hz": recognised,
            }
            async with alongside(partial(attend, eyes, target, compute, attended), recognise):
                await attended.current()
                await trio.sleep(WARM_UP_S)
                before = {name: channel.sequence for name, channel in channels.items()}
                trio.lowlevel.add_instrument(steps)
                await trio.sleep(DURATION_S)
                counts = {name: channel.sequence - before[name] for name, channel in channels.items()}
        blocked = {"loop_blocked_ms": float(np.percentile(steps.seconds, 99)) * 1000}
        return {**{name: count / DURATION_S for name, count in counts.items()}, **blocked}

    return clock.run(main)
