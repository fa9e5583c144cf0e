"""A gimbal as the runtime's `Camera`, on trio's clock."""

import math
from collections.abc import Callable

import trio

from activevision.arrays import Image
from activevision.errors import DeviceError
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Pose
from activevision.runtime.protocols import GLIDE_S
from activevision.sim.gimbal import Gimbal

COMMAND_S = 0.01  # a round trip on a local network


async def next_frame_s(rate_hz: float) -> float:
    await trio.sleep_until(math.floor(trio.current_time() * rate_hz + 1.001) / rate_hz)
    return trio.current_time()


class SimulatedCamera:
    def __init__(self, gimbal: Gimbal, spec: CameraSpec | None = None) -> None:
        """`spec` is what the camera is believed to be, if that is not the truth."""
        self.spec, self._gimbal = spec or gimbal.spec, gimbal

    def _connected(self, time_s: float) -> float:
        if time_s < self._gimbal.back_at_s:
            raise DeviceError(f"no answer from camera {self.spec.name!r}; check its power and network")
        return time_s

    async def _answered_s(self) -> float:
        await trio.sleep(COMMAND_S)
        return self._connected(trio.current_time())

    async def start_move(self, goal: Pose) -> None:
        self._gimbal.move(await self._answered_s(), goal)

    async def glide(self, pan_rad_s: float, tilt_rad_s: float) -> None:
        time_s = await self._answered_s()
        for index, speed in enumerate((pan_rad_s, tilt_rad_s)):
            self._gimbal.run(time_s, index, speed, GLIDE_S)

    async def stop(self) -> None:
        self._gimbal.stop(await self._answered_s())

    async def read_pose(self) -> Pose:
        return self._gimbal.reading(await self._answered_s())

    async def next_picture(self) -> Callable[[], Image]:
        return self._gimbal.picture(self._connected(await next_frame_s(self._gimbal.hardware.frame_hz)))
