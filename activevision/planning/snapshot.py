"""The whole state of a search, as the planner and the worker threads get it: a value that never changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from activevision.arrays import Array
from activevision.geometry.frames import Pose
from activevision.memory.coverage import Glimpse, thing_likelihoods
from activevision.memory.grid import Footprint, Grid
from activevision.planning.agenda import MOST_RESTARTS, Agenda
from activevision.planning.belief import EDGE_LENGTHS
from activevision.planning.looks import Cover
from activevision.vision.clarity import Fault

Failure = Fault | Literal["silent", "out of reach"]

FEATURELESS = ("blank", "blurred")  # these may be the scene's doing: a plain wall, or a patch of sunlight
TROUBLES: dict[Failure, str] = {
    "dark": "camera {} found it too dark to see; turn a light on, or uncover the lens",
    "overexposed": "camera {} was dazzled; shade it, or lower its exposure",
    "blank": "camera {} gave a blank picture; uncover its lens, and check its video",
    "blurred": "camera {} gave a blurred picture; check its focus, and clean its lens",
    "frozen": "camera {} gave the same picture after it had moved; check its video and its motors",
    "silent": "camera {} gave no picture; check it",
    "out of reach": "camera {} cannot turn to a place that needs a close look; narrow [search]",
}


def trouble(camera: str, failure: Failure) -> str:
    return TROUBLES[failure].format(repr(camera))


@dataclass(frozen=True, eq=False)
class Attempt:
    """One camera's part in one look at the region."""

    camera: str
    cover: Cover
    failure: Failure | None
    seen: Array  # the points of the grid that it was credited with
    plain: bool = False  # its picture was featureless, and is believed

    @property
    def pose(self) -> Pose:
        return self.cover.goals[self.camera]

    def featureless_at(self, pose: Pose) -> bool:
        return self.pose == pose and self.failure in FEATURELESS


@dataclass(frozen=True, eq=False)
class Snapshot:
    agendas: tuple[Agenda, ...]  # one for each target
    attempts: tuple[Attempt, ...] = ()

    @property
    def grid(self) -> Grid:
        return self.agendas[0].coverage.grid

    @property
    def unsettled(self) -> list[int]:
        return [index for index, agenda in enumerate(self.agendas) if not agenda.settled]

    @property
    def trouble(self) -> str | None:
        """Why the last view that was never made good failed."""
        last = {(each.camera, each.pose): each for each in self.attempts if each.cover.purpose != "witness"}
        failed = [trouble(each.camera, each.failure) for each in last.values() if each.failure]
        return failed[-1] if failed else None

    def with_agenda(self, index: int, agenda: Agenda) -> Self:
        """If it has begun again, views that were taken before may be taken again."""
        again = self.agendas[index].restarts < agenda.restarts <= MOST_RESTARTS
        agendas = (*self.agendas[:index], agenda, *self.agendas[index + 1 :])
        return replace(self, agendas=agendas, attempts=() if again else self.attempts)

    def vouched_for(self, camera: str, pose: Pose) -> bool:
        """Whether the camera has shown detail elsewhere since it first gave a featureless picture here.

        A plain wall and a covered lens look alike. The wall is still blank after the camera has been
        seen to work.
        """
        own = [each for each in self.attempts if each.camera == camera]
        first = next((i for i, each in enumerate(own) if each.featureless_at(pose)), None)
        return first is not None and any(not each.failure and not each.plain for each in own[first:])

    def with_views(self, cover: Cover, glimpses: Sequence[Glimpse], indices: Sequence[int]) -> Self:
        """Credits the agendas at `indices` with what each picture really showed."""
        snapshot, by_camera = self, {glimpse.camera: glimpse for glimpse in glimpses}
        for camera in cover.goals:
            if glimpse := by_camera.get(camera):
                snapshot = snapshot._with_view(cover, glimpse, indices)
            else:
                silent = Attempt(camera, cover, "silent", np.zeros(0, int))
                snapshot = replace(snapshot, attempts=(*snapshot.attempts, silent))
        return snapshot

    def _with_view(self, cover: Cover, glimpse: Glimpse, indices: Sequence[int]) -> Self:
        camera, fault, grid = glimpse.camera, glimpse.sight.fault, self.grid
        plain = fault in FEATURELESS and self.vouched_for(camera, cover.goals[camera])
        size_m = min(agenda.target.size_m for agenda in self.agendas)
        footprint = glimpse.footprint(grid, EDGE_LENGTHS * size_m if cover.closer else 0)
        shares = glimpse.shares(grid.points_m[footprint.indices])
        shown = glimpse.sight.clarity.lit_at(shares) | grid.masked[footprint.indices]
        if cover.purpose == "witness" or (fault in ("blank", "blurred", "frozen") and not plain):
            shown[:] = False
        failure = None if plain or (shown.all() and shown.any()) else fault
        snapshot = self.with_frozen(camera) if fault == "frozen" else self
        # Blur takes a thing's contrast away too, so a blurred place is never taken for a bare one.
        likelihoods = thing_likelihoods(glimpse.sight.shot.bgr, shares[shown]).clip(float(fault == "blurred"))
        snapshot = snapshot._credited(footprint.only(shown), likelihoods, indices)
        attempt = Attempt(camera, cover, failure, footprint.indices[shown], plain)
        return replace(snapshot, attempts=(*snapshot.attempts, attempt))

    def _credited(self, footprint: Footprint, likelihoods: Array, indices: Sequence[int]) -> Self:
        agendas = tuple(
            replace(each, coverage=each.coverage.with_view(footprint, likelihoods)) if i in indices else each
            for i, each in enumerate(self.agendas)
        )
        return replace(self, agendas=agendas)

    def with_frozen(self, camera: str) -> Self:
        """The video may have stopped on the way to the camera's last view, so that is withdrawn too."""
        last = next((each for each in reversed(self.attempts) if each.camera == camera), None)
        if last is None or last.failure:
            return self
        withdrawn = replace(last, failure="frozen", seen=last.seen[:0])
        return replace(
            self,
            agendas=tuple(replace(each, coverage=each.coverage.without(last.seen)) for each in self.agendas),
            attempts=tuple(withdrawn if each is last else each for each in self.attempts),
        )
