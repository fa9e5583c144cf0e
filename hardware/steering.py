"""Takes any camera to a position: by absolute moves where they work, else relative, else timed ones."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Protocol

import numpy as np
import trio

from activevision.arrays import Array
from activevision.errors import ActiveVisionError, DeviceError
from activevision.hardware.bursts import Bursts
from activevision.hardware.driver import Axes, Driver, Move, Refused
from activevision.runtime.clock import Pace

POLL_S, STABLE_S, STARTS_WITHIN_S, LONGEST_MOVE_S = 0.04, 0.25, 1.5, 30.0
STILL, EVIDENT = np.array([0.02, 0.02, 0.0005]), np.array([0.5, 0.5, 0.01])
MOST_STEPS, MOST_BURSTS, MOST_FRUITLESS = 4, 60, 5
STOP_TRIES, RENEW_S = 2, 0.4  # a continuous move that is not renewed is meant to end by itself
FINE, NOISE = Axes(0.2, 0.2, 0.004), np.array([0.08, 0.08, 0.001])
TURNING = np.array([True, True, False])


class Lost(DeviceError):
    """The feedback cannot tell where the last move ended."""


class Feedback(Protocol):
    async def read(self) -> Axes: ...

    async def at_rest(self, expected: Axes | None = None) -> Axes:
        """Wait for the camera to stand still."""

    def longest_step(self, position: Axes) -> Array:
        """How far it may move, on each axis, between two readings at rest."""


def offset(goal: Axes, position: Axes) -> Array:
    return np.subtract(goal, position)


@asynccontextmanager
async def undone_on_failure(undo: Callable[[], Awaitable[object]]) -> AsyncIterator[None]:
    """Not when cancelled or interrupted: whoever does that wants the camera to stop."""
    try:
        yield
    except Exception:
        with suppress(ActiveVisionError):
            await undo()
        raise


class Encoders:
    """Arrival is a position that stands still. Cameras' own status flags often lie."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    async def read(self) -> Axes:
        if (position := await self._driver.position()) is None:
            raise DeviceError("the camera stopped reporting its position; restart it")
        return position

    async def at_rest(self, expected: Axes | None = None) -> Axes:
        resting, since_s = await self.read(), trio.current_time()
        with trio.move_on_after(LONGEST_MOVE_S):
            while trio.current_time() - since_s < STABLE_S:
                await trio.sleep(POLL_S)
                if (np.abs(offset(position := await self.read(), resting)) > STILL).any():
                    resting, since_s = position, trio.current_time()
            return position
        raise DeviceError("the camera does not come to rest; check that nothing else steers it")

    def longest_step(self, position: Axes) -> Array:
        return np.full(3, np.inf)


