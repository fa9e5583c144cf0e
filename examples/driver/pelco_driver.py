"""A driver for Pelco-D units behind a serial server. They have timed moves only, and no position."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from activevision.errors import DeviceError
from activevision.hardware.address import Address
from activevision.hardware.driver import Axes, Driver, Facts

BITS = ((0x02, 0x04), (0x08, 0x10), (0x20, 0x40))  # right and left, up and down, in and out


class PelcoDriver(Driver):
    facts = Facts(moves=("continuous",), model="Pelco-D")

    def __init__(self, address: Address) -> None:
        self._address = address

    async def drive(self, speeds: Axes) -> None:
        bits = sum(pair[speed < 0] for pair, speed in zip(BITS, speeds, strict=True) if speed)
        body = [1, 0, bits, round(abs(speeds.pan) * 63), round(abs(speeds.tilt) * 63)]
        try:
            with trio.fail_after(2):
                async with await trio.open_tcp_stream(
                    self._address.hostname, self._address.port or 4001
                ) as stream:
                    await stream.send_all(bytes([0xFF, *body, sum(body) % 256]))
        except (OSError, trio.TooSlowError, trio.BrokenResourceError):
            raise DeviceError(f"no answer from {self._address.host}; check the serial server") from None

    async def stop(self) -> None:
        await self.drive(Axes(0, 0, 0))


@asynccontextmanager
async def open_pelco(address: Address) -> AsyncIterator[Driver]:
    yield PelcoDriver(address)
