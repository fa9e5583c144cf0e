"""Further cameras that an earlier run has checked, and so may join an endless one late."""

import hashlib
import json
import logging
import math
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import trio

from activevision.app.rigs.waiting import patiently
from activevision.errors import ActiveVisionError, DeviceError
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Mount, Pose
from activevision.geometry.region import Region
from activevision.hardware.unit import CameraSettings
from activevision.hardware.video.stream import Develop
from activevision.runtime.clock import first_error
from activevision.runtime.protocols import Camera
from activevision.storage import replacing

log = logging.getLogger(__name__)


class Checked:
    """Only a hint, so a damaged file is dropped. So is one whose `basis` has changed since."""

    def __init__(self, path: Path, basis: object) -> None:
        self._path, self._basis = path, hashlib.sha256(repr(basis).encode()).hexdigest()
        self.specs: dict[str, CameraSpec] = {}
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            stored = json.loads(path.read_bytes())
            for each in stored["cameras"] if stored["basis"] == self._basis else ():
                reach = Region(**{key: tuple(span) for key, span in each["reach"].items()})
                mount = Mount(**{key: np.array(value, float) for key, value in each["mount"].items()})
                self.specs[each["name"]] = CameraSpec(**each | {"reach": reach, "mount": mount})

    def update(self, passed: Iterable[CameraSpec], failed: Iterable[str]) -> None:
        for name in failed:
            self.specs.pop(name, None)
        # The delay may be another by the next run.
        self.specs |= {spec.name: replace(spec, video_delay_s=None, delay_doubt_s=0) for spec in passed}
        stored = {"format_version": 1, "basis": self._basis, "cameras": [*map(asdict, self.specs.values())]}
        with suppress(OSError), replacing(self._path) as file:
            file.write(json.dumps(stored, default=np.ndarray.tolist).encode())


class Latecomer:
    """Until it has joined, it is a camera that does not answer, which every behaviour copes with."""

    def __init__(self, spec: CameraSpec, settings: CameraSettings) -> None:
        self.spec, self._settings = spec, settings
        self._camera: Camera | None = None

    async def join(self, connect: Callable[[AsyncExitStack], Awaitable[Camera]]) -> None:
        """Runs until cancelled."""
        try:
            async with AsyncExitStack() as stack:
                camera = await patiently(stack, connect, self._settings, math.inf)
                sizes = {(s.width_px, s.height_px, s.widest_rad) for s in (camera.spec, self.spec)}
                if len(sizes) > 1:
                    raise DeviceError("its picture is not as it was; start the run again")
                self._camera = camera
                log.info("Camera %r has joined.", self.spec.name)
                await trio.sleep_forever()
        except* ActiveVisionError as errors:
            log.warning("Going on without camera %r: %s.", self.spec.name, first_error(errors))

    async def _joined(self) -> Camera:
        await trio.lowlevel.checkpoint()
        if self._camera is None:
            raise DeviceError(f"no answer from camera {self.spec.name!r}; check its power and network")
        return self._camera

    async def start_move(self, goal: Pose) -> None:
        await (await self._joined()).start_move(goal)

    async def glide(self, pan_rad_s: float, tilt_rad_s: float) -> None:
        await (await self._joined()).glide(pan_rad_s, tilt_rad_s)

    async def stop(self) -> None:
        if self._camera:
            await self._camera.stop()

    async def read_pose(self) -> Pose:
        return await (await self._joined()).read_pose()

    async def next_picture(self) -> Develop:
        return await (await self._joined()).next_picture()
