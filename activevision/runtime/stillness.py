"""Tells from the picture alone that a move has ended, however late the video."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import trio

from activevision.arrays import Array, Image
from activevision.runtime.clock import Compute
from activevision.vision.registration import same_view, thumbnail

T = TypeVar("T")
LONGEST_DELAY_S, SETTLING_S, GLANCE_COST_S = 10.0, 3.0, 0.005


async def until_still(
    next_one: Callable[[], Awaitable[T]],
    picture: Callable[[T], Image],
    compute: Compute,
    left_behind: T | None = None,
    gap_s: float = 0.1,
    longest_s: float = SETTLING_S,
    patience_s: float = LONGEST_DELAY_S,
) -> T:
    """The first that is like the one `gap_s` before it, and unlike the view that was left behind.

    A blank wall looks the same before and after, and waits out `patience_s`. A view that never stands
    still is taken `longest_s` after it first differed from the old one.
    """

    async def glance(one: T) -> Array:
        return await compute(lambda: thumbnail(picture(one)), GLANCE_COST_S)

    started_s, old = trio.current_time(), None if left_behind is None else await glance(left_behind)
    last, fresh_at_s = await glance(await next_one()), started_s
    while True:
        await trio.sleep(gap_s)
        new, now_s = await glance(one := await next_one()), trio.current_time()
        if old is not None and now_s < started_s + patience_s and same_view(new, old):
            fresh_at_s = now_s
        elif same_view(new, last) or now_s > fresh_at_s + longest_s:
            return one
        last = new
