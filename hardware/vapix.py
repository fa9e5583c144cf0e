"""AXIS cameras, by absolute moves over VAPIX."""

import math
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass

import trio

from activevision.arrays import Image
from activevision.errors import DeviceError, InputError
from activevision.geometry.frames import Mount, Pose
from activevision.geometry.region import Region
from activevision.hardware.address import Address
from activevision.hardware.http import HttpClient
from activevision.hardware.vapix_units import CONTROL_PATH, VIDEO_PATH, hfov_at, numbers_in, step_for
from activevision.hardware.video import MjpegVideo
from activevision.runtime.protocols import CameraSpec

_READY_TRIES = 8


@dataclass(frozen=True)
class CameraSettings:
    """What the rig file says about a camera."""

    name: str
    address: Address
    mount: Mount
    hfov_rad: tuple[float, float] | None = None
    distortion: float = 0.0
    video_delay_s: float | None = None


class _Control:
    """Commands go out one at a time on one thread and are never abandoned, so none can overtake a stop."""

    def __init__(self, address: Address) -> None:
        self.host, self.channel = address.host, {"camera": address.options.get("camera", "1")}
        self._client, self._thread = HttpClient(address), ThreadPoolExecutor(1)

    def close(self) -> None:
        self._thread.shutdown()
        self._client.close()

    async def ask(self, **arguments: str) -> str:
        def send() -> str:
            return self._thread.submit(self._client.text, CONTROL_PATH, self.channel | arguments).result()

        return await trio.to_thread.run_sync(send)

    async def command(self, **arguments: str) -> None:
        reply = await self.ask(**arguments)
        if reply.lstrip().lower().startswith("error"):  # failures, too, come with status 200
            reason = " ".join(reply.split())[:120]
            raise DeviceError(
                f"the camera at {self.host} refused a move ({reason!r});"
                f" check that PTZ is enabled and unlocked"
            )


class VapixCamera:
    def __init__(self, spec: CameraSpec, control: _Control, video: MjpegVideo) -> None:
        self.spec, self._control, self._video = spec, control, video

    async def start_move(self, goal: Pose) -> None:
        step = step_for(goal.hfov_rad, self.spec.widest_rad, self.spec.narrowest_rad)
        await self._control.command(
            pan=f"{math.degrees(goal.pan_rad):.4f}", tilt=f"{math.degrees(goal.tilt_rad):.4f}", zoom=str(step)
        )

    async def stop(self) -> None:
        # `move=stop` is documented for pan and tilt only, so the zoom gets a stop of its own.
        with trio.CancelScope(shield=True):
            await self._control.ask(move="stop")
            await self._control.ask(continuouspantiltmove="0,0", continuouszoommove="0")

    async def read_pose(self) -> Pose:
        for _ in range(_READY_TRIES):  # keys are missing while a camera wakes
            numbers = numbers_in(await self._control.ask(query="position"))
            if {"pan", "tilt", "zoom"} <= numbers.keys():
                hfov_rad = hfov_at(numbers["zoom"], self.spec.widest_rad, self.spec.narrowest_rad)
                return Pose(math.radians(numbers["pan"]), math.radians(numbers["tilt"]), hfov_rad)
            await trio.sleep(0.25)
        raise DeviceError(
            f"the camera at {self._control.host} does not report pan, tilt and zoom;"
            f" check that PTZ is enabled"
        )

    async def next_picture(self) -> Callable[[], Image]:
        return await self._video.next_picture()


@asynccontextmanager
async def open_vapix(settings: CameraSettings) -> AsyncIterator[VapixCamera]:
    with closing(_Control(settings.address)) as control:
        limits = numbers_in(await control.ask(query="limits"))
        widest_rad, narrowest_rad = settings.hfov_rad or _field_angles(limits, settings.name)
        pan_rad = (math.radians(limits.get("minpan", -170)), math.radians(limits.get("maxpan", 170)))
        tilt_rad = (math.radians(limits.get("mintilt", -90)), math.radians(limits.get("maxtilt", 0)))
        # Without `squarepixel`, the AXIS 214 sends pixels of 11:12.
        video = MjpegVideo(settings.address, VIDEO_PATH, control.channel | {"squarepixel": "1"})
        async with trio.open_nursery() as nursery:
            nursery.start_soon(video.run)
            height_px, width_px = (await trio.to_thread.run_sync(await video.next_picture())).shape[:2]
            reach = Region(pan_rad, tilt_rad)
            spec = CameraSpec(
                settings.name,
                width_px,
                height_px,
                widest_rad,
                narrowest_rad,
                reach,
                settings.mount,
                settings.distortion,
                settings.video_delay_s,
            )
            yield VapixCamera(spec, control, video)
            nursery.cancel_scope.cancel()


def _field_angles(limits: dict[str, float], name: str) -> tuple[float, float]:
    widest, narrowest = limits.get("maxfieldangle", 0), limits.get("minfieldangle", 0)  # tenths of a degree
    if not 0 < narrowest <= widest < 1700:
        raise InputError(
            f"camera {name!r} does not report its field of view;"
            f" add hfov_deg = [widest, narrowest] to a rig file"
        )
    return math.radians(widest / 10), math.radians(narrowest / 10)
