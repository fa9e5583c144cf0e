"""The Python interface. `import activevision` gives these names."""

import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path

import trio

from activevision.app.output.results import describe
from activevision.app.recognisers import Teacher, load_recogniser
from activevision.app.rigs import runner
from activevision.app.rigs.choice import Rig, find_rig
from activevision.arrays import Image
from activevision.behaviours import gaze_goals
from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.findings import SearchResult
from activevision.behaviours.gaze_goals import Angles, Goal, Pixel, Point
from activevision.defaults import CONFIDENCE
from activevision.errors import ActiveVisionError, DeviceError, InputError
from activevision.geometry.region import Region
from activevision.memory.things import Verdict
from activevision.planning.answer import Status
from activevision.recognition.detection import Detection, Target
from activevision.recognition.protocols import Recogniser
from activevision.runtime.gaze import PRIORITY
from activevision.runtime.messages import Frame
from activevision.runtime.system import System

__all__ = [
    "ActiveVisionError",
    "Angles",
    "Cameras",
    "Detection",
    "DeviceError",
    "Found",
    "Frame",
    "InputError",
    "Pixel",
    "Point",
    "Recogniser",
    "Result",
    "Target",
    "find_object",
    "load_recogniser",
    "open_cameras",
]

Where = str | PathLike[str] | None


@dataclass(frozen=True, eq=False)
class Found:
    probability: float
    position_m: tuple[float, float, float] | None
    camera: str
    pan_deg: float
    tilt_deg: float
    zone: str | None
    bgr: Image = field(repr=False)  # the close-up or, if it had none, the view that proposed it
    box_px: tuple[float, float, float, float] | None = field(repr=False)  # in `bgr`, if it shows there


@dataclass(frozen=True)
class Result:
    status: Status
    target: str
    saccades: int
    elapsed_s: float
    objects: list[Found]
    doubtful: list[Found]
    rejected: list[Found] = field(repr=False)
    reason: str | None  # why it is unsure or incomplete

    @property
    def unfinished(self) -> str | None:
        """The reason, if it is incomplete."""
        return self.reason if self.status == "incomplete" else None


def _result(result: SearchResult) -> Result:
    def found(verdict: Verdict) -> Found:
        each, lead = (
            describe(verdict.hypothesis, result.mounts, result.zones),
            verdict.hypothesis.sightings[0],
        )
        return Found(
            each["probability"],
            each["position_m"] and tuple(each["position_m"]),
            each["camera"],
            each["pan_deg"],
            each["tilt_deg"],
            each["zone"],
            verdict.close_up.bgr,
            tuple(lead.detection.box_px.tolist()) if lead.shot is verdict.close_up else None,
        )

    objects, doubtful, rejected = (
        list(map(found, side)) for side in (result.objects, result.doubtful, result.rejected)
    )
    return Result(
        result.status,
        result.target,
        result.saccades,
        result.elapsed_s,
        objects,
        doubtful,
        rejected,
        result.reason,
    )


@dataclass(frozen=True)
class Cameras:
    """A running rig, for trio code. Tasks may share it: the higher priority has the gaze."""

    system: System
    region: Region
    teacher: Teacher | None = None  # knows a scenario's taught targets

    async def find(
        self,
        target: str | Recogniser,
        *,
        find_all: bool = False,
        timeout_s: float | None = None,
        confidence: float = CONFIDENCE,
        priority: int = PRIORITY,
    ) -> Result:
        if not 0.5 <= confidence < 1:
            raise InputError("confidence must be from 0.5 to just under 1")
        recogniser = (
            await self.system.compute(lambda: load_recogniser(target, teacher=self.teacher), 0)
            if isinstance(target, str)
            else target
        )
        request = Request(
            [recogniser], self.region, find_all, timeout_s, confidence=confidence, priority=priority
        )
        return _result((await find_objects(self.system, request))[0])

    async def look_at(
        self, goal: Goal, *, hfov_deg: float | None = None, priority: int = PRIORITY
    ) -> list[Frame]:
        """Each camera's first frame at rest."""
        return await gaze_goals.look_at(self.system, goal, hfov_deg, priority)

    async def frame(self, camera: int = 0) -> Frame:
        """The next one, wherever the camera points."""
        return await self.system.eyes[camera].frames.next()


def _rig(rig: Where, scenario: Where, seed: int | None) -> Rig:
    return find_rig(None if rig is None else fspath(rig), None if scenario is None else Path(scenario), seed)


@asynccontextmanager
async def open_cameras(
    rig: Where = None, *, scenario: Where = None, seed: int | None = None
) -> AsyncIterator[Cameras]:
    """In real time. If the block fails or is cancelled, the motors stop."""
    chosen = await trio.to_thread.run_sync(_rig, rig, scenario, seed)
    async with runner.open_rig(chosen) as (system, region):
        yield Cameras(system, region, chosen.teacher)


def find_object(
    target: str | Recogniser,
    rig: Where = None,
    *,
    scenario: Where = None,
    seed: int | None = None,
    detector: str = "auto",
    find_all: bool = False,
    timeout_s: float | None = None,
    confidence: float = CONFIDENCE,
) -> Result:
    """Blocks until the search ends. It runs in a thread of its own, so a notebook or asyncio may call it."""
    chosen = _rig(rig, scenario, seed)
    recogniser = load_recogniser(target, detector, chosen.teacher) if isinstance(target, str) else target
    outcome: Future[Result] = Future()
    interrupted = threading.Event()

    async def behaviour(system: System, region: Region) -> Result:
        return await Cameras(system, region).find(
            recogniser, find_all=find_all, timeout_s=timeout_s, confidence=confidence
        )

    def work() -> None:
        try:
            outcome.set_result(runner.on_rig(chosen, behaviour, interrupted=interrupted))
        except BaseException as error:
            outcome.set_exception(error)

    (thread := threading.Thread(target=work)).start()
    try:
        return outcome.result()
    finally:
        interrupted.set()  # Ctrl-C reaches only this thread; the motors must have stopped before it goes on
        with suppress(KeyboardInterrupt):
            thread.join()
