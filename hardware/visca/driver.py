"""Pan, tilt and zoom over VISCA. It carries no video, so the rig file names a source."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import replace
from functools import partial

from activevision.errors import DeviceError
from activevision.hardware.address import Address
from activevision.hardware.driver import Axes, Driver, Facts, Refused
from activevision.hardware.steering import Encoders, Steering, undone_on_failure
from activevision.hardware.visca import messages
from activevision.hardware.visca.link import Link
from activevision.hardware.visca.messages import MODELS, ZOOM_END, from_nibbles, to_nibbles

BEYOND_DEG, EVIDENT_DEG = 3.0, 1.0  # past the lowest tilt of an upright camera
_NIBBLES = {8: (4, 4), 9: (5, 4), 10: (5, 5)}  # nibbles of pan and tilt, by the length of a position


class ViscaDriver(Driver):
    def __init__(self, link: Link, name: str, flip: str = "auto") -> None:
        self._link, self._model = link, MODELS[name]
        self._top_speeds, self._flip = (messages.TOP_PAN_SPEED, self._model.top_tilt_speed), flip
        second = [0] if self._model.one_speed else [self._model.top_tilt_speed]
        self._second_speeds = second + ([0] if name == "unknown" else [])  # to try, in turn
        self._nibbles: tuple[int, int] | None = (4, 4)
        self._zooms = True
        self.facts = Facts(
            moves=("absolute", "relative", "continuous"),
            pan_deg=(-self._model.pan_deg, self._model.pan_deg) if self._model.pan_deg else None,
            tilt_deg=self._model.tilt_deg,
            true_degrees=name != "unknown",
            zoom_curve=messages.ZOOM_CURVE,
            model=f"{name} model, VISCA",
        )

    async def connect(self) -> None:
        try:
            self._nibbles = _NIBBLES[len(await self._link.ask(messages.ASK_POSITION, tuple(_NIBBLES)))]
        except Refused:
            self._nibbles = None
        try:
            await self._zoom()
        except DeviceError:  # a bare pan-tilt unit refuses, or says nothing
            self._zooms = False
            await self.position()

    async def explore(self) -> None:
        if (span := self.facts.tilt_deg) and span[0] != -span[1] and await self._flipped(span[0]):
            self.facts = replace(self.facts, tilt_deg=(-span[1], -span[0]))

    async def _flipped(self, lowest_deg: float) -> bool:
        """The SRG-300H and SRG-360SHE cannot be asked, so they are sent just below an upright one's reach."""
        if self._flip != "auto":
            return self._flip == "on"
        if (here := await self.position()) is None:
            return False
        if abs(here.tilt) > EVIDENT_DEG - lowest_deg:  # only one of the two reaches so far
            return here.tilt < 0
        with suppress(DeviceError):
            return await self._link.ask(messages.ASK_FLIP, (1,)) == messages.FLIPPED
        steering = Steering(self, Encoders(self), ("absolute",))
        try:
            async with undone_on_failure(partial(steering.arrive, here)):
                reached = await steering.arrive(here._replace(tilt=lowest_deg - BEYOND_DEG))
        except Refused:
            return False
        await steering.arrive(here)
        return reached.tilt < lowest_deg - EVIDENT_DEG

    async def _zoom(self) -> float:
        return from_nibbles(await self._link.ask(messages.ASK_ZOOM, (4,))) / ZOOM_END if self._zooms else 0

    async def position(self) -> Axes | None:
        if not self._nibbles:
            return None
        data, units = (
            await self._link.ask(messages.ASK_POSITION, (sum(self._nibbles),)),
            self._model.units_a_degree,
        )
        pan, tilt = from_nibbles(data[: self._nibbles[0]]), from_nibbles(data[self._nibbles[0] :])
        return Axes(self._model.pan_sign * pan / units, tilt / units, await self._zoom())

    async def _turn(self, kind: bytes, axes: Axes) -> None:
        (pan, tilt), units = self._nibbles or (4, 4), self._model.units_a_degree
        angles = to_nibbles(self._model.pan_sign * axes.pan * units, pan) + to_nibbles(
            axes.tilt * units, tilt
        )
        for second in self._second_speeds:
            try:
                command = kind + bytes([messages.TOP_PAN_SPEED, second]) + angles
                await self._link.command(command, repeatable=kind == messages.ABSOLUTE)
            except Refused:
                if second == self._second_speeds[-1]:
                    raise
            else:
                self._second_speeds = [second]
                return

    async def _zoom_to(self, zoom: float) -> None:
        if self._zooms:
            await self._link.command(messages.ZOOM_TO + to_nibbles(min(max(zoom, 0), 1) * ZOOM_END, 4))

    async def go_to(self, goal: Axes) -> None:
        await self._turn(messages.ABSOLUTE, goal)
        await self._zoom_to(goal.zoom)

    async def go_by(self, step: Axes) -> None:
        await self._turn(messages.RELATIVE, step)
        await self._zoom_to(await self._zoom() + step.zoom)

    async def drive(self, speeds: Axes) -> None:
        # Some cameras refuse a speed of 0, even in a stop.
        rates = bytes(
            max(round(abs(speed) * top), 1) for speed, top in zip(speeds, self._top_speeds, strict=False)
        )
        ways = bytes(3 if not speed else 2 if speed > 0 else 1 for speed in (speeds.pan, -speeds.tilt))
        await self._link.command(messages.DRIVE + rates + ways)
        if self._zooms:
            zoom = speeds.zoom and (0x20 if speeds.zoom > 0 else 0x30) + round(abs(speeds.zoom) * 7)
            await self._link.command(messages.ZOOM_DRIVE + bytes([int(zoom)]))

    async def stop(self) -> None:
        with suppress(Refused):
            await self.drive(Axes(0, 0, 0))


@asynccontextmanager
async def open_visca(address: Address) -> AsyncIterator[Driver]:
    with closing(Link(address)) as link:
        driver = ViscaDriver(
            link, address.option("model", tuple(MODELS)), address.option("flip", ("auto", "on", "off"))
        )
        await driver.connect()
        yield driver
