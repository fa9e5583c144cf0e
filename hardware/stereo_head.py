"""A real stereo head's eyes: two or four cameras, and perhaps a vergence motor."""

import math
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

import cv2
import trio

from activevision.arrays import Image
from activevision.geometry.binocular import StereoSpec
from activevision.geometry.lens import Lens, magnified
from activevision.hardware.address import Address
from activevision.hardware.driver import Axes, Driver, opener_for
from activevision.hardware.video.shape import Shaped
from activevision.hardware.video.stream import Develop, Video, open_video
from activevision.runtime.protocols import PicturePair
from activevision.runtime.system import together

DIGITAL_ZOOM, FOVEAL_PX = 3, 640


@dataclass(frozen=True)
class StereoSettings:
    baseline_m: float
    right: Address
    foveal: Sequence[Address] = ()
    foveal_hfov_deg: float = 0.0
    foveal_drop_m: float = 0.0
    vergence: Address | None = None  # a unit whose pan is the angle between the eyes


def _middle(develop: Develop, lens: Lens) -> Image:
    bgr = develop()
    size = [round(side / DIGITAL_ZOOM) for side in bgr.shape[1::-1]]
    crop = cv2.getRectSubPix(bgr, size, [(side - 1) / 2 for side in bgr.shape[1::-1]])
    return cv2.resize(crop, (lens.width_px, lens.height_px), interpolation=cv2.INTER_CUBIC)


class StereoCameras:
    """Without a foveal pair, the middle of the wide one serves."""

    def __init__(
        self, spec: StereoSpec, wide: Sequence[Video], foveal: Sequence[Video], motor: Driver | None
    ) -> None:
        self.spec, self._wide, self._foveal, self._motor = spec, wide, foveal, motor

    async def next_wide(self) -> PicturePair:
        left, right = await together(lambda video: video.next_picture(), self._wide)
        return left, right

    async def next_foveal(self) -> PicturePair:
        left, right = await together(lambda video: video.next_picture(), self._foveal or self._wide)
        lens = self.spec.foveal
        return (
            (left, right) if self._foveal else (partial(_middle, left, lens), partial(_middle, right, lens))
        )

    async def verge(self, angle_rad: float) -> None:
        if self._motor:
            await self._motor.go_to(Axes(math.degrees(angle_rad), 0, 0))

    async def read_vergence(self) -> float:
        await trio.lowlevel.checkpoint()
        position = await self._motor.position() if self._motor else None
        return math.radians(position.pan) if position else 0.0


@asynccontextmanager
async def open_stereo(settings: StereoSettings, left: Video, wide: Lens) -> AsyncIterator[StereoCameras]:
    """`left` is the neck's video, which is open already."""

    async def opened(address: Address) -> Shaped:
        video = await stack.enter_async_context(open_video([address]))
        height_px, width_px = (await trio.to_thread.run_sync(await video.next_picture())).shape[:2]
        return Shaped(video, (width_px, height_px), address.place)

    async with AsyncExitStack() as stack:
        right, *foveal = [await opened(address) for address in (settings.right, *settings.foveal)]
        right.size_px = (wide.width_px, wide.height_px)
        small = wide.resized(FOVEAL_PX)
        middle = Lens(
            small.width_px, small.height_px, magnified(wide.hfov_rad, DIGITAL_ZOOM), wide.distortion
        )
        narrow = Lens(*foveal[0].size_px, math.radians(settings.foveal_hfov_deg)) if foveal else middle
        unit = settings.vergence
        motor = await stack.enter_async_context(opener_for(unit.scheme)(unit)) if unit else None
        spec = StereoSpec(settings.baseline_m, wide, narrow, settings.foveal_drop_m, bool(motor))
        yield StereoCameras(spec, [left, right], foveal, motor)
