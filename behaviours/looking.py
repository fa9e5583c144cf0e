"""One search's own moves, and whether each picture that they bring can be believed."""

import math
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from activevision.behaviours.saccade import saccade
from activevision.errors import ActiveVisionError, DeviceError
from activevision.geometry.frames import Pose, angle_between
from activevision.geometry.view import View
from activevision.memory.coverage import Sight
from activevision.recognition.sighting import Shot
from activevision.runtime.gaze import Lease
from activevision.runtime.system import Eye, System, together
from activevision.vision.clarity import Clarity, clarity

CLARITY_COST_S = 0.005
# A picture cannot stay the same through this much of a turn or a zoom. Worn motors may lose a few degrees.
MOVED_SHARE, MOVED_RAD, MOVED_ZOOM = 0.1, math.radians(4), 1.15


class OutOfMoves(ActiveVisionError):
    pass


def _moved(before: View, after: View) -> bool:
    turn_rad = angle_between(before.world_from_camera[:, 2], after.world_from_camera[:, 2])
    zoom = abs(math.log(before.lens.hfov_rad / after.lens.hfov_rad))
    return turn_rad > max(MOVED_SHARE * after.lens.hfov_rad, MOVED_RAD) or zoom > math.log(MOVED_ZOOM)


class Looking:
    def __init__(self, system: System, most_moves: int | None = None) -> None:
        self.system, self.moves, self._most_moves = system, 0, most_moves or math.inf
        self._last: dict[str, tuple[View, Clarity]] = {}  # by camera: its newest picture that was no repeat

    @property
    def spent(self) -> bool:
        return self.moves >= self._most_moves

    def count_move(self) -> None:
        if self.spent:
            raise OutOfMoves("the saccades ran out; raise --max-saccades")
        self.moves += 1

    @asynccontextmanager
    async def lease(self, priority: int) -> AsyncIterator[Lease]:
        """Of the gaze. Moves that another behaviour cut short are not held against the search."""
        moves = self.moves
        async with self.system.gaze.lease(priority) as lease:
            yield lease
        if lease.preempted:
            self.moves = moves

    async def note_start(self, eye: Eye, name: str) -> None:
        """Video that froze before the search shows only against the picture from before the first move."""
        if name not in self._last:
            with suppress(DeviceError):
                frame = await eye.frames.current()
                self._last[name] = frame.view, await self.system.compute(lambda: clarity(frame.bgr), 0)

    async def look(self, goals: Mapping[Eye, Pose]) -> list[Sight]:
        """From each camera that gives a picture. Call this while holding the gaze."""
        self.count_move()
        await together(lambda eye: self.note_start(eye, eye.spec.name), goals)
        return await self.appraised([frame.shot for frame in await saccade(self.system, goals)])

    async def appraised(self, shots: Sequence[Shot]) -> list[Sight]:
        clarities = await self.system.compute(lambda: [clarity(shot.bgr) for shot in shots], CLARITY_COST_S)
        sights = []
        for shot, each in zip(shots, clarities, strict=True):
            view, last = self._last.get(shot.camera, (None, None))
            if view and last and each.repeats(last):
                if last.fault == "frozen" or _moved(view, shot.view):
                    each = replace(each, fault="frozen")
                    self._last[shot.camera] = view, each
            else:
                self._last[shot.camera] = shot.view, each
            sights.append(Sight(shot, each))
        return sights
