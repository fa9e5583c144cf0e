"""One search, for one target or several: look until sure, and put the cameras back."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import trio

from activevision.behaviours.binocular.search import StereoSearch
from activevision.behaviours.findings import Event, SearchResult, conclude
from activevision.behaviours.ledger import PRIORITY, Ledger
from activevision.behaviours.recognition import Recognition
from activevision.behaviours.saccade import move
from activevision.behaviours.zoom.search import ZoomSearch
from activevision.defaults import CONFIDENCE
from activevision.errors import DeviceError
from activevision.geometry.frames import Pose
from activevision.geometry.region import Region
from activevision.runtime.channels import Events
from activevision.runtime.clock import first_error
from activevision.runtime.protocols import Recogniser
from activevision.runtime.system import Eye, System, alongside, together


@dataclass(frozen=True)
class Request:
    recognisers: Sequence[Recogniser]  # one for each target
    region: Region  # as the first camera sees it
    find_all: bool = False
    timeout_s: float | None = None
    most_saccades: int | None = None
    confidence: float = CONFIDENCE
    go_back: bool = True
    priority: int = PRIORITY


async def find_objects(
    system: System, request: Request, events: Events[Event] | None = None
) -> list[SearchResult]:
    """A result for each target. A camera that fails makes the search incomplete; it raises nothing."""
    started_s, saccades = trio.current_time(), system.saccades
    ledgers = [
        Ledger(
            Recognition(each, system.compute),
            system.eyes[0].spec,
            request.region,
            request.find_all,
            request.confidence,
            events or Events(),
            request.priority,
        )
        for each in request.recognisers
    ]
    home: dict[Eye, Pose] = {}

    async def note_home(eye: Eye) -> None:
        with suppress(DeviceError):
            home[eye] = (await eye.poses.current()).pose

    async def go_home(eye: Eye) -> None:
        if eye.spec.steerable and eye.usable and eye.taken_at_s < started_s:  # else it is theirs to leave
            with suppress(DeviceError):
                await move(eye, home[eye])

    await together(note_home, system.eyes)
    with trio.move_on_after(request.timeout_s or math.inf) as timeout:
        async with alongside(
            *(task for ledger in ledgers for task in (ledger.recognition.run, ledger.inhibition.run))
        ):
            if system.stereo:
                for ledger in ledgers:
                    try:
                        await StereoSearch(system, system.stereo, ledger, request.most_saccades).run()
                    except* DeviceError as errors:
                        ledger.unfinished = str(first_error(errors))
            else:
                await ZoomSearch(system, ledgers, request.most_saccades).run()
    elapsed_s, saccades = trio.current_time() - started_s, system.saccades - saccades
    if request.go_back:
        async with system.gaze.lease(request.priority):
            await together(go_home, home)
    late = (
        f"the time ran out after {request.timeout_s:g} s; raise --timeout or narrow [search]"
        if timeout.cancelled_caught
        else None
    )
    results = [_result(system, ledger, saccades, elapsed_s, late) for ledger in ledgers]
    for ledger, result in zip(ledgers, results, strict=True):
        await ledger.events.publish(result)
    return results


def _result(
    system: System, ledger: Ledger, saccades: int, elapsed_s: float, late: str | None
) -> SearchResult:
    target = ledger.target
    result = conclude(
        target.name,
        ledger.verdicts,
        ledger.find_all,
        late or ledger.unfinished,
        saccades,
        elapsed_s,
        system.mounts,
    )
    if result.objects:
        system.last_found_m[target.name] = result.objects[0].hypothesis.likely_point_m(target.size_m)
    return result
