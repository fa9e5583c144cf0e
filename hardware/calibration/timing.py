"""The video's delay and the motors' speed, from one move."""

import numpy as np
import trio

from activevision.hardware.driver import Axes
from activevision.hardware.steering import POLL_S, STILL, offset
from activevision.hardware.unit import FINE, Unit
from activevision.runtime.stillness import LONGEST_DELAY_S
from activevision.runtime.system import alongside
from activevision.vision.registration import same_view, thumbnail

MARGIN_S = 0.05  # too long a delay only wastes time; too short a one gives old pictures


async def timed_move(unit: Unit, goal: Axes) -> tuple[float | None, float]:
    """From the last reading at rest to the first changed picture; and the top speed, in its own units."""
    start, old = await unit.steering.read(), thumbnail(await unit.picture())
    readings = [(trio.current_time(), start)]
    changed_at_s: list[float] = []

    changed = trio.Event()

    async def read() -> None:
        while True:
            position = await unit.steering.read()
            readings.append((trio.current_time(), position))
            await trio.sleep(POLL_S)

    async def watch() -> None:
        while not changed_at_s:
            develop, arrived_at_s = await unit.video.next_picture(), trio.current_time()
            if not same_view(await unit.compute(lambda develop=develop: thumbnail(develop()), 0.005), old):  # type: ignore[misc]
                changed_at_s.append(arrived_at_s)
        changed.set()

    async with alongside(read, watch):
        await unit.steering.go(unit.limited(goal), FINE)
        await unit.steering.starts_from(start, np.array([True, True, False]))
        await unit.steering.feedback.at_rest()
        with trio.move_on_after(LONGEST_DELAY_S):
            await changed.wait()
    times_s, away = np.array(
        [(time_s, np.abs(offset(position, start))[:2].max()) for time_s, position in readings]
    ).T
    resting_s = times_s[max(int(np.argmax(away > STILL[0])) - 1, 0)]
    speed = np.abs(away[3:] - away[:-3]) / (times_s[3:] - times_s[:-3])
    return float(max(changed_at_s[0] - resting_s, 0) + MARGIN_S) if changed_at_s else None, float(
        speed.max(initial=0)
    )
