"""One whole search, as benchmarks and tests run it."""

from collections.abc import Sequence

from activevision.app.rigs.choice import Rig
from activevision.app.rigs.runner import Listener, listened_to, on_rig
from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.findings import SearchResult
from activevision.geometry.region import Region
from activevision.recognition.protocols import Recogniser
from activevision.runtime.system import System


def search(
    rig: Rig,
    recogniser: Recogniser,
    *,
    find_all: bool = False,
    timeout_s: float | None = None,
    listeners: Sequence[Listener] = (),
) -> SearchResult:
    async def behaviour(system: System, region: Region) -> SearchResult:
        async with listened_to(system, listeners) as events:
            (result,) = await find_objects(system, Request([recogniser], region, find_all, timeout_s), events)
        return result

    return on_rig(rig, behaviour)
