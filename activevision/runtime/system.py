"""The state that a head's tasks share."""

import math
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

import numpy as np
import trio

from activevision.arrays import Array
from activevision.errors import ActiveVisionError, DeviceError
from activevision.geometry.frames import Mount, Pose
from activevision.geometry.region import Region, Zones
from activevision.runtime.channels import Latest
from activevision.runtime.clock import Compute, first_error
from activevision.runtime.gaze import Gaze
from activevision.runtime.messages import Frame, PoseReading
from activevision.runtime.no_look import NoLook
from activevision.runtime.protocols import Camera, Head
from activevision.runtime.stereo import FOVEAL, WIDE, StereoEyes

T = TypeVar("T")
R = TypeVar("R")

SILENCE_S, STOP_S = 6.0, 3.0
USUAL_DELAY_S = 0.25
YIELD_S = 10.0  # after the last sign of someone else at the controls
FIRST_PAUSE_S, LONGEST_PAUSE_S = 1.0, 16.0
START_S = 0.05  # from a command to motion that the readings show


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
        self.history: deque[PoseReading] = deque(maxlen=320)  # 16 s: more than the latest video
        self.delay_s = USUAL_DELAY_S if self.spec.video_delay_s is None else self.spec.video_delay_s
        self.commanded_at_s, self.steering = -math.inf, False
        self.pursuing = False
        self.roused = trio.Event()  # a parked camera is polled slowly, until this is set
        self.commands: list[Callable[[Pose], None]] = []  # listeners
        self.outages: dict[str, DeviceError] = {}  # by stream
        self.failure: DeviceError | None = None  # of the last look
        self._retry_at_s, self._pause_s = -math.inf, FIRST_PAUSE_S
        self.taken_at_s = -math.inf  # when someone else last moved it

    @property
    def taken(self) -> bool:
        return trio.current_time() < self.taken_at_s + YIELD_S

    @property
    def usable(self) -> bool:
        return not self.outages and not self.taken and trio.current_time() >= self._retry_at_s

    @property
    def trouble(self) -> str | None:
        if self.taken and not self.failure:
            return f"someone else is steering camera {self.spec.name!r}; try again when it is free"
        error = next(iter(self.outages.values()), self.failure)
        return str(error) if error else None

    def looked(self, failure: DeviceError | None) -> None:
        """A camera that keeps failing is tried ever more rarely, so that it does not hold the others up."""
        self.failure, self._retry_at_s = failure, trio.current_time() + self._pause_s * bool(failure)
        self._pause_s = min(2 * self._pause_s, LONGEST_PAUSE_S) if failure else FIRST_PAUSE_S

    def at_rest_since(self, time_s: float) -> bool:
        """Whether the camera has stood still, with no move asked for, since then."""
        last = self.history[-1]
        return max(last.still_since_s, self.commanded_at_s + START_S) < min(time_s, last.read_at_s)


class System:
    def __init__(self, head: Head, compute: Compute, no_look: Sequence[Region] = ()) -> None:
        self.eyes = [Eye(camera) for camera in head.cameras]
        self.no_look = NoLook(no_look, self.eyes[0].spec.mount)
        self.tallies: Counter[str] = Counter()  # of the cycles of tasks that have no channel
        self.stereo = StereoEyes(head.binocular, SILENCE_S) if head.binocular else None
        self.compute = compute
        self.rng = np.random.default_rng(0)
        self.gaze = Gaze(self.stop_motors)
        self.saccades = 0
        self.last_found_m: dict[str, Array] = {}  # by target
        self.zones: Zones = ()
        # Where each camera pointed, and when, before the first errand that has not yet gone home.
        self.homes: dict[Eye, tuple[Pose, float]] = {}
        self.errands = 0

    @property
    def mounts(self) -> dict[str, Mount]:
        """By the name that a picture carries."""
        eyes = dict.fromkeys((WIDE, FOVEAL), self.eyes[0].spec.mount) if self.stereo else {}
        return {eye.spec.name: eye.spec.mount for eye in self.eyes} | eyes

    async def stop_motors(self) -> None:
        """Works while cancelled, and a dead camera does not keep the others from stopping."""

        async def stop(eye: Eye) -> None:
            with suppress(DeviceError):
                await eye.camera.stop()

        with trio.move_on_after(STOP_S, shield=True):
            await together(stop, [eye for eye in self.eyes if not eye.taken or eye.steering])


@asynccontextmanager
async def open_tasks() -> AsyncIterator[trio.Nursery]:
    """A nursery from which our own errors come bare, so that a plain `except` or `suppress` catches them."""
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
    except BaseExceptionGroup as group:
        if group.split(ActiveVisionError)[1] is None:
            raise first_error(group) from None
        raise


async def together(work: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
    """Await `work` for all items at once; results keep their order."""
    results: dict[int, R] = {}

    async def one(index: int, item: T) -> None:
        results[index] = await work(item)

    async with open_tasks() as nursery:
        for index, item in enumerate(items):
            nursery.start_soon(one, index, item)
    return [results[index] for index in sorted(results)]


@asynccontextmanager
async def alongside(*tasks: Callable[[], Awaitable[object]]) -> AsyncIterator[None]:
    """Run tasks for the length of a block."""
    async with open_tasks() as nursery:
        for task in tasks:
            nursery.start_soon(task)
        yield
        nursery.cancel_scope.cancel()
