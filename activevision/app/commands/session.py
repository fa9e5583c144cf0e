"""What every `run` command has round its behaviour: the rig, the outlets, the recording and the live page."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from activevision.app.commands.options import RunOptions
from activevision.app.output import outlets
from activevision.app.output.announcer import Announcer, Pictures
from activevision.app.output.terminal import progress_console
from activevision.app.recognisers import load_recogniser
from activevision.app.rigs.choice import VirtualRig, find_rig
from activevision.app.rigs.patience import Patience
from activevision.app.rigs.runner import Listener, listened_to, on_rig
from activevision.app.targets import canonical
from activevision.behaviours.find_object import Request
from activevision.behaviours.findings import Event
from activevision.behaviours.notices import Notify, find_and_tell
from activevision.geometry.region import Region
from activevision.recognition.protocols import Recogniser
from activevision.runtime.channels import Events
from activevision.runtime.gaze import PRIORITY
from activevision.runtime.system import System, alongside

T = TypeVar("T")
ASKED_PRIORITY = PRIORITY + 2  # a search asked for on the live page outranks the run's own, and its events


@dataclass(frozen=True)
class Context:
    system: System
    request: Request
    events: Events[Event]
    notify: Notify


class Session:
    def __init__(
        self, options: RunOptions, targets: Sequence[str], default_scenario: str = "workshop"
    ) -> None:
        self.options, self.rig = (
            options,
            find_rig(options.rig, options.scenario, options.seed, default_scenario),
        )
        self._load = partial(load_recogniser, detector=options.detector, teacher=self.rig.teacher)
        loaded = map(self._load, dict.fromkeys(map(canonical, targets)))
        self.recognisers = list({each.target.name: each for each in loaded}.values())

    def introduce(self, verb: str) -> None:
        sought = ", ".join(f"{each.target.name} with the {each.name} detector" for each in self.recognisers)
        progress_console.print(f"{verb}{sought and ' '}{sought}, using {self.rig.description}.")

    def run(
        self,
        behaviour: Callable[[Context], Awaitable[T]],
        *,
        find_all: bool = False,
        listeners: Sequence[Listener] = (),
        endless: bool = False,
    ) -> T:
        """An endless behaviour prints its events, and keeps real time unless it has a time-out."""
        options = self.options
        if not isinstance(self.rig, VirtualRig):
            self.rig.patience = Patience(endless, options.timeout_s)
        with ExitStack() as stack:
            wanted: list[tuple[object, Callable[[], outlets.Outlet]]] = [
                (endless, outlets.standard_output),
                (options.webhook, partial(outlets.webhook, options.webhook or "")),
                (options.mqtt, partial(outlets.mqtt, options.mqtt or "")),
            ]
            receivers = [stack.enter_context(closing(make())).put for asked, make in wanted if asked]
            listener = recorder = None
            if options.view is not None:
                from activevision.app.service.server import listen

                listener = stack.enter_context(listen(options.listen, options.view))
                progress_console.print("Live page: http://{}:{}/".format(*listener.getsockname()))
            if options.record:
                from activevision.app.output.recording.recorder import Recorder
                from activevision.app.output.recording.teaching import lessons_of

                header = {
                    "rig": self.rig.description,
                    "find_all": find_all,
                    "confidence": options.confidence,
                    "recognisers": {r.target.name: r.name for r in self.recognisers},
                    **lessons_of(self.rig),
                }
                recorder = stack.enter_context(
                    closing(Recorder(options.record, options.keep_mb * 1e6, header))
                )
            pictures = Pictures(options.out, options.keep_mb * 1e6) if options.out and endless else None

            async def main(system: System, region: Region) -> T:
                timeout_s = None if endless else options.timeout_s
                request = Request(
                    self.recognisers, region, find_all, timeout_s, options.most_saccades, options.confidence
                )
                hearers, tasks = list(listeners), []
                notify = Announcer(system, pictures, receivers)
                if recorder:
                    recorder.start(system)
                    hearers.append(recorder.note)
                    receivers.append(recorder.announce)
                    tasks.append(partial(recorder.follow, system))
                if listener:
                    from activevision.app.service.server import LiveServer
                    from activevision.app.service.state import LiveState

                    def find(recogniser: Recogniser) -> Awaitable[object]:
                        asked = replace(
                            request,
                            recognisers=[recogniser],
                            find_all=False,
                            priority=ASKED_PRIORITY,
                        )
                        return find_and_tell(system, asked, events, notify)

                    state = LiveState(system, self.rig.description)
                    hearers.append(state.note)
                    receivers.append(state.announce)
                    tasks.append(partial(LiveServer(system, state, self._load, find).serve, listener))
                async with listened_to(system, hearers) as events, alongside(*tasks):
                    outcome = await behaviour(
                        Context(
                            system,
                            request,
                            events,
                            notify,
                        )
                    )
                return outcome

            return on_rig(
                self.rig,
                main,
                options.real_time or options.view is not None or (endless and not options.timeout_s),
            )
