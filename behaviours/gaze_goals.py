"""Looks where a person or a program says: at angles, at a pixel, or at a point in the world."""

import math
from dataclasses import dataclass

import numpy as np

from activevision.behaviours.saccade import saccade
from activevision.defaults import USUAL_RANGE_M
from activevision.errors import InputError
from activevision.geometry.frames import Pose
from activevision.runtime.gaze import PRIORITY
from activevision.runtime.messages import Frame
from activevision.runtime.system import Eye, System


@dataclass(frozen=True)
class Angles:
    """As the first camera sees them."""

    pan_deg: float
    tilt_deg: float


@dataclass(frozen=True)
class Pixel:
    frame: Frame
    x: float
    y: float


@dataclass(frozen=True)
class Point:
    x_m: float
    y_m: float
    z_m: float


Goal = Angles | Pixel | Point


async def poses_for(system: System, goal: Goal, hfov_deg: float | None = None) -> dict[Eye, Pose]:
    """For each camera that is free. Without `hfov_deg`, each keeps its zoom."""
    match goal:
        case Angles(pan_deg, tilt_deg):
            mount = system.eyes[0].spec.mount
            point_m = mount.position_m + USUAL_RANGE_M * mount.ray(
                math.radians(pan_deg), math.radians(tilt_deg)
            )
        case Pixel(frame, x, y):
            point_m = frame.view.position_m + USUAL_RANGE_M * frame.view.rays([x, y])
        case Point(x_m, y_m, z_m):
            point_m = np.array([x_m, y_m, z_m])
    if not np.isfinite(point_m).all() or not 0 < (1 if hfov_deg is None else hfov_deg) < 180:
        raise InputError("a gaze goal needs finite numbers, and a field of view between 0 and 180 degrees")
    return {
        eye: eye.spec.towards(
            point_m,
            math.radians(hfov_deg) if hfov_deg else (await eye.poses.current()).pose.hfov_rad,
        )
        for eye in system.eyes
        if eye.usable
    }


async def look_at(
    system: System, goal: Goal, hfov_deg: float | None = None, priority: int = PRIORITY
) -> list[Frame]:
    """Each free camera's first frame at rest. If something takes the gaze, it looks again after that."""
    while True:
        async with system.gaze.lease(priority):
            if not system.errands:
                system.homes.clear()  # where it is sent is its home from now on
            return await saccade(system, await poses_for(system, goal, hfov_deg))
