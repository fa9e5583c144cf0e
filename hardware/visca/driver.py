"""Pan, tilt and zoom over VISCA. It carries no video, so the rig file names a source."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

from activevision.hardware.address import Address
from activevision.hardware.driver import Axes, Driver, Facts, Refused
from activevision.hardware.visca import messages
from activevision.hardware.visca.link import Link
from activevision.hardware.visca.messages import MODELS, ZOOM_END, from_nibbles, to_nibbles

TOP_SPEEDS = bytes([messages.TOP_PAN_SPEED, messages.TOP_TILT_SPEED])
_NIBBLES = {8: (4, 4), 9: (5, 4), 10: (5, 5)}  # nibbles of pan and tilt, by the length of a position


class ViscaDriver(Driver):
    def __init__(self, link: Link, name: str) -> None:
        self._link, self._model = link, MODELS[name]
        self._speeds = bytes([messages.TOP_PAN_SPEED, 0]) if name == "brc-x400" else TOP_SPEEDS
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
        except Refused:  # a bare pan-tilt unit
            self._zooms = False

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

    def _angles(self, axes: Axes) -> bytes:
        (pan, tilt), units = self._nibbles or (4, 4), self._model.units_a_degree
        return (
            self._speeds
            + to_nibbles(self._model.pan_sign * axes.pan * units, pan)
            + to_nibbles(axes.tilt * units, tilt)
        )

    async def _zoom_to(self, zoom: float) -> None:
        if self._zooms:
            await self._link.command(messages.ZOOM_TO + to_nibbles(min(max(zoom, 0), 1) * ZOOM_END, 4))

    async def go_to(self, goal: Axes) -> None:
        await self._link.command(messages.ABSOLUTE + self._angles(goal))
        await self._zoom_to(goal.zoom)

    async def go_by(self, step: Axes) -> None:
        await self._link.command(messages.RELATIVE + self._angles(step), repeatable=False)
        await self._zoom_to(await self._zoom() + step.zoom)

    async def drive(self, speeds: Axes) -> None:
        # Some cameras refuse a speed of 0, even in a stop.
        rates = bytes(max(round(abs(speed) * top), 1) for speed, top in zip(speeds, TOP_SPEEDS, strict=False))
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
        driver = ViscaDriver(link, address.option("model", tuple(MODELS)))
        await driver.connect()
        yield driver
