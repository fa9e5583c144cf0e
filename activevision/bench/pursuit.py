"""Following a thing that turns, stops and passes behind others; and reacting to one that starts to move."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import trio
from numpy.random import Generator

from activevision.arrays import Array
from activevision.behaviours.notices import Notice
from activevision.behaviours.pursuit import Controller, Pursuit, offset_rad, predictive
from activevision.behaviours.saccade import saccade
from activevision.behaviours.sensing import open_system
from activevision.behaviours.watch import watch
from activevision.bench.settings import Figures, Settings
from activevision.geometry.frames import Pose, angle_between, direction, rotation
from activevision.recognition.detection import Detection
from activevision.recognition.sighting import Sighting
from activevision.runtime import clock
from activevision.runtime.system import alongside
from activevision.sim.gimbal import Hardware
from activevision.sim.objects import materials
from activevision.sim.objects.shapes import box
from activevision.sim.rigs import SimulatedRig, built_in_rig
from activevision.sim.scene import Light, Scene, Thing
from activevision.sim.sites import EYE_M
from activevision.sim.workshop import room
from activevision.sim.world import World
from activevision.vision.track_filter import TrackFilter

HARDWARE = Hardware(video_delay_s=0.2)
SPEEDS_DEG_S, START_S, DURATION_S, STEP_S = (5, 30), 3.0, 10.0, 0.02
ACCELERATION_DEG_S2 = 60
PAN_DEG, TILT_DEG = (-45, 45), (-48, -32)  # on the floor
FOLLOWER_GAINS_HZ = (2.0, 3.5)


def wandering(rng: Generator, speed_deg_s: float) -> Callable[[float], Array]:
    """From waypoint to waypoint, with a pause at some."""
    angles, velocity, track = np.array([0.0, -40.0]), np.zeros(2), []
    goal, pause_s = angles, START_S
    for _ in range(round((START_S + DURATION_S + 2) / STEP_S)):
        if pause_s <= 0 and math.dist(goal, angles) < 0.3 * speed_deg_s:
            goal = np.array(
                [
                    -np.sign(angles[0] or 1) * rng.uniform(0.2, 1) * min(PAN_DEG[1], 2.5 * speed_deg_s),
                    rng.uniform(*TILT_DEG),
                ]
            )
            pause_s = rng.choice([0, 0, 1.2]) * bool(velocity.any())
        pause_s -= STEP_S
        change = (
            0 if pause_s > 0 else (goal - angles) / (math.dist(goal, angles) + 1e-9) * speed_deg_s
        ) - velocity
        velocity = velocity + change * min(ACCELERATION_DEG_S2 * STEP_S / (np.linalg.norm(change) + 1e-9), 1)
        track.append(angles := angles + velocity * STEP_S)
    rays = direction(*np.radians(track).T)
    points_m = EYE_M - rays * EYE_M[2] / rays[:, 2:]
    return lambda time_s: np.array(
        [np.interp(time_s / STEP_S, np.arange(len(points_m)), axis) for axis in points_m.T]
    )


def _stage(settings: Settings, seed: int, path: Callable[[float], Array]) -> tuple[World, SimulatedRig]:
    """A hammer on a floor with posts to pass behind, and other tools lying about."""
    rng, stock = np.random.default_rng(seed), settings.stock
    things = [
        *room(rng, stock),
        Thing("target", "hammer", stock.hammer(rng), path(0), rotation(rng.uniform(1, 2.1))),
    ]
    for pan_rad in np.radians([-26, -9, 11, 30]):
        things.append(
            Thing(
                f"post {pan_rad}",
                "post",
                box([0.2, 0.2, 1.5], materials.wood(rng)),
                (EYE_M + 1.8 * direction(pan_rad, 0.0)) * [1, 1, 0],
            )
        )
    for index in range(25):
        kind, model = stock.clutter(rng, index % 2 == 0)
        spot_m = (EYE_M + rng.uniform(1.8, 4.6) * direction(rng.uniform(-1, 1), 0.0)) * [1, 1, 0]
        things += [Thing(f"clutter {index}", kind, model, spot_m, rotation(rng.uniform(0, 6.3)))] * (
            math.dist(spot_m, path(0)) > 0.5
        )
    world = World(Scene(tuple(things), Light.random(rng)))
    world.animate(0, "target", path)
    return world, built_in_rig("ptz", world, HARDWARE, seed)


def proportional(gain_hz: float, track: TrackFilter, pose: Pose, now_s: float) -> Array:
    """Turns towards where the thing was last seen. It is given the same tracker, and knows its own pose."""
    return gain_hz * offset_rad(track.angles_at(track.seen_at_s), pose)


async def _unheard(_: Notice) -> None:
    await trio.lowlevel.checkpoint()


def _followed(
    settings: Settings, seed: int, path: Callable[[float], Array], controller: Controller
) -> tuple[float, float, int]:
    """The share of the time centred, the mean error in degrees, and the changes of pose after the start."""
    world, rig = _stage(settings, seed, path)
    (gimbal,), thing, samples = rig.gimbals, world.thing("target"), []

    async def main(compute: clock.Compute) -> None:
        async with open_system(rig.head, compute) as system:
            (eye,) = system.eyes
            (frame,) = await saccade(system, {eye: Pose(0, math.radians(-40), math.radians(44))})
            size_px = thing.model.size_m.max() / math.dist(thing.centre_m, EYE_M) * frame.view.lens.focal_px
            # As a person's click would; finding it is another benchmark's business.
            start = Sighting(frame.shot, Detection.around(frame.view.project(thing.centre_m), size_px, 3))
            async with alongside(Pursuit(system, eye, settings.recogniser, start, _unheard, controller).run):
                await trio.sleep_until(START_S)
                while (now_s := trio.current_time()) < START_S + DURATION_S:
                    view, centre_m = gimbal.true_view(now_s), world.placed(thing, now_s).centre_m
                    centred = (np.abs(view.project(centre_m) / view.lens.centre_px - 1) < 1 / 3).all()
                    samples.append(
                        (
                            centred,
                            angle_between(view.world_from_camera[:, 2], centre_m - EYE_M),
                            gimbal.reading(now_s),
                        )
                    )
                    await trio.sleep(0.05)

    clock.run(main, seed)
    centred, errors_rad, poses = zip(*samples, strict=True)
    return float(np.mean(centred)), math.degrees(np.mean(errors_rad)), len(set(poses)) - 1


def _reaction_s(settings: Settings, seed: int) -> float:
    """From when a thing near the edge of the view starts to move, to the command for the saccade."""
    rng = np.random.default_rng(seed)
    ray, start_s = direction(math.radians(rng.choice([-19, 19])), math.radians(-37)), rng.uniform(1.5, 2)
    spot_m = EYE_M - ray * EYE_M[2] / ray[2]
    _, rig = _stage(
        settings, seed, lambda time_s: spot_m + np.array([0.5, 0.2, 0]) * max(time_s - start_s, 0)
    )
    commands_s: list[float] = []

    async def main(compute: clock.Compute) -> None:
        async with open_system(rig.head, compute) as system:
            system.eyes[0].commands.append(lambda _: commands_s.append(trio.current_time()))
            async with alongside(partial(watch, system, replace(rig.region, tilt_rad=(-1, 0)), _unheard)):
                await trio.sleep(start_s + 1)

    clock.run(main, seed)
    return min(commands_s) - start_s if commands_s and min(commands_s) > start_s else 10.0


def trial(settings: Settings, job: tuple[int, float]) -> list[float]:
    seed, speed_deg_s = job
    path = wandering(np.random.default_rng(seed), speed_deg_s)
    centred, error_deg, _ = _followed(settings, seed, path, predictive)
    followers = [
        _followed(settings, seed, path, partial(proportional, gain_hz))[1] for gain_hz in FOLLOWER_GAINS_HZ
    ]
    return [centred, error_deg, _reaction_s(settings, seed), *followers]


def run(settings: Settings) -> Figures:
    seeds = settings.room_seeds(6)
    trials = np.array(
        settings.across_cores(
            trial, list(zip(seeds, np.linspace(*SPEEDS_DEG_S, len(seeds)), strict=True)), "Paths"
        )
    )
    centred, error_deg, _, *followers_deg = trials.mean(0).tolist()
    spot_m = wandering(np.random.default_rng(0), 5)(0)
    return {
        "paths": len(trials),
        "centred": centred,
        "error_deg": error_deg,
        "follower_error_deg": min(followers_deg),
        "error_ratio": min(followers_deg) / error_deg,
        "reaction_s": float(trials[:, 2].max()),
        "moves_when_still": _followed(settings, seeds[0], lambda _: spot_m, predictive)[2],
    }
