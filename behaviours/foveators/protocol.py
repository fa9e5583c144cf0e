"""What a search may ask of a head, whichever way it takes a close look."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from activevision.behaviours.recognition import Recognition
from activevision.geometry.camera import CameraSpec
from activevision.memory.coverage import Glimpse
from activevision.memory.things import Candidate, Verdict
from activevision.planning.agenda import Agenda
from activevision.planning.looks import Poses
from activevision.planning.odds import Foveation
from activevision.planning.proposals import Proposed
from activevision.planning.snapshot import Failure

BYSTANDER_LOG_ODDS = -3.0  # something else in a close-up that earns a look of its own


@dataclass(frozen=True, eq=False)
class Survey:
    glimpses: Sequence[Glimpse]
    # Says what they hold of one target. It needs no camera, so the head may move on meanwhile.
    propose: Callable[[Recognition], Awaitable[Proposed]]


@dataclass(frozen=True, eq=False)
class Examined:
    verdict: Verdict
    bystanders: Sequence[Candidate] = ()  # whatever else the close look showed
    moved: bool = False  # what was proposed is no longer there
    blank: bool = False  # the picture had no edges, so it can tell of nothing but that


@dataclass(frozen=True)
class SawNothing:
    camera: str
    failure: Failure


class Foveator(Protocol):
    """`survey` and `examine` move the head, so call them while holding the gaze."""

    @property
    def foveation(self) -> Foveation: ...

    @property
    def cameras(self) -> Mapping[str, CameraSpec]:
        """As they serve for looking the region over, by the name of their `Eye`."""

    @property
    def tasks(self) -> Sequence[Callable[[], Awaitable[None]]]:
        """These run for as long as it is used."""

    async def survey(self, goals: Poses) -> Survey: ...

    async def examine(
        self, recognition: Recognition, agenda: Agenda, candidate: Candidate
    ) -> Examined | SawNothing: ...
