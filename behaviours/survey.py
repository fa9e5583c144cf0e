"""Covers the search region in wide views."""

import math
from collections.abc import Sequence

import trio

from activevision.behaviours.saccade import saccade
from activevision.geometry.frames import Pose
from activevision.geometry.region import Region
from activevision.runtime.messages import Frame
from activevision.runtime.protocols import CameraSpec
from activevision.runtime.system import System

PRIORITY = 0
WIDEST_RAD = math.radians(50)  # any wider, and a tool across the room is too small to propose
CONVERGENCE_M = 4.0  # the other cameras look at the point this far along the first one's axis


def plan(cameras: Sequence[CameraSpec], region: Region, start: Pose) -> list[list[Pose]]:
    """For each wide view, every camera's pose. The first view is the corner nearest to `start`."""
    first = cameras[0]
    hfov_rad = first.reachable(Pose(0, 0, WIDEST_RAD)).hfov_rad
    tiles = region.tiles(first.lens(hfov_rad))
    here = (start.pan_rad, start.tilt_rad)
    views = []
    for tile in tiles if math.dist(tiles[0], here) <= math.dist(tiles[-1], here) else reversed(tiles):
        point_m = first.mount.position_m + CONVERGENCE_M * first.mount.ray(*tile)
        views.append(
            [Pose(*camera.mount.aim(point_m - camera.mount.position_m), hfov_rad) for camera in cameras]
        )
    return views


async def survey(
    system: System, views: Sequence[Sequence[Pose]], looks: trio.MemorySendChannel[list[Frame]]
) -> None:
    """The head travels to the next view while the last is recognised. A pre-empted view is taken again."""
    with looks:
        for goals in views:
            frames = None
            while frames is None:
                async with system.gaze.lease(PRIORITY):
                    frames = await saccade(system, goals)
            await looks.send(frames)
