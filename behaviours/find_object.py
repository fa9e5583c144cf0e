"""One search, for one target or several: look until sure, put the cameras back, and give the answers."""

import math
from collections.abc import Callable

import trio

from activevision.behaviours.errands import errand
from activevision.behaviours.findings import Event, SearchResult
from activevision.behaviours.search import Request, Search
from activevision.planning.answer import answer
from activevision.runtime.channels import Events
from activevision.runtime.system import System

__all__ = ["Request", "find_objects"]


async def find_objects(
    system: System,
    request: Request,
    events: Events[Event] | None = None,
    keep: Callable[[list[SearchResult]], object] = lambda _: None,
) -> list[SearchResult]:
    """A result for each target. A camera that fails makes the search incomplete; it raises nothing.

    `keep` is given the results as soon as there are any: before the cameras go back, and also if the
    search is cancelled.
    """
    events, started_s = events or Events(), trio.current_time()
    search = Search(system, request, events)
    stopped: str | None = "the search was interrupted; run it again"
    async with errand(system, request.priority, request.go_back):
        try:
            with trio.move_on_after(request.timeout_s or math.inf) as timeout:
                stopped = await search.run()
            if timeout.cancelled_caught:
                stopped = (
                    f"the time ran out after {request.timeout_s:g} s; raise --timeout or narrow [search]"
                )
        finally:
            keep(results := _results(system, request, search, stopped, trio.current_time() - started_s))
    for result in results:
        await events.publish(result)
    return results


def _results(
    system: System, request: Request, search: Search, stopped: str | None, elapsed_s: float
) -> list[SearchResult]:
    results = []
    for recogniser, evidence in zip(request.recognisers, search.evidence(stopped), strict=True):
        target, given = recogniser.target, answer(evidence, request.find_all, request.confidence)
        if given.objects:
            system.last_found_m[target.name] = given.objects[0].hypothesis.likely_point_m(target.size_m)
        results.append(
            SearchResult(
                **vars(given),
                target=target.name,
                evidence=evidence,
                saccades=search.looking.moves,
                elapsed_s=elapsed_s,
                mounts=system.mounts,
                zones=system.zones,
            )
        )
    return results
