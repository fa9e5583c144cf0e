"""One search: cover the region, examine the candidates, stop when sure, and put the cameras back."""

import math
from dataclasses import dataclass

import trio

from activevision.behaviours import survey
from activevision.behaviours.agenda import Agenda
from activevision.behaviours.attention import attend
from activevision.behaviours.binocular.search import FOVEAL, WIDE, StereoSearch
from activevision.behaviours.findings import Candidate, Event, SearchResult, Status
from activevision.behaviours.foveation import examine
from activevision.behaviours.ledger import PRIORITY, Ledger
from activevision.behaviours.recognition import Recognition
from activevision.behaviours.saccade import move
from activevision.geometry.region import Region
from activevision.recognition.fusion import suppress
from activevision.runtime.channels import Events
from activevision.runtime.messages import Frame
from activevision.runtime.protocols import Recogniser
from activevision.runtime.system import System, together

URGENT_LOG_ODDS = 0.0  # a candidate this likely interrupts the survey
BYSTANDER_LOG_ODDS = -1.0  # something else in a close-up that earns a look of its own


@dataclass(frozen=True)
class Request:
    recogniser: Recogniser
    region: Region  # as the first camera sees it
    find_all: bool = False
    timeout_s: float = math.inf
    most_saccades: int | None = None


async def find_object(system: System, request: Request, events: Events[Event] | None = None) -> SearchResult:
    started_s, saccades = trio.current_time(), system.saccades
    home = [(await eye.poses.current()).pose for eye in system.eyes]
    recognition = Recognition(request.recogniser, system.compute)
    ledger = Ledger(recognition, system.eyes[0].spec, request.region, request.find_all, events or Events())
    with trio.move_on_after(request.timeout_s) as timeout:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(recognition.run)
            nursery.start_soon(ledger.inhibition.run)
            if system.stereo:
                await StereoSearch(system, system.stereo, ledger, request.most_saccades).run()
            else:
                await _search(system, ledger)
            nursery.cancel_scope.cancel()
    elapsed_s, saccades = trio.current_time() - started_s, system.saccades - saccades
    async with system.gaze.lease(PRIORITY):
        await together(lambda pair: move(*pair), zip(system.eyes, home, strict=True))

    by_hypothesis = {verdict.hypothesis: verdict for verdict in ledger.verdicts}
    distinct = [by_hypothesis[hypothesis] for hypothesis in suppress(list(by_hypothesis))]
    objects = [verdict for verdict in distinct if verdict.accepted][: None if request.find_all else 1]
    status: Status = "found" if objects else "absent"
    unfinished = None if objects else ledger.unfinished
    status = "incomplete" if unfinished else status
    if timeout.cancelled_caught and (request.find_all or not objects):
        status, unfinished = (
            "incomplete",
            f"the time ran out after {request.timeout_s:g} s; raise --timeout or narrow [search]",
        )
    rejected = [verdict for verdict in distinct if not verdict.accepted]
    mounts = {eye.spec.name: eye.spec.mount for eye in system.eyes}
    mounts |= dict.fromkeys((WIDE, FOVEAL), system.eyes[0].spec.mount) if system.stereo else {}
    return SearchResult(
        status, request.recogniser.target.name, saccades, elapsed_s, objects, rejected, mounts, unfinished
    )


async def _search(system: System, ledger: Ledger) -> None:
    start = (await system.eyes[0].poses.current()).pose
    views = survey.plan([eye.spec for eye in system.eyes], ledger.region, start, ledger.target.size_m)
    # Looking for all of them gains nothing by interrupting the survey.
    agenda = Agenda(ledger.inhibition, math.inf if ledger.find_all else URGENT_LOG_ODDS)
    send_look, looks = trio.open_memory_channel[list[Frame]](1)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(survey.survey, system, views, send_look)
        nursery.start_soon(
            attend,
            looks,
            len(views),
            ledger.in_region,
            ledger.recognition,
            system.compute,
            agenda,
            ledger.events,
        )
        while not ledger.satisfied and (candidate := await agenda.next()):
            async with system.gaze.lease(PRIORITY) as lease:
                verdict, bystanders = await examine(system, ledger.recognition, candidate)
            if lease.preempted:
                agenda.add(candidate)
                continue
            await ledger.decide(verdict)
            for hypothesis in filter(ledger.in_region, bystanders):
                if hypothesis.log_odds > BYSTANDER_LOG_ODDS:
                    agenda.add(Candidate(hypothesis))
        nursery.cancel_scope.cancel()
