"""The video's delay and the motors' speed, from one move."""

from activevision.hardware.driver import Axes
from activevision.hardware.unit import Unit
from activevision.hardware.witness import witnessed

MARGIN_S = 0.08  # too long a delay only wastes time; too short a one gives old pictures


async def timed_move(unit: Unit, goal: Axes) -> tuple[float | None, float]:
    """The delay, if the picture showed the move; and the top speed, in the camera's own units."""
    async with witnessed(unit.steering.driver, unit.video, unit.compute) as witness:
        await unit.steering.arrive(unit.limited(goal))
        delay_s = await witness.delay_s()
    await unit.settled()
    return None if delay_s is None else delay_s + MARGIN_S, witness.top_speed
