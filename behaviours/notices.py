"""What the long-running behaviours report."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from activevision.behaviours.findings import SearchResult
from activevision.recognition.sighting import Hypothesis

Kind = Literal["found", "lost", "absent", "incomplete", "position", "motion", "appeared", "moved", "gone"]


@dataclass(frozen=True, eq=False)
class Notice:
    kind: Kind
    target: str | None = None
    hypothesis: Hypothesis | None = None
    earlier: Hypothesis | None = None  # where a thing that moved was
    reason: str | None = None


Notify = Callable[[Notice], Awaitable[None]]


async def announce(results: Sequence[SearchResult], notify: Notify) -> None:
    for result in results:
        for verdict in result.objects:
            await notify(Notice("found", result.target, verdict.hypothesis))
        if result.status != "found":
            await notify(Notice(result.status, result.target, reason=result.unfinished))
