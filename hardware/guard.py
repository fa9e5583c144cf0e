"""A second process that stops a continuous move if this one is killed, suspended or hangs.

VAPIX and VISCA have no time-out, and some ONVIF cameras ignore theirs.
"""

import json
import queue
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from dataclasses import astuple

import trio

from activevision.errors import ActiveVisionError
from activevision.hardware.address import Address
from activevision.hardware.driver import Axes, Driver, Opener, opener_for

MOVING, SAFE = b"moving\n", b"safe\n"
SILENCE_S, TRIES, RETRY_S, LAST_WAIT_S = 2.5, 3, 1.0, 5.0


class Guarded(Driver):
    """Tells the guard of every command. It is started by the first continuous move."""

    def __init__(self, driver: Driver, address: Address) -> None:
        self.facts, self._driver, self._address = driver.facts, driver, address
        self._guard: subprocess.Popen[bytes] | None = None
        self._moving, self._drives = False, 0

    async def explore(self) -> None:
        await self._driver.explore()
        self.facts = self._driver.facts

    async def position(self) -> Axes | None:
        return await self._driver.position()

    async def go_to(self, goal: Axes) -> None:
        await self._ending(self._driver.go_to(goal))

    async def go_by(self, step: Axes) -> None:
        await self._ending(self._driver.go_by(step))

    async def stop(self) -> None:
        await self._ending(self._driver.stop())

    async def drive(self, speeds: Axes) -> None:
        if self._guard is None or self._guard.poll() is not None:
            self._start()
        self._moving, self._drives = True, self._drives + 1
        self._tell(MOVING)
        await self._driver.drive(speeds)

    async def _ending(self, command: Awaitable[None]) -> None:
        drives = self._drives
        await command
        if self._moving and drives == self._drives:
            self._moving = False
            self._tell(SAFE)

    def _start(self) -> None:
        # In a session of its own, it outlives the terminal and the job. The password goes down the pipe.
        self._guard = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._tell(json.dumps(astuple(self.facts.address or self._address)).encode() + b"\n")

    def _tell(self, line: bytes) -> None:
        if self._guard and self._guard.stdin:
            with suppress(OSError):
                self._guard.stdin.write(line)

    def dismiss(self) -> None:
        """Blocks. A guard that has a move to stop is given time for it."""
        if self._guard and self._guard.stdin:
            self._guard.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self._guard.wait(LAST_WAIT_S if self._moving else 0)
            self._guard.kill()
            self._guard.wait()


@asynccontextmanager
async def guarded(driver: Driver, address: Address) -> AsyncIterator[Driver]:
    wrapped = Guarded(driver, address)
    try:
        yield wrapped
    finally:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(wrapped.dismiss)


def _stop(opener: Opener, address: Address) -> None:
    async def stop() -> None:
        async with opener(address) as driver:
            await driver.stop()

    for _ in range(TRIES):
        with suppress(ActiveVisionError):
            return trio.run(stop)
        time.sleep(RETRY_S)


def _keep_guard() -> None:
    address, lines = Address(*json.loads(sys.stdin.buffer.readline())), queue.SimpleQueue[bytes]()

    def listen() -> None:
        for line in sys.stdin.buffer:
            lines.put(line)
        lines.put(b"")

    threading.Thread(target=listen, daemon=True).start()
    opener, state = opener_for(address.scheme), SAFE
    while state:
        try:
            line = lines.get(timeout=SILENCE_S if state == MOVING else None)
        except queue.Empty:
            line = SAFE
            _stop(opener, address)
        if not line and state == MOVING:
            _stop(opener, address)
        state = line


if __name__ == "__main__":
    _keep_guard()
