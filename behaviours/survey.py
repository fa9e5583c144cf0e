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
WIDEST_RAD = math.radians(50)
CONVERGENCE_M = 4.0  # the other cameras look at the point this far along the first one's axis
# Views narrow until the target would be this long at that distance; recognisers shrink wider pictures.
TARGET_PX, USEFUL_WIDTH_PX = 50, 1024


def plan(cameras: Sequence[CameraSpec], region: Region, start: Pose, size_m: float) -> list[list[Pose]]:
    """For each wide view, every camera's pose. The first view is the corner nearest to `start`."""
    first = cameras[0]
    fine_enough_rad = size_m / CONVERGENCE_M * min(first.width_px, USEFUL_WIDTH_PX) / TARGET_PX
    hfov_rad = first.reachable(Pose(0, 0, min(WIDEST_RAD, fine_enough_rad))).hfov_rad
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
