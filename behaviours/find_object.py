"""One search: cover the region, examine the candidates, stop when sure, and put the cameras back."""

import math
from dataclasses import dataclass

import trio

from activevision.behaviours import survey
from activevision.behaviours.agenda import Agenda
from activevision.behaviours.attention import attend
from activevision.behaviours.findings import Candidate, Event, SearchResult, Status, Verdict
from activevision.behaviours.foveation import SURE_LOG_ODDS, examine
from activevision.behaviours.inhibition import Inhibition
from activevision.behaviours.recognition import Recognition
from activevision.behaviours.saccade import move
from activevision.geometry.region import Region
from activevision.recognition.fusion import suppress
from activevision.recognition.sighting import Hypothesis
from activevision.runtime.channels import Events
from activevision.runtime.messages import Frame
from activevision.runtime.protocols import Recogniser
from activevision.runtime.system import System, together

PRIORITY = survey.PRIORITY + 1
URGENT_LOG_ODDS = 0.0  # a candidate this likely interrupts the survey
BYSTANDER_LOG_ODDS = -1.0  # something else in a close-up that earns a look of its own
REGION_MARGIN_RAD = math.radians(1.5)


@dataclass(frozen=True)
class Request:
    recogniser: Recogniser
    region: Region  # as the first camera sees it
    find_all: bool = False
    timeout_s: float = math.inf


async def find_object(system: System, request: Request, events: Events[Event] | None = None) -> SearchResult:
    started_s, saccades = trio.current_time(), system.saccades
    home = [(await eye.poses.current()).pose for eye in system.eyes]
    verdicts: list[Verdict] = []
    with trio.move_on_after(request.timeout_s) as timeout:
        await _search(system, request, events or Events(), verdicts)
    elapsed_s, saccades = trio.current_time() - started_s, system.saccades - saccades
    async with system.gaze.lease(PRIORITY):
        await together(lambda pair: move(*pair), zip(system.eyes, home, strict=True))

    by_hypothesis = {verdict.hypothesis: verdict for verdict in verdicts}
    distinct = [by_hypothesis[hypothesis] for hypothesis in suppress(list(by_hypothesis))]
    objects = [verdict for verdict in distinct if verdict.accepted][: None if request.find_all else 1]
    status: Status = "found" if objects else "absent"
    unfinished = None
    if timeout.cancelled_caught and (request.find_all or not objects):
        status, unfinished = (
            "incomplete",
            f"the time ran out after {request.timeout_s:g} s; raise --timeout or narrow [search]",
        )
    rejected = [verdict for verdict in distinct if not verdict.accepted]
    mounts = {eye.spec.name: eye.spec.mount for eye in system.eyes}
    return SearchResult(
        status, request.recogniser.target.name, saccades, elapsed_s, objects, rejected, mounts, unfinished
    )


async def _search(system: System, request: Request, events: Events[Event], verdicts: list[Verdict]) -> None:
    """Verdicts are appended as they come, so that they outlive a time-out."""
    first = system.eyes[0].spec
    start = (await system.eyes[0].poses.current()).pose
    views = survey.plan(
        [eye.spec for eye in system.eyes], request.region, start, request.recogniser.target.size_m
    )
    recognition, inhibition = Recognition(request.recogniser, system.compute), Inhibition()
    # Looking for all of them gains nothing by interrupting the survey.
    agenda = Agenda(inhibition, math.inf if request.find_all else URGENT_LOG_ODDS)

    def in_region(hypothesis: Hypothesis) -> bool:
        sighting = hypothesis.seen_by(first.name)
        ray = (
            sighting.ray
            if sighting
            else hypothesis.likely_point_m(recognition.target.size_m) - first.mount.position_m
        )
        return request.region.contains(*first.mount.aim(ray), REGION_MARGIN_RAD)

    send_look, looks = trio.open_memory_channel[list[Frame]](1)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(recognition.run)
        nursery.start_soon(inhibition.run)
        nursery.start_soon(survey.survey, system, views, send_look)
        nursery.start_soon(attend, looks, len(views), in_region, recognition, system.compute, agenda, events)
        while candidate := await agenda.next():
            async with system.gaze.lease(PRIORITY) as lease:
                verdict, bystanders = await examine(system, recognition, candidate)
            if lease.preempted:
                agenda.add(candidate)
                continue
            inhibition.add(candidate.hypothesis)
            inhibition.add(verdict.hypothesis)
            if not in_region(verdict.hypothesis):
                continue
            verdicts.append(verdict)
            await events.publish(verdict)
            if verdict.hypothesis.log_odds >= SURE_LOG_ODDS and not request.find_all:
                break
            for hypothesis in filter(in_region, bystanders):
                if hypothesis.log_odds > BYSTANDER_LOG_ODDS:
                    agenda.add(Candidate(hypothesis))
        nursery.cancel_scope.cancel()
