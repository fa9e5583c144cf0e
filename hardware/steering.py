"""Takes any camera to a position: by absolute moves where they work, else relative, else timed ones."""

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import numpy as np
import trio

from activevision.arrays import Array
from activevision.errors import DeviceError
from activevision.hardware.bursts import Bursts
from activevision.hardware.driver import Axes, Driver, Move, Refused
from activevision.runtime.clock import Pace

POLL_S, STABLE_S, STARTS_WITHIN_S, LONGEST_MOVE_S = 0.04, 0.25, 1.5, 30.0
STILL, EVIDENT = np.array([0.02, 0.02, 0.0005]), np.array([0.5, 0.5, 0.01])
MOST_STEPS, MOST_BURSTS, MOST_FRUITLESS = 4, 60, 5
STOP_TRIES = 2


class Feedback(Protocol):
    async def read(self) -> Axes: ...

    async def at_rest(self, expected: Axes | None = None) -> Axes:
        """Wait for the camera to stand still."""

    def longest_step(self, position: Axes) -> Array:
        """How far it may move, on each axis, between two readings at rest."""


def offset(goal: Axes, position: Axes) -> Array:
    return np.subtract(goal, position)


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

    async def starts_from(self, before: Axes, axes: Array) -> bool:
        """Whether one of these axes begins to move."""
        with trio.move_on_after(STARTS_WITHIN_S):
            async for _ in Pace(1 / POLL_S):
                if (np.abs(offset(await self.feedback.read(), before)) > STILL)[axes].any():
                    return True
        return False

    async def _confirm(self, before: Axes, step: Array) -> None:
        """Some cameras accept a kind of move and stay put, or zoom when told to turn."""
        turning = (np.abs(step) > EVIDENT) & [True, True, False]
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
            fruitless = np.where(left < nearest - STILL, 0, fruitless + (step != 0))
            nearest = np.minimum(nearest, left)

    async def run_motors(self, speeds: Array, seconds: Array) -> None:
        """Each for its own time. They are stopped whatever happens: no camera is trusted to time out."""
        try:
            started_s, elapsed_s = None, 0.0
            for end_s in np.unique(seconds[seconds > 0]):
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
        after = await self.feedback.at_rest(Axes(*(position + step).tolist()))
        for axis, speed, run_s, moved, least in zip(
            self.bursts, speeds, seconds, offset(after, position), 4 * STILL, strict=True
        ):
            if speed:
                axis.note(speed, run_s, moved, least)
        return after
