"""The arbiter that decides who moves the cameras."""

import itertools
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import trio

PRIORITY = 1  # of a search, unless it is given another


@dataclass(eq=False)
class Lease:
    priority: int
    ticket: int
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    granted: trio.Event = field(default_factory=trio.Event)

    @property
    def preempted(self) -> bool:
        return self.scope.cancelled_caught


class Gaze:
    def __init__(self, stop_motors: Callable[[], Awaitable[None]]) -> None:
        """`stop_motors` must shield itself from cancellation."""
        self._stop_motors = stop_motors
        self._holder: Lease | None = None
        self._waiting: list[Lease] = []
        self._tickets = itertools.count()

    @asynccontextmanager
    async def lease(self, priority: int) -> AsyncIterator[Lease]:
        """Own the cameras for a block. Equal priorities take turns.

        A higher priority cancels the block, which then ends quietly with `preempted` set. Cancelling a
        task does not stop a motor, so a block that ends early stops them before the next one starts.
        """
        lease = Lease(priority, next(self._tickets))
        self._waiting.append(lease)
        finished = False
        try:
            self._arbitrate()
            await lease.granted.wait()
            with lease.scope:
                yield lease
                finished = True
        finally:
            if self._holder is not lease:
                self._waiting.remove(lease)
            else:
                try:
                    if not finished:
                        await self._stop_motors()
                finally:
                    self._holder = None
                    self._arbitrate()

    def _arbitrate(self) -> None:
        if not self._waiting:
            return
        best = max(self._waiting, key=lambda lease: (lease.priority, -lease.ticket))
        if self._holder is None:
            self._waiting.remove(best)
            self._holder = best
            best.granted.set()
        elif best.priority > self._holder.priority:
            self._holder.scope.cancel()
