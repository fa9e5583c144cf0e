"""The state that a head's tasks share."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

import trio

from activevision.errors import DeviceError
from activevision.runtime.channels import Latest
from activevision.runtime.clock import Compute
from activevision.runtime.gaze import Gaze
from activevision.runtime.messages import Frame, PoseReading
from activevision.runtime.protocols import Camera, Head

T = TypeVar("T")
R = TypeVar("R")

SILENCE_S, STOP_S = 6.0, 3.0


class Eye:
    """A camera, with the streams that sensing fills."""

    def __init__(self, camera: Camera) -> None:
        self.camera, self.spec = camera, camera.spec

        def silent(stream: str) -> str:
            return (
                f"camera {self.spec.name!r} sent no {stream} for {SILENCE_S:.0f} s;"
                " check its power and network"
            )

        self.poses: Latest[PoseReading] = Latest(SILENCE_S, silent("position"))
        self.frames: Latest[Frame] = Latest(SILENCE_S, silent("video"))


class System:
    def __init__(self, head: Head, compute: Compute) -> None:
        self.eyes = [Eye(camera) for camera in head.cameras]
        self.compute = compute
        self.gaze = Gaze(self.stop_motors)
        self.saccades = 0

    async def stop_motors(self) -> None:
        """Works while cancelled, and a dead camera does not keep the others from stopping."""

        async def stop(eye: Eye) -> None:
            with suppress(DeviceError):
                await eye.camera.stop()

        with trio.move_on_after(STOP_S, shield=True):
            await together(stop, self.eyes)


async def together(work: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
    """Await `work` for all items at once; results keep their order."""
    results: dict[int, R] = {}

    async def one(index: int, item: T) -> None:
        results[index] = await work(item)

    async with trio.open_nursery() as nursery:
        for index, item in enumerate(items):
            nursery.start_soon(one, index, item)
    return [results[index] for index in sorted(results)]
