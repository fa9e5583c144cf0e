"""How fast the simulated stereo head's vergence settles, and its depth recovers from a knock."""

import math
from dataclasses import replace

import numpy as np
import trio

from activevision.arrays import Array
from activevision.behaviours.binocular.fixation import fixate
from activevision.behaviours.sensing import open_system
from activevision.bench.settings import Figures, Settings
from activevision.geometry.binocular import LEFT, RIGHT
from activevision.runtime import clock
from activevision.runtime.stereo import StereoEyes
from activevision.runtime.system import System, alongside
from activevision.sim.mesh import Material
from activevision.sim.objects import materials
from activevision.sim.objects.shapes import lathe
from activevision.sim.rigs import HEAD_HARDWARE, STEREO_HEAD, built_in_rig
from activevision.sim.scene import Thing
from activevision.sim.sites import SITES
from activevision.sim.stereo_head import StereoGimbal
from activevision.sim.workshop import workshop
from activevision.sim.world import World

SITE = SITES["table-top"]
PRESET_ERROR = 0.05  # of the range: about 13 px of foveal disparity
FRAMES, APPROACH_M_S, KNOCK_DEG, RECOVERY_S = 5, 0.15, 1.0, 2.0
KINDS = ("textured", "plain", "shiny", "approaching")


def true_disparity_px(world: World, head: StereoGimbal, time_s: float) -> float:
    """Of the surface midway between the two foveal pictures' centres."""
    left, right = (head.true_view(time_s, side, True) for side in (LEFT, RIGHT))
    depth_m, disparity_px = world.truth(left, time_s).depth_m, 0.0
    for _ in range(2):
        pixel = np.rint(left.lens.centre_px + np.array([disparity_px / 2, 0])).astype(int).clip(0, 479)
        ray = left.rays(pixel)
        point_m = left.position_m + ray * depth_m[pixel[1], pixel[0]] / (ray @ left.world_from_camera[:, 2])
        disparity_px = float(pixel[0] - right.project(point_m)[0])
    return disparity_px


async def _vergence_px(
    system: System, eyes: StereoEyes, world: World, head: StereoGimbal, kind: str, sign: int
) -> float:
    thing = world.thing(kind.replace("approaching", "textured"))
    near_side_m = thing.centre_m - [thing.model.size_m[0] / 2, 0, 0]
    steps = await fixate(system, eyes, SITE.eye_m + (near_side_m - SITE.eye_m) * (1 + sign * PRESET_ERROR))
    towards = (SITE.eye_m - near_side_m) / math.dist(SITE.eye_m, near_side_m)

    async def approach() -> None:
        started_s = trio.current_time()
        while True:
            await trio.sleep(1 / HEAD_HARDWARE.frame_hz)
            world.move(
                trio.current_time(),
                thing.name,
                thing.position_m + towards * APPROACH_M_S * (trio.current_time() - started_s),
            )

    moving = kind == "approaching"
    async with alongside(*[approach] * moving):
        due_s = steps[0].frame.exposed_at_s + (1.0 if moving else (FRAMES - 1.1) / HEAD_HARDWARE.frame_hz)
        frame = steps[min(FRAMES, len(steps)) - 1].frame
        while frame.exposed_at_s < due_s:
            frame = await eyes.foveal.next()
    return abs(true_disparity_px(world, head, frame.exposed_at_s))


async def _depth_error(eyes: StereoEyes, world: World, head: StereoGimbal) -> float:
    """Of the median ratio of measured to true depth, within 2.5 m: the part that calibration causes."""
    depth = await eyes.depth.next()
    true_view = replace(
        depth.map.view, world_from_camera=head.neck.true_view(depth.frame.exposed_at_s).world_from_camera
    )
    true_m = world.truth(true_view).depth_m
    return abs(float(np.nanmedian((depth.map.depth_m / true_m)[true_m < 2.5])) - 1)


def trial(settings: Settings, seed: int) -> Array:
    """The disparity left for each kind of object; then the depth's error before and after a knock."""
    rng = np.random.default_rng(seed)
    finishes = {
        "textured": materials.printed(rng, 256),
        "plain": Material(np.full((1, 1, 3), materials.colour(rng), np.uint8), 0.0),
        "shiny": replace(materials.steel(rng), gloss=0.9),
    }
    things = [
        Thing(
            name, name, lathe([(0, 0.045), (0.16, 0.045)], finish), SITE.table_m + np.array([-0.26, y_m, 0])
        )
        for (name, finish), y_m in zip(finishes.items(), (0, 0.25, -0.25), strict=True)
    ]
    world = World(workshop(rng, settings.stock, [], 8, "table-top", things))
    rig = built_in_rig(STEREO_HEAD, world, HEAD_HARDWARE, seed, SITE)

    async def main(compute: clock.Compute) -> Array:
        async with open_system(rig.head, compute) as system:
            eyes, head = system.stereo, rig.stereo
            assert eyes and head
            await trio.sleep(1.0)
            errors = [await _depth_error(eyes, world, head)]
            axis = np.eye(3)[seed % 3] * rng.choice([-1, 1])
            head.knock(knocked_s := trio.current_time(), int(rng.integers(2)), math.radians(KNOCK_DEG) * axis)
            await trio.sleep_until(knocked_s + RECOVERY_S - 0.15)
            errors.append(await _depth_error(eyes, world, head))
            await trio.sleep(1.0)
            return np.array(
                [await _vergence_px(system, eyes, world, head, k, rng.choice([-1, 1])) for k in KINDS]
                + errors
            )

    return clock.run(main, seed)


def run(settings: Settings) -> Figures:
    trials = np.array(settings.across_cores(trial, settings.room_seeds(6), "Fixations"))
    names = [f"vergence_{kind}_px" for kind in KINDS] + ["depth_error", "depth_error_after_knock"]
    return {
        f"{name}{suffix}": float(summary(column))
        for name, column in zip(names, trials.T, strict=True)
        for suffix, summary in (("", np.median), ("_worst", np.max))
    }
