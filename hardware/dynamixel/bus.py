"""Reads and writes servos' registers through the maker's SDK. Its calls block."""

import errno
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from dynamixel_sdk import COMM_SUCCESS, PacketHandler, PortHandler

from activevision.errors import DeviceError, InputError
from activevision.hardware.driver import Refused
from activevision.hardware.dynamixel.table import ALERT, MODEL_NUMBER, Register

TIMEOUT_MS, TRIES = 200, 2


class _Port(PortHandler):
    def setPacketTimeout(self, packet_length: int) -> None:
        """The SDK's 34 ms is too little on a machine that is busy recognising."""
        self.setPacketTimeoutMillis(TIMEOUT_MS)


class Bus:
    """A port that fails, as when its plug is pulled, is opened again by the next call."""

    def __init__(self, path: str, bauds: Sequence[int]) -> None:
        self.path, self._bauds = path, list(bauds)
        self._packets = PacketHandler(2.0)
        self._port: _Port | None = None

    def close(self) -> None:
        if self._port and self._port.is_open:
            with suppress(OSError):
                self._port.closePort()
        self._port = None

    def find(self, servo: int) -> None:
        """Settles on the first rate at which this servo answers."""
        rates = ", ".join(map(str, self._bauds))
        while True:
            self._opened()
            try:
                self.read(servo, MODEL_NUMBER)
                return
            except Refused:
                raise
            except DeviceError:
                self.close()
                self._bauds.pop(0)
                if not self._bauds:
                    raise self._silence(servo, f", and that it speaks Protocol 2.0 at {rates} baud") from None

    def read(self, servo: int, register: Register) -> int:
        data = self._exchange(
            servo, lambda port: self._packets.readTxRx(port, servo, *register), register.size
        )
        return int.from_bytes(bytes(data), "little", signed=register.size == 4)

    def write(self, servo: int, register: Register, value: int) -> None:
        data = list(value.to_bytes(register.size, "little"))
        self._exchange(servo, lambda port: ([], *self._packets.writeTxRx(port, servo, *register, data)), 0)

    def _silence(self, servo: int, more: str = "") -> DeviceError:
        return DeviceError(
            f"no answer from servo {servo} on {self.path}; check its power, cable and ID{more}"
        )

    def _exchange(self, servo: int, send: Callable[[_Port], tuple[Any, ...]], size: int) -> list[int]:
        """Every command may be sent twice without harm."""
        for _ in range(TRIES):
            port = self._opened()
            try:
                data, result, error = send(port)
            except Exception:  # pyserial lets the errors of termios through, which are no OSError
                self.close()
                continue
            if result == COMM_SUCCESS and error & ALERT:
                raise Refused(
                    f"servo {servo} on {self.path} has shut down from overload, heat or a wrong voltage;"
                    " free the head, and switch its power off and on"
                )
            if result == COMM_SUCCESS and error:
                raise Refused(
                    f"servo {servo} on {self.path} refuses a command (error {error});"
                    " check its limits and mode in DYNAMIXEL Wizard"
                )
            if result == COMM_SUCCESS and len(data) == size:
                return list(data)
        raise self._silence(servo)

    def _opened(self) -> _Port:
        if self._port:
            return self._port
        self._port = port = _Port(self.path)
        try:
            if not port.setBaudRate(self._bauds[0]):
                raise InputError(f"the Dynamixel SDK cannot use {self._bauds[0]} baud; try 57600 or 1000000")
            port.ser.timeout = 0.02  # the SDK would otherwise spin while it waits
            port.ser.exclusive = True  # two programs on one bus would read each other's replies
        except (OSError, ValueError) as error:
            self.close()
            raise self._unopened(getattr(error, "errno", None)) from None
        return port

    def _unopened(self, number: int | None) -> DeviceError:
        if number == errno.EACCES:
            return Refused(f"you may not open {self.path}; join its group, which is often dialout")
        if number in (errno.EAGAIN, errno.EBUSY):
            return DeviceError(f"another program is using {self.path}; close it")
        return DeviceError(f"cannot open {self.path} as a serial port; check the path and the USB cable")
