"""Pan and tilt by two servos. It sends goals only, so no move outlasts the process that asked for it."""

import importlib.util
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import TYPE_CHECKING

import trio

from activevision.errors import InputError
from activevision.hardware.address import Address
from activevision.hardware.driver import Axes, Driver, Facts, Refused
from activevision.hardware.dynamixel import table
from activevision.hardware.dynamixel.table import MIDDLE, TICK_DEG, TICKS
from activevision.hardware.http import CommandThread

if TYPE_CHECKING:
    from activevision.hardware.dynamixel.bus import Bus

BAUDS = (57600, 1_000_000, 115200, 2_000_000, 3_000_000, 4_000_000)  # the factory's first
SPEED_DEG_S, ACCELERATION_DEG_S2 = 90, 400
# A servo comes free to turn all the way round, which no camera's bracket or cable survives.
PAN_DEG, TILT_DEG = 90, 45
SAG_DEG = 50  # how far beyond its limits a head without torque may have sunk
LAST_ID = 252


class Servo:
    """Its calls block. `sign` is that of the degrees as the ticks rise."""

    def __init__(self, bus: "Bus", number: int, sign: int, usual_deg: float) -> None:
        self._bus, self._id, self._sign = bus, number, sign
        name = f"servo {number} on {bus.path}"
        if (model := bus.read(number, table.MODEL_NUMBER)) not in table.MODELS:
            raise Refused(f"{name} is model {model}; only the X series and MX with Protocol 2.0 are driven")
        timed = bus.read(number, table.DRIVE_MODE) & table.TIME_BASED
        if timed or bus.read(number, table.OPERATING_MODE) != table.POSITION_MODE:
            raise Refused(
                f"{name} is in another mode; choose position control and the velocity-based profile"
                " in DYNAMIXEL Wizard"
            )
        self._own = self._limits = bus.read(number, table.MIN_POSITION), bus.read(number, table.MAX_POSITION)
        if self._own == (0, TICKS - 1):
            self._limits = MIDDLE - round(usual_deg / TICK_DEG), MIDDLE + round(usual_deg / TICK_DEG)
        self._ticks = self._present()
        if abs(self._ticks - _clipped(self._ticks, self._limits)) * TICK_DEG > SAG_DEG:
            raise Refused(
                f"{name} stands at {self._ticks}, far outside {self._limits[0]} to {self._limits[1]};"
                " turn the head to face forward, or set its position limits in DYNAMIXEL Wizard"
            )
        self._paced = False

    @property
    def limits_deg(self) -> tuple[float, float]:
        low, high = sorted(map(self._degrees, self._limits))
        return low, high

    def _degrees(self, ticks: int) -> float:
        return self._sign * (ticks - MIDDLE) * TICK_DEG

    def _present(self) -> int:
        """Without torque, it counts whole turns too."""
        return self._bus.read(self._id, table.PRESENT_POSITION) % TICKS

    def degrees(self) -> float:
        """A servo at rest flickers by a tick, which must not pass for a move."""
        if abs((ticks := self._present()) - self._ticks) > 1:
            self._ticks = ticks
        return self._degrees(self._ticks)

    def go_to(self, degrees: float) -> None:
        bus, number = self._bus, self._id
        # After a loss of power it is limp, and has forgotten its speed limit.
        if not (bus.read(number, table.TORQUE_ENABLE) and self._paced):
            self._paced = False
            acceleration = round(ACCELERATION_DEG_S2 / table.ACCELERATION_UNIT_DEG_S2)
            bus.write(number, table.PROFILE_ACCELERATION, acceleration)
            bus.write(number, table.PROFILE_VELOCITY, round(SPEED_DEG_S / table.VELOCITY_UNIT_DEG_S))
            self._hold()
            bus.write(number, table.TORQUE_ENABLE, 1)
            self._paced = True
        ticks = round(MIDDLE + self._sign * degrees / TICK_DEG)
        bus.write(number, table.GOAL_POSITION, _clipped(ticks, self._limits))

    def _hold(self) -> None:
        self._bus.write(self._id, table.GOAL_POSITION, _clipped(self._present(), self._own))

    def stop(self) -> None:
        """Torque stays on, or the camera would fall."""
        if self._bus.read(self._id, table.TORQUE_ENABLE):
            self._hold()


def _clipped(ticks: int, limits: tuple[int, int]) -> int:
    return min(max(ticks, limits[0]), limits[1])


class DynamixelDriver(Driver):
    def __init__(self, thread: CommandThread, pan: Servo, tilt: Servo) -> None:
        self._thread, self._servos = thread, (pan, tilt)
        # Which way each turns, and where level is, depend on how the head was put together.
        self.facts = Facts(
            ("absolute",), pan.limits_deg, tilt.limits_deg, true_degrees=False, model="Dynamixel servos"
        )

    async def explore(self) -> None:
        """A head that has sunk beyond its limits is first brought within them."""
        position = await self.position()
        await self.go_to(position)
        spans = (servo.limits_deg for servo in self._servos)
        beyond_deg = max(max(low - at, at - high) for at, (low, high) in zip(position, spans, strict=False))
        if beyond_deg > 0:
            await trio.sleep(beyond_deg / SPEED_DEG_S + SPEED_DEG_S / ACCELERATION_DEG_S2)

    async def position(self) -> Axes:
        pan, tilt = self._servos
        return await self._thread.run(lambda: Axes(pan.degrees(), tilt.degrees(), 0))

    async def go_to(self, goal: Axes) -> None:
        def send() -> None:
            for servo, degrees in zip(self._servos, goal, strict=False):
                servo.go_to(degrees)

        await self._thread.run(send)

    async def stop(self) -> None:
        pan, tilt = self._servos
        try:
            await self._thread.run(pan.stop)
        finally:
            await self._thread.run(tilt.stop)


def _number(address: Address, name: str, default: int, highest: int) -> int:
    text = address.options.get(name, str(default))
    if not (text.isdecimal() and len(text) < 10 and int(text) <= highest):
        raise InputError(f"the URL of {address.place} has a bad {name}; give a whole number up to {highest}")
    return int(text)


@asynccontextmanager
async def open_dynamixel(address: Address) -> AsyncIterator[Driver]:
    if not importlib.util.find_spec("dynamixel_sdk"):
        raise InputError(
            'dynamixel:// needs an extra; in the project\'s folder, run pip install ".[dynamixel]"'
        )
    from activevision.hardware.dynamixel.bus import Bus

    if address.host and address.path.strip("/"):
        raise InputError("a serial port's URL has three slashes; write it like dynamixel:///dev/ttyUSB0")
    if unknown := sorted(address.options.keys() - {"pan", "tilt", "baud"}):
        raise InputError(f"the URL of {address.place} has an unknown {unknown[0]}; use pan, tilt or baud")
    pan_id, tilt_id = _number(address, "pan", 1, LAST_ID), _number(address, "tilt", 2, LAST_ID)
    if pan_id == tilt_id:
        raise InputError(f"pan and tilt are both servo {pan_id}; give two IDs, as in ?pan=1&tilt=2")
    baud = _number(address, "baud", 0, max(BAUDS))

    def connect() -> tuple[Servo, Servo]:
        bus.find(pan_id)
        # Ticks rise anticlockwise, which with the horn on top is to the left.
        return Servo(bus, pan_id, -1, PAN_DEG), Servo(bus, tilt_id, 1, TILT_DEG)

    with closing(Bus(address.place, [baud] if baud else BAUDS)) as bus, closing(CommandThread()) as thread:
        yield DynamixelDriver(thread, *await thread.run(connect))
