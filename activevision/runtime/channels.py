"""Typed channels between tasks."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar

import trio

from activevision.errors import DeviceError

T = TypeVar("T")


class Latest(Generic[T]):
    """Holds only the newest value, so a slow reader never falls behind. Silence is a fault."""

    def __init__(self, silence_s: float = math.inf, complaint: str = "") -> None:
        self._silence_s, self._complaint = silence_s, complaint
        self._value: T
        self._changed = trio.Event()
        self.sequence = 0

    def publish(self, value: T) -> None:
        self._value = value
        self.sequence += 1
        self._changed.set()
        self._changed = trio.Event()

    async def after(self, sequence: int) -> T:
        """The newest value, once there is one later than `sequence`."""
        await trio.lowlevel.checkpoint()
        with trio.move_on_after(self._silence_s):
            while self.sequence <= sequence:
                await self._changed.wait()
        if self.sequence <= sequence:
            raise DeviceError(self._complaint)
        return self._value

    async def current(self) -> T:
        return await self.after(0)

    async def next(self) -> T:
        return await self.after(self.sequence)


class Events(Generic[T]):
    """Every subscriber gets every event, in order. A full subscriber makes the publisher wait."""

    def __init__(self) -> None:
        self._subscribers: list[trio.MemorySendChannel[T]] = []

    @contextmanager
    def subscribe(self, capacity: int = 16) -> Iterator[trio.MemoryReceiveChannel[T]]:
        send, receive = trio.open_memory_channel[T](capacity)
        self._subscribers.append(send)
        try:
            with receive:
                yield receive
        finally:
            self._subscribers.remove(send)

    async def publish(self, event: T) -> None:
        await trio.lowlevel.checkpoint()
        for send in list(self._subscribers):
            with suppress(trio.BrokenResourceError):  # it left while we waited
                await send.send(event)

    def close(self) -> None:
        """Subscribers' loops end once they have read what is left."""
        for send in self._subscribers:
            send.close()
