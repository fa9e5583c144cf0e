"""One connected camera, before anything is known of its geometry."""

import copy
import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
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
from activevision.hardware.guard import guarded
from activevision.hardware.steering import (
    EVIDENT,
    STABLE_S,
    STILL,
    Encoders,
    Steering,
    offset,
    undone_on_failure,
)
from activevision.hardware.trial import Trial
from activevision.hardware.video.shape import Shaped, same_aspect
from activevision.hardware.video.stream import Develop, Video, open_video
from activevision.runtime.clock import Compute
from activevision.runtime.stillness import LONGEST_DELAY_S, SETTLING_S, until_still

USUAL_MAGNIFICATION = 4.0  # assumed of a camera that tells neither its lens nor its position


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
    view_aspect: float | None = None
    private: bool = False  # the rig has no-look zones, so a run must not study whole pictures


@dataclass(frozen=True, eq=False)
class Unit:
    settings: CameraSettings
    steering: Steering
    video: Shaped
    compute: Compute
    delay_s: float | None  # of the video, as the first move showed it
    landmark: tuple[Axes, Develop] | None  # a place, and its picture as it was sent

    @classmethod
    async def of(cls, settings: CameraSettings, driver: Driver, source: Video, compute: Compute) -> "Unit":
        """A camera with motors is moved a little, and back."""
        height_px, width_px = (first := await compute(await source.next_picture(), 0.005)).shape[:2]
        video = Shaped(source, (width_px, height_px), f"camera {settings.name!r}")
        video.square(settings.view_aspect or video.sent_aspect)
        steering, delay_s = Steering(driver, Encoders(driver), driver.facts.moves), None
        if driver.facts.moves:
            await driver.explore()
            outcome = await Trial(steering, video, compute, settings.private).run()
            delay_s = outcome.delay_s
            if not outcome.turned:
                steering = await Compass(video, compute, delay_s or 0).start(driver, first)
        landmark = None if settings.private else (await steering.read(), await source.next_picture())
        return cls(settings, steering, video, compute, delay_s, landmark)

    @property
    def size_px(self) -> tuple[int, int]:
        return self.video.size_px

    def adopt(self, calibration: Calibration) -> None:
        """From now on the pictures have the shape that the calibration is for."""
        if calibration.sent_aspect and not same_aspect(calibration.sent_aspect, self.video.sent_aspect):
            raise InputError(
                f"camera {self.settings.name!r} sends pictures of another shape than when it was calibrated;"
                " run `activevision calibrate` again"
            )
        if calibration.view_aspect and not self.compass:
            self.video.square(calibration.view_aspect)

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

    async def settled(self, left_behind: Develop | None = None, gap_s: float = 0.1) -> Image:
        """The picture of where the camera has just come to rest."""
        await trio.sleep(max((self.delay_s or 0) - STABLE_S, 0))
        develop = await until_still(
            self.video.next_picture,
            lambda develop: develop(),
            self.compute,
            left_behind,
            gap_s,
            patience_s=LONGEST_DELAY_S if self.delay_s is None else SETTLING_S,
        )
        return await self.compute(develop, 0.005)

    async def look(self, goal: Axes, delay_s: float | None = None) -> tuple[Axes, Image]:
        """Where the camera came to rest, and its picture there. A `delay_s` spares the wait for stillness."""
        before, left_behind = await self.steering.read(), await self.video.next_picture()
        position = await self.steering.arrive(self.limited(goal))
        moved = np.abs(offset(position, before))
        if self.compass or not (moved > STILL).any():  # a compass has waited for the picture already
            return position, await self.picture()
        if delay_s is None:
            return position, await self.settled(left_behind if (moved > EVIDENT).any() else None)
        # It has stood still for longer than a tenth of a second already.
        await trio.sleep(max(delay_s - 0.1, (self.delay_s or 0) - 0.1, 0))
        return position, await self.picture()

    @asynccontextmanager
    async def returning(self) -> AsyncIterator[Axes]:
        """Gives where the camera points. If the block fails, it is sent back there."""
        home = await self.steering.read()
        async with undone_on_failure(partial(self.look, home, 0)):
            yield home

    async def learn_shape(self) -> None:
        """Compares the video's new shape with its first, at the same place, and comes back."""
        if self.landmark:
            (place, old), video = self.landmark, copy.copy(self.video)
            video.lenient = True
            unit = replace(self, video=video)
            async with unit.returning() as here:
                await unit.look(place)
                new = await video.source.next_picture()
                await self.compute(lambda: self.video.learn(old(), new()), 0.2)
                await unit.look(here)


@asynccontextmanager
async def open_unit(settings: CameraSettings, compute: Compute) -> AsyncIterator[Unit]:
    """If the block fails or is cancelled, the motors stop."""
    async with AsyncExitStack() as stack:
        driver = await stack.enter_async_context(opener_for(settings.address.scheme)(settings.address))
        driver = await stack.enter_async_context(guarded(driver, settings.address))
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