class Steering:
    def __init__(self, driver: Driver, feedback: Feedback, moves: tuple[Move, ...]) -> None:
        self.driver, self.feedback, self.moves = driver, feedback, list(moves)
        self.bursts = [Bursts() for _ in Axes._fields]
        self._proven = self._owes_a_stop = False

    async def read(self) -> Axes:
        if self._owes_a_stop:
            await self.stop()
        return await self.feedback.read()

    async def stop(self) -> None:
        """Works while cancelled. If the camera cannot be reached, it is stopped as soon as it can be."""
        self._owes_a_stop = True
        with trio.CancelScope(shield=True):
            await self.driver.stop()
        self._owes_a_stop = False

    async def go(self, goal: Axes, tolerance: Axes) -> None:
        """An absolute move returns once accepted; the others, when they have done what they can."""
        methods: dict[Move, Callable] = {
            "absolute": self._absolute,
            "relative": self._relative,
            "continuous": self._timed,
        }
        while self.moves:
            try:
                return await methods[self.moves[0]](goal, np.array(tolerance))
            except Refused:
                if self._proven or len(self.moves) == 1:
                    raise
                self.moves.pop(0)

    async def arrive(self, goal: Axes) -> Axes:
        """Where the camera came to rest."""
        before = await self.read()
        await self.go(goal, FINE)
        if (far := np.abs(offset(goal, before)) > EVIDENT).any():
            await self.starts_from(before, far)
        return await self.feedback.at_rest()

    async def starts_from(self, before: Axes, axes: Array) -> bool:
        """Whether one of these axes begins to move."""
        with trio.move_on_after(STARTS_WITHIN_S):
            async for _ in Pace(1 / POLL_S):
                if (np.abs(offset(await self.feedback.read(), before)) > STILL)[axes].any():
                    return True
        return False

    async def _confirm(self, before: Axes, step: Array) -> None:
        """Some cameras accept a kind of move and stay put, or zoom when told to turn."""
        turning = (np.abs(step) > EVIDENT) & TURNING
        if turning.any() and not self._proven:
            if not await self.starts_from(before, turning):
                raise Refused(
                    "the camera accepts moves and stays put; check that PTZ is enabled and unlocked"
                )
            self._proven = True

    async def _absolute(self, goal: Axes, tolerance: Array) -> None:
        before = goal if self._proven else await self.feedback.read()
        await self.driver.go_to(goal)
        await self._confirm(before, offset(goal, before))

    async def _relative(self, goal: Axes, tolerance: Array) -> None:
        """A relative move's units need not be those of the position, so each step corrects the last."""
        position, gains = await self.feedback.at_rest(), np.ones(3)
        for _ in range(MOST_STEPS):
            if (np.abs(step := offset(goal, position)) <= tolerance).all():
                return
            await self.driver.go_by(Axes(*(step / gains).tolist()))
            await self._confirm(position, step)
            before, position = position, await self.feedback.at_rest()
            moved = offset(position, before)
            telling = (np.abs(step) > EVIDENT) & (np.abs(moved) > STILL)
            gains[telling] *= moved[telling] / step[telling]

    async def _timed(self, goal: Axes, tolerance: Array) -> None:
        position = await self.feedback.at_rest()
        nearest, fruitless = np.abs(offset(goal, position)), np.zeros(3)
        for _ in range(MOST_BURSTS):
            step = offset(goal, position)
            # An axis that gets no nearer is at its limit, or can do no better.
            step[(np.abs(step) <= tolerance) | (fruitless >= MOST_FRUITLESS)] = 0
            if not step.any():
                return
            reach = self.feedback.longest_step(position)
            if step[2] > 0 and (np.abs(step[:2]) > reach[:2] / 2).any():
                step[2] = 0  # travel while the view is wide
            position = await self._burst(position, step.clip(-reach, reach))
            left = np.abs(offset(goal, position))
            costs = [MOST_FRUITLESS / 2 if axis.stalled else 1 for axis in self.bursts]
            fruitless = np.where(left < nearest - STILL, 0, fruitless + (step != 0) * costs)
            nearest = np.minimum(nearest, left)

    async def run_motors(self, speeds: Array, seconds: Array) -> None:
        """Each for its own time. They are stopped whatever happens: no camera is trusted to time out."""
        try:
            started_s, elapsed_s = None, 0.0
            renewals_s = np.arange(RENEW_S, seconds.max() - RENEW_S / 4, RENEW_S)
            for end_s in np.union1d(seconds[seconds > 0], renewals_s):
                if started_s and trio.current_time() >= started_s + end_s:
                    elapsed_s = end_s  # a camera that is slow to answer must not make the burst longer
                    continue
                await self.driver.drive(Axes(*(speeds * (seconds > elapsed_s)).tolist()))
                started_s, elapsed_s = started_s or trio.current_time(), end_s
                await trio.sleep_until(started_s + end_s)
        finally:
            for _ in range(STOP_TRIES):
                with suppress(DeviceError):
                    await self.stop()
                    break

    async def _burst(self, position: Axes, step: Array) -> Axes:
        plans = [
            axis.plan(distance) if distance else (0, 0)
            for axis, distance in zip(self.bursts, step, strict=True)
        ]
        speeds, seconds = np.array(plans).T
        await self.run_motors(speeds, seconds)
        try:
            after = await self.feedback.at_rest(Axes(*(position + step).tolist()))
        except Lost:
            await self.run_motors(-speeds, seconds)  # back to a view that is known
            raise
        for axis, speed, run_s, moved, least in zip(
            self.bursts, speeds, seconds, offset(after, position), NOISE, strict=True
        ):
            if speed:
                axis.note(speed, run_s, moved, least)
        return after
