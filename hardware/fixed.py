"""A camera without motors."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from activevision.hardware.address import Address
from activevision.hardware.driver import Axes, Driver, Facts


class FixedDriver(Driver):
    def __init__(self, address: Address) -> None:
        self.facts = Facts(pan_deg=(0, 0), tilt_deg=(0, 0), videos=[address], model="fixed camera")

    async def position(self) -> Axes:
        return Axes(0, 0, 0)


@asynccontextmanager
async def open_fixed(address: Address) -> AsyncIterator[Driver]:
    yield FixedDriver(address)
