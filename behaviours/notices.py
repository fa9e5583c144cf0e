"""What the long-running behaviours report."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

import trio

from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.findings import Event, SearchResult
from activevision.memory.things import Verdict
from activevision.recognition.sighting import Hypothesis
from activevision.runtime.channels import Events
from activevision.runtime.system import System, open_tasks

Kind = Literal[
    "found", "lost", "absent", "unsure", "incomplete", "position", "motion", "appeared", "moved", "gone"
]


@dataclass(frozen=True, eq=False)
class Notice:
    kind: Kind
    target: str | None = None
    hypothesis: Hypothesis | None = None
    earlier: Hypothesis | None = None  # where a thing that moved was
    reason: str | None = None


Notify = Callable[[Notice], Awaitable[None]]


def of_result(result: SearchResult) -> Notice:
    """An unsure one shows the likeliest of its doubtful candidates."""
    best = next(iter(result.objects if result.status == "found" else result.doubtful), None)
    shown = best.hypothesis if best and result.status != "incomplete" else None
    return Notice(result.status, result.target, shown, reason=result.reason)


async def find_and_tell(
    system: System,
    request: Request,
    events: Events[Event],
    notify: Notify,
    keep: Callable[[list[SearchResult]], object] = lambda _: None,
) -> list[SearchResult]:
    """Each find is told when it is confirmed, and any other answer at the end."""

    async def relay(channel: trio.MemoryReceiveChannel[Event]) -> None:
        async for event in channel:
            await events.publish(event)
            if isinstance(event, Verdict) and event.accepted and event.target:
                await notify(Notice("found", event.target.name, event.hypothesis))
            elif isinstance(event, SearchResult) and event.status != "found":
                await notify(of_result(event))

    own: Events[Event] = Events()
    with own.subscribe() as channel:
        async with open_tasks() as nursery:
            nursery.start_soon(relay, channel)
            results = await find_objects(system, request, own, keep)
            own.close()
    return results
