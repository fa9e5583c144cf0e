"""A camera's first move, out and back: whether its position can be believed, and how late its video is.

It is small and of a fixed size, so it is safe whatever the camera reports and however late the picture.
"""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import trio

from activevision.arrays import Image
from activevision.errors import DeviceError
from activevision.geometry.lens import Lens
from activevision.hardware.bursts import FIRST_S, SLOW
from activevision.hardware.driver import Axes, Move, Refused
from activevision.hardware.steering import STARTS_WITHIN_S, TURNING, Steering, undone_on_failure
from activevision.hardware.video.shape import Shaped
from activevision.hardware.witness import witnessed
from activevision.runtime.clock import Compute
from activevision.runtime.stillness import LONGEST_DELAY_S, until_still
from activevision.vision.keypoints import Keypoints
from activevision.vision.registration import thumbnail
from activevision.vision.rotations import GUESSED_HFOV_RAD, LEAST_MATCHES, landmarks, shift_and_scale

STEP_DEG, LANDMARKS_COST_S = 3.0, 0.05
SAME_DELAY_S, SAME_PLACE = 0.7, 0.03  # the second is a share of the picture's width
LEAST_EDGE = 3.0  # grey levels
Undo = Callable[[], Awaitable[object]]


def shows_detail(bgr: Image) -> bool:
    """Enough to see a move by. Noise in the dark, or a caption, has landmarks but few broad edges."""
    edges = np.percentile(np.abs(np.diff(thumbnail(bgr))), 95)
    return bool(edges > LEAST_EDGE) and len(landmarks(bgr).pixels) >= 2 * LEAST_MATCHES


@dataclass(frozen=True)
class Outcome:
    turned: bool  # whether the position followed
    delay_s: float | None  # None if the picture did not
    consistent: bool = True  # whether the way back looked like the way out


