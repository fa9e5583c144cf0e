"""Two Dynamixel servos that speak Protocol 2.0 on a pseudo-terminal, and turn a simulated camera."""

import os
import select
import struct
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager

from activevision.hardware.dynamixel import table
from activevision.hardware.dynamixel.table import MIDDLE, TICK_DEG, TICKS, Register
from activevision.sim.emulators.device import Device

HEADER, READ, WRITE, STATUS = b"\xff\xff\xfd\x00", 0x02, 0x03, 0x55
BAD_INSTRUCTION, BAD_CRC, OUT_OF_LIMITS, NO_ACCESS = 2, 3, 6, 7
XL430 = 1060


def _crc(data: bytes) -> bytes:
    crc = 0
    for byte in data:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ (0x8005 if crc & 0x8000 else 0)) & 0xFFFF
    return struct.pack("<H", crc)


class EmulatedServo:
    """As it leaves the factory. Tests may change its registers and its switches."""

    def __init__(self, device: Device, axis: int, sign: int) -> None:
        self._device, self._axis, self._sign = device, axis, sign
        self.registers = {
            table.MODEL_NUMBER: XL430,
            table.DRIVE_MODE: 0,
            table.OPERATING_MODE: table.POSITION_MODE,
            table.MIN_POSITION: 0,
            table.MAX_POSITION: TICKS - 1,
        }
        self.overloaded = self.flickers = self.lurched = False  # lurched: moved with no speed limit
        self._reads = 0
        self.power_up()

    def power_up(self) -> None:
        volatile = (
            table.TORQUE_ENABLE,
            table.PROFILE_ACCELERATION,
            table.PROFILE_VELOCITY,
            table.GOAL_POSITION,
        )
        self.registers |= dict.fromkeys(volatile, 0)

    def answer(self, instruction: int, parameters: bytes) -> tuple[int, bytes]:
        """The error byte and the data."""
        if instruction not in (READ, WRITE) or len(parameters) < 3:
            return BAD_INSTRUCTION, b""
        address, rest = int.from_bytes(parameters[:2], "little"), parameters[2:]
        value = int.from_bytes(rest, "little")
        register = Register(address, value if instruction == READ else len(rest))
        if register == table.PRESENT_POSITION and instruction == READ:
            self._reads += 1
            ticks = round(MIDDLE + self._sign * self._device.position()[self._axis] / TICK_DEG)
            return 0, struct.pack("<i", ticks + (self._reads % 2 if self.flickers else 0))
        if register not in self.registers:
            return NO_ACCESS, b""
        if instruction == READ:
            return 0, self.registers[register].to_bytes(register.size, "little")
        return self._write(register, value), b""

    def _write(self, register: Register, value: int) -> int:
        held = self.registers
        if register.address < table.TORQUE_ENABLE.address and held[table.TORQUE_ENABLE]:
            return NO_ACCESS
        if (
            register == table.GOAL_POSITION
            and not held[table.MIN_POSITION] <= value <= held[table.MAX_POSITION]
        ):
            return OUT_OF_LIMITS
        held[register] = value
        if register in (table.GOAL_POSITION, table.TORQUE_ENABLE) and held[table.TORQUE_ENABLE]:
            self.lurched |= not held[table.PROFILE_VELOCITY]
            goal: list[float | None] = [None] * 3
            goal[self._axis] = self._sign * (held[table.GOAL_POSITION] - MIDDLE) * TICK_DEG
            self._device.go_to(goal)
        return 0


def _reply(servos: dict[int, EmulatedServo], packet: bytes) -> bytes:
    if (servo := servos.get(packet[4])) is None:
        return b""
    body = packet[7:-2].replace(b"\xff\xff\xfd\xfd", b"\xff\xff\xfd")
    error, data = servo.answer(body[0], body[1:]) if _crc(packet[:-2]) == packet[-2:] else (BAD_CRC, b"")
    body = bytes([STATUS, error | (table.ALERT if servo.overloaded else 0), *data])
    body = body.replace(b"\xff\xff\xfd", b"\xff\xff\xfd\xfd")
    reply = HEADER + struct.pack("<BH", packet[4], len(body) + 2) + body
    return reply + _crc(reply)


@contextmanager
def serve_servos(
    device: Device, baud: int = 57600, tilt_sign: int = 1
) -> Iterator[tuple[str, dict[int, EmulatedServo]]]:
    """Gives the port's path, and the servos by ID. They hear nothing at another rate."""
    servos = {1: EmulatedServo(device, 0, -1), 2: EmulatedServo(device, 1, tilt_sign)}
    (ours, theirs), done = os.openpty(), threading.Event()
    tty.setraw(theirs)

    def listen() -> None:
        heard = b""
        while not done.is_set():
            if select.select([ours], [], [], 0.05)[0]:
                heard += os.read(ours, 4096)
            while (start := heard.find(HEADER)) >= 0 and len(heard) >= start + 10:
                if len(heard) < (end := start + 7 + max(struct.unpack_from("<H", heard, start + 5)[0], 3)):
                    break
                packet, heard = heard[start:end], heard[end:]
                if not device.offline and termios.tcgetattr(theirs)[4] == getattr(termios, f"B{baud}"):
                    os.write(ours, _reply(servos, packet))

    (thread := threading.Thread(target=listen, daemon=True)).start()
    try:
        yield os.ttyname(theirs), servos
    finally:
        done.set()
        thread.join()
        os.close(ours)
        os.close(theirs)
