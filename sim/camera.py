"""A gimbal as the runtime's `Camera`, on trio's clock."""

import math
from collections.abc import Callable

import trio

from activevision.arrays import Image
from activevision.geometry.frames import Pose
from activevision.sim.gimbal import Gimbal

COMMAND_S = 0.01  # a round trip on a local network


async def next_frame_s(rate_hz: float) -> float:
    await trio.sleep_until(math.floor(trio.current_time() * rate_hz + 1.001) / rate_hz)
    return trio.current_time()


class SimulatedCamera:
    def __init__(self, gimbal: Gimbal) -> None:
        self.spec, self._gimbal = gimbal.spec, gimbal

    async def start_move(self, goal: Pose) -> None:
        await trio.sleep(COMMAND_S)
        self._gimbal.move(trio.current_time(), goal)

    async def stop(self) -> None:
        await trio.sleep(COMMAND_S)
        self._gimbal.stop(trio.current_time())

    async def read_pose(self) -> Pose:
        await trio.sleep(COMMAND_S)
        return self._gimbal.reading(trio.current_time())

    async def next_picture(self) -> Callable[[], Image]:
        return self._gimbal.picture(await next_frame_s(self._gimbal.hardware.frame_hz))
