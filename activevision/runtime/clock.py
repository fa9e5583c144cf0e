"""Real time and virtual time, and how heavy work is run under each."""

import atexit
import math
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Protocol, Self, TypeVar

import trio
import trio.testing

T = TypeVar("T")

_working: set[threading.Event] = set()


class Compute(Protocol):
    async def __call__(self, work: Callable[[], T], cost_s: float) -> T: ...


async def compute_in_thread(work: Callable[[], T], cost_s: float) -> T:
    # The work is pure, so abandoning it is safe, and stopping the motors need not wait for it.
    def tracked() -> T:
        _working.add(done := threading.Event())
        try:
            return work()
        finally:
            done.set()
            _working.discard(done)

    return await trio.to_thread.run_sync(tracked, abandon_on_cancel=True)


@atexit.register
def _let_work_end() -> None:
    """A thread that is still inside OpenCV when Python exits aborts the process, and spoils its status."""
    for done in list(_working):
        done.wait()


async def compute_inline(work: Callable[[], T], cost_s: float) -> T:
    """For virtual time, whose clock would jump past every deadline while a thread worked."""
    await trio.sleep(cost_s)
    return work()


async def compute_measured(work: Callable[[], T], cost_s: float) -> T:
    """For benchmarks in virtual time: work is charged its processor time. The simulator's own is free."""
    started_s = time.process_time()
    result = work()
    await trio.sleep(time.process_time() - started_s if cost_s else 0)
    return result


class Pace:
    """`async for _ in Pace(rate_hz)` loops no faster than that. Lost time is not made up."""

    def __init__(self, rate_hz: float) -> None:
        self._period_s, self._due_s = 1 / rate_hz, -math.inf

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> None:
        await trio.sleep_until(self._due_s)
        self._due_s = max(self._due_s + self._period_s, trio.current_time() + self._period_s / 2)


@contextmanager
def _seeded_scheduler(seed: int) -> Iterator[None]:
    """trio shuffles its tasks on purpose. These two switches are private; a test watches over them."""
    scheduler = trio._core._run
    vars(scheduler)["_ALLOW_DETERMINISTIC_SCHEDULING"] = True
    scheduler._r.seed(seed)
    try:
        yield
    finally:
        vars(scheduler)["_ALLOW_DETERMINISTIC_SCHEDULING"] = False
        scheduler._r.seed()


def run(
    main: Callable[[Compute], Awaitable[T]], virtual_seed: int | None = None, inline: Compute = compute_inline
) -> T:
    """Run in real time, or with a seed in virtual time. Of several errors, the first is raised bare."""
    try:
        if virtual_seed is None:
            return trio.run(main, compute_in_thread)
        with _seeded_scheduler(virtual_seed):
            return trio.run(main, inline, clock=trio.testing.MockClock(autojump_threshold=0))
    except BaseExceptionGroup as group:
        raise first_error(group) from None


def first_error(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = (error.subgroup(KeyboardInterrupt) or error).exceptions[0]
    return error
