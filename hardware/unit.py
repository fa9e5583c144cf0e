"""One connected camera, before anything is known of its geometry."""

import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import trio

from activevision.arrays import Image
from activevision.errors import DeviceError, InputError
from activevision.geometry.frames import Mount
from activevision.geometry.lens import Lens, magnification
from activevision.hardware.address import Address
from activevision.hardware.calibration.model import Calibration
from activevision.hardware.compass import MOST_MAGNIFICATION, Compass
from activevision.hardware.driver import Axes, Driver, opener_for
from activevision.hardware.steering import EVIDENT, Encoders, Steering, offset
from activevision.hardware.video.stream import Video, open_video
from activevision.runtime.clock import Compute
from activevision.runtime.stillness import until_still

USUAL_MAGNIFICATION = 4.0  # assumed of a camera that tells neither its lens nor its position
FINE = Axes(0.2, 0.2, 0.004)


@dataclass(frozen=True)
class CameraSettings:
    """What the rig file says about a camera."""

    name: str
    address: Address
    mount: Mount = field(default_factory=Mount)
    hfov_deg: tuple[float, float] | None = None
    distortion: float = 0.0
    video_delay_s: float | None = None
    video: Address | None = None
    upside_down: bool = False


@dataclass(frozen=True, eq=False)
class Unit:
    settings: CameraSettings
    steering: Steering
    video: Video
    compute: Compute
    size_px: tuple[int, int]

    @classmethod
    async def of(cls, settings: CameraSettings, driver: Driver, video: Video, compute: Compute) -> "Unit":
        height_px, width_px = (await compute(await video.next_picture(), 0.005)).shape[:2]
        if await driver.position() is None:
            steering = await Compass(video, compute).start(driver)
        else:
            steering = Steering(driver, Encoders(driver), driver.facts.moves)
        return cls(settings, steering, video, compute, (width_px, height_px))

    @property
    def compass(self) -> Compass | None:
        return self.steering.feedback if isinstance(self.steering.feedback, Compass) else None

    def lens(self, calibration: Calibration) -> Lens:
        return Lens(*self.size_px, calibration.hfov_rad[0], calibration.distortion)

    def limited(self, goal: Axes) -> Axes:
        """Some cameras refuse a goal beyond their limits, rather than going as far as they can."""
        facts, free = self.steering.driver.facts, (-math.inf, math.inf)
        spans = (free, free) if self.compass else (facts.pan_deg or free, facts.tilt_deg or free)
        return Axes(*np.clip(goal, *np.array([*spans, (0, 1)]).T).tolist())

    def nominal(self) -> Calibration | None:
        """From what the rig file and the camera say; None if that is not enough."""
        settings, facts = self.settings, self.steering.driver.facts
        hfov_deg = settings.hfov_deg or facts.hfov_deg
        most = magnification(*np.radians(hfov_deg)) if hfov_deg else USUAL_MAGNIFICATION
        if compass := self.compass:
            logs = np.linspace(0, math.log(most), 3 if most > 1 else 1)
            return Calibration(
                widest_deg=math.degrees(compass.lens.hfov_rad),
                zooms=(logs / math.log(MOST_MAGNIFICATION)).tolist(),
                magnifications=np.exp(logs).tolist(),
                distortion=compass.lens.distortion,
                video_delay_s=0.0,  # its position changes only once the picture has
                speed_deg_s=4.0,
            )
        if not hfov_deg or (facts.moves and not facts.true_degrees):
            return None
        zooms, shares = np.array(facts.zoom_curve if most > 1 else [(0, 0)], float).T
        return Calibration(
            widest_deg=hfov_deg[0],
            zooms=zooms.tolist(),
            magnifications=(1 + (most - 1) * shares).tolist(),
            distortion=settings.distortion,
            video_delay_s=settings.video_delay_s,
        )

    async def picture(self) -> Image:
        return await self.compute(await self.video.next_picture(), 0.005)

    async def look(self, goal: Axes, delay_s: float | None = None) -> tuple[Axes, Image]:
        """Where the camera came to rest, and its picture there."""
        before, left_behind, goal = (
            await self.steering.read(),
            await self.video.next_picture(),
            self.limited(goal),
        )
        await self.steering.go(goal, FINE)
        if (far := np.abs(offset(goal, before)) > EVIDENT).any():
            await self.steering.starts_from(before, far)
        position = await self.steering.feedback.at_rest()
        if delay_s is not None:
            await trio.sleep(max(delay_s - 0.1, 0))  # it has stood still for longer than that already
            return position, await self.picture()
        moved = (np.abs(offset(position, before)) > EVIDENT).any()
        still = partial(until_still, self.video.next_picture, lambda develop: develop(), self.compute)
        return position, await self.compute(await still(left_behind if moved else None), 0.005)


@asynccontextmanager
async def open_unit(settings: CameraSettings, compute: Compute) -> AsyncIterator[Unit]:
    """If the block fails or is cancelled, the motors stop."""
    async with AsyncExitStack() as stack:
        driver = await stack.enter_async_context(opener_for(settings.address.scheme)(settings.address))
        if not (sources := [settings.video] if settings.video else driver.facts.videos):
            raise InputError(
                f'camera {settings.name!r} names no video; add video = "rtsp://..." for it in a rig file'
            )
        video = await stack.enter_async_context(open_video(sources, settings.upside_down))
        try:
            yield await Unit.of(settings, driver, video, compute)
        except BaseException:
            with trio.CancelScope(shield=True), suppress(DeviceError):
                await driver.stop()
            raise