class Trial:
    def __init__(self, steering: Steering, video: Shaped, compute: Compute, private: bool) -> None:
        """`steering` goes by the camera's own position. If `private`, only that is watched, if it works."""
        self._steering, self._driver, self._video, self._compute = steering, steering.driver, video, compute
        self._private = private
        self._start: Axes | None = None
        self._refusal: Refused | None = None
        self._accepted = False

    async def run(self) -> Outcome:
        """Raises DeviceError unless the camera can be steered, by its position or else by its picture."""
        if await self._driver.position():
            self._start = await self._steering.feedback.at_rest()
        watching = not self._private and await self._has_detail()
        outcome = Outcome(False, None)
        if self._start:
            # These can be undone whatever the position says. An absolute move from a false one cannot.
            outcome = await self._there_and_back(("relative", "continuous"), watching)
            blind = self._accepted and not watching
            if not outcome.turned and outcome.delay_s is None and not blind:
                outcome = await self._there_and_back(("absolute",), watching)
            if outcome.turned and (not watching or (outcome.delay_s is not None and outcome.consistent)):
                return outcome
        kinds: Sequence[Move] = ("continuous",)
        if outcome.turned and outcome.delay_s is not None:
            kinds = ("relative", "continuous", "absolute")
        return await self._again(kinds, outcome)

    async def _again(self, kinds: Sequence[Move], first: Outcome) -> Outcome:
        if self._refusal and not self._accepted:
            raise self._refusal
        if not await self._has_detail():
            raise DeviceError(
                "the camera's position is missing or does not change, and its picture shows too little to"
                " steer by; point it at a lit scene with detail, and check that PTZ is enabled"
            )
        outcome = first
        for _ in range(2):
            if not outcome.consistent:
                await trio.sleep(LONGEST_DELAY_S)  # moves from before the run may still be on their way
            outcome = await self._there_and_back(kinds, True)
            if outcome.consistent:
                break
        if outcome.delay_s is not None:
            return outcome
        if self._refusal and not self._accepted:
            raise self._refusal
        if first.turned or outcome.turned:
            raise DeviceError(
                "the camera's position changes, but its picture does not; check that the video is this"
                f" camera's own, is live, and is at most {LONGEST_DELAY_S:.0f} s late"
            )
        if first.delay_s is not None:
            raise DeviceError(
                "the camera's position never changes, and it has no timed moves to steer it by the picture;"
                " update its firmware, or try another protocol"
            )
        raise DeviceError("the camera accepts moves and stays put; check that PTZ is enabled and unlocked")

    async def _landmarks(self) -> Keypoints:
        develop = await self._video.next_picture()
        return await self._compute(lambda: landmarks(develop()), LANDMARKS_COST_S)

    async def _has_detail(self) -> bool:
        develop = await self._video.next_picture()
        return await self._compute(lambda: shows_detail(develop()), LANDMARKS_COST_S)

    async def _at_rest(self, delay_s: float) -> Keypoints:
        await trio.sleep(delay_s if delay_s > SAME_DELAY_S else 0)
        await until_still(self._video.next_picture, lambda develop: develop(), self._compute, gap_s=0.15)
        return await self._landmarks()

    async def _there_and_back(self, kinds: Sequence[Move], watching: bool) -> Outcome:
        if not (kinds := [kind for kind in kinds if kind in self._driver.facts.moves]):
            return Outcome(False, None)
        video, undos = self._video if watching else None, list[Undo]()

        async def undo() -> None:
            while undos:
                await undos.pop()()

        before = await self._landmarks() if watching else None
        async with undone_on_failure(undo), witnessed(self._driver, video, self._compute) as out:
            for index, kind in enumerate(kinds):
                if undos:
                    await undo()
                    await trio.sleep(STARTS_WITHIN_S)  # the next move would cut it short, and nothing tells
                # The way alternates, in case the camera is at a limit that it does not tell.
                if await self._nudge(kind, (-1) ** index, undos):
                    break
            out_s = await out.delay_s() if watching and self._accepted else None
            away = None if out_s is None else await self._at_rest(out_s)
        if before is None or away is None or out_s is None:
            await undo()
            return Outcome(out.turned, None)
        async with undone_on_failure(undo), witnessed(self._driver, video, self._compute) as back:
            await undo()
            back_s = await back.delay_s()
        delay_s = max(out_s, back_s or 0)
        left, returned = (self._apart(before, seen) for seen in (away, await self._at_rest(delay_s)))
        consistent = (
            back_s is not None and abs(out_s - back_s) < SAME_DELAY_S and returned < max(left / 2, SAME_PLACE)
        )
        return Outcome(out.turned, delay_s, consistent)

    def _apart(self, a: Keypoints, b: Keypoints) -> float:
        """In widths of the picture; 1 if they do not overlap."""
        moved = shift_and_scale(a, b, Lens(*self._video.size_px, GUESSED_HFOV_RAD))
        return math.hypot(*moved[0]) / self._video.size_px[0] if moved else 1.0

    async def _nudge(self, kind: Move, sign: int, undos: list[Undo]) -> bool:
        """Whether the position followed. The way back is added to `undos`."""
        steering, facts, start = self._steering, self._driver.facts, self._start or Axes(0, 0, 0)
        middle = np.mean([facts.pan_deg or (0, 0), facts.tilt_deg or (0, 0)], axis=1)
        way = np.r_[np.where(np.array(start[:2]) > middle, -sign, sign), 0]

        async def send(way: np.ndarray) -> None:
            if kind == "continuous":
                await steering.run_motors(way * [SLOW, 0, 0], np.array([FIRST_S[SLOW], 0, 0]))
            elif kind == "relative":
                await self._driver.go_by(Axes(*(STEP_DEG * way).tolist()))
            else:
                await self._driver.go_to(Axes(*(start + STEP_DEG * way).tolist()))

        try:
            await send(way)
        except Refused as refusal:
            self._refusal = refusal
            return False
        self._accepted = True
        undos.append(partial(self._driver.go_to, start) if kind == "absolute" else partial(send, -way))
        if not self._start or not await steering.starts_from(start, TURNING):
            return False
        undos[-1] = partial(steering.arrive, start)
        await steering.feedback.at_rest()
        return True
