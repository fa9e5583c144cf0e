"""The planner against sweeps and random looks, with one camera and the same recogniser."""

import math
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
import trio
from scipy.special import logit

from activevision.app.rigs.choice import VirtualRig
from activevision.app.rigs.runner import open_rig
from activevision.behaviours.find_object import Request, find_objects
from activevision.behaviours.saccade import saccade
from activevision.bench.judging import lies_on
from activevision.bench.scoring import Scored, average_precision, judge
from activevision.bench.settings import Figures, Settings, loaded
from activevision.defaults import CONFIDENCE
from activevision.geometry.frames import Pose
from activevision.geometry.lens import magnified
from activevision.geometry.region import Region
from activevision.planning.answer import Status
from activevision.planning.first_pass import TILE_SLACK
from activevision.recognition.fusion import recognise, suppress
from activevision.recognition.protocols import Recogniser
from activevision.recognition.sighting import Hypothesis
from activevision.runtime import clock
from activevision.runtime.system import System
from activevision.sim.gimbal import Hardware
from activevision.sim.objects.catalogue import make
from activevision.sim.rigs import built_in_rig
from activevision.sim.scene import Thing
from activevision.sim.sites import WIDE
from activevision.sim.workshop import workshop
from activevision.sim.world import World

# Each word, and the kinds of thing that it fairly names. None but the hammer was used in tuning.
TARGETS = {
    "hammer": ("hammer",),
    "screwdriver": ("screwdriver", "chisel"),
    "drill": ("drill",),
    "scissors": ("scissors",),
    "wrench": ("wrench", "spanner", "ratchet"),
    "spatula": ("spatula",),
    "bottle": ("bottle",),
    "mug": ("mug", "cup"),
    "clamp": ("clamp",),
    "magnifying glass": ("magnifier",),
}
TUNING_TARGETS = {
    "hammer": ("hammer",),
    "pliers": ("pliers",),
    "saw": ("saw",),
    "pitcher": ("pitcher",),
    "padlock": ("padlock",),
    "bowl": ("bowl",),
    "can opener": ("can_opener",),
    "brush": ("brush", "paintbrush"),
}
REGION = Region.of_degrees((-57, 63), (-46, -11))
SWEEPS = {"wide": 1, "sweep_2x": 2, "sweep_3x": 3}
RANDOM_ZOOM = 2

T = TypeVar("T")
Seen = dict[Pose, tuple[list[Hypothesis], float]]  # with the seconds that it took


@dataclass(frozen=True)
class Job:
    seed: int
    word: str
    present: bool
    compared: bool


@dataclass(frozen=True)
class Outcome:
    scored: Scored
    moves: int
    elapsed_s: float
    status: Status

    @property
    def found(self) -> bool:
        return self.status == "found"

    @property
    def right(self) -> bool:
        return self.found and self.scored.true[int(np.argmax(self.scored.log_odds))]


def room(settings: Settings, seed: int, word: str, count: int) -> tuple[World, list[Thing]]:
    kind, *_ = kinds = (TARGETS | TUNING_TARGETS)[word]
    rng, stock = np.random.default_rng(seed), replace(settings.stock, without=frozenset(kinds))
    model = stock.hammer(rng) if kind == "hammer" else settings.stock.of_kind(rng, kind) or make(kind, rng)
    scene = workshop(rng, stock, [Thing("target", kind, model)] * count)
    return World(scene), scene.of_kind(kind)


def _outcome(
    hypotheses: Sequence[Hypothesis], things: list[Thing], moves: int, elapsed_s: float, status: Status
) -> Outcome:
    distinct = suppress(hypotheses)
    hits = [[lies_on(each, thing) for thing in things] for each in distinct]
    return Outcome(judge([each.log_odds for each in distinct], hits, len(things)), moves, elapsed_s, status)


def _timed(rig: VirtualRig, behaviour: Callable[[System], Awaitable[T]]) -> T:
    async def main(compute: clock.Compute) -> T:
        async with open_rig(rig, compute) as (system, _):
            return await behaviour(system)

    return clock.run(main, rig.seed, clock.compute_measured)


async def _planned(recogniser: Recogniser, things: list[Thing], system: System) -> Outcome:
    (result,) = await find_objects(system, Request([recogniser], REGION))
    hypotheses = [verdict.hypothesis for verdict in result.ranking]
    return _outcome(hypotheses, things, result.saccades, result.elapsed_s, result.status)


async def _swept(
    recogniser: Recogniser, things: list[Thing], poses: list[Pose], seen: Seen, system: System
) -> Outcome:
    """It travels while it thinks, and stops when it is sure. A move that it began in vain is not counted."""
    found: list[Hypothesis] = []
    thought_ends_s = 0.0
    for pose in poses:
        (frame,) = await saccade(system, {system.eyes[0]: pose})
        await trio.sleep_until(thought_ends_s)
        if pose not in seen:
            started_s = time.process_time()
            seen[pose] = recognise(recogniser, [frame.shot]).hypotheses, time.process_time() - started_s
        found += seen[pose][0]
        thought_ends_s = trio.current_time() + seen[pose][1]
        if any(each.log_odds > logit(CONFIDENCE) for each in found):
            break
    sure = any(each.log_odds > logit(CONFIDENCE) for each in found)
    return _outcome(found, things, system.saccades, thought_ends_s, "found" if sure else "absent")


def _tiles(zoom: float) -> list[Pose]:
    lens = replace(WIDE, hfov_rad=magnified(WIDE.hfov_rad, zoom))
    slack = replace(lens, hfov_rad=lens.hfov_rad / TILE_SLACK)
    return [Pose(*tile, lens.hfov_rad) for tile in REGION.tiles(slack)]


def trial(settings: Settings, job: Job) -> dict[str, Outcome]:
    recogniser = loaded(job.word, settings.detector)
    world, things = room(settings, job.seed, job.word, job.present)

    def outcome(behaviour: Callable[..., Awaitable[Outcome]], *more: object) -> Outcome:
        rig = VirtualRig("", job.seed, built_in_rig("ptz", world, Hardware(), job.seed))
        return _timed(rig, partial(behaviour, recogniser, things, *more))

    recogniser.detect(np.zeros((64, 64, 3), np.uint8), (32, 48))  # loading is no part of a search
    outcomes = {"planner": outcome(_planned)}
    if job.compared:
        orders = {name: _tiles(zoom) for name, zoom in SWEEPS.items()}
        orders["random"] = random.Random(job.seed).sample(tiles := _tiles(RANDOM_ZOOM), len(tiles))
        seen: Seen = {}
        outcomes |= {name: outcome(_swept, poses, seen) for name, poses in orders.items()}
    return outcomes


def _figures(outcomes: Sequence[Outcome]) -> dict[str, float]:
    present, absent = ([each for each in outcomes if each.scored.objects == n] for n in (1, 0))
    return {
        "ap": average_precision([each.scored for each in outcomes]),
        "recall": float(np.mean([each.right for each in present] or math.nan)),
        "false_found_rate": float(np.mean([each.found for each in absent] or math.nan)),
        "wrong_absent_rate": float(np.mean([each.status == "absent" for each in present] or math.nan)),
        "unsure_rate": float(np.mean([each.status == "unsure" for each in outcomes])),
        "moves": float(np.mean([each.moves for each in outcomes])),
        "time_s": float(np.mean([each.elapsed_s for each in outcomes])),
    }


def jobs(settings: Settings) -> list[Job]:
    """Two in five lack the target. Ten rooms say little of hammers, so the planner alone gets more."""
    words = TUNING_TARGETS if settings.split == "tuning" else TARGETS
    names = ["hammer"] if settings.detector.startswith("boosted") else list(words)
    count = settings.rooms or 100
    seeds = replace(settings, rooms=count + count * 2 // 5 * (len(names) > 1)).room_seeds(0)
    return [
        Job(seed, names[i % len(names)], (i + i // len(names) * (len(names) > 1)) % 5 not in (1, 3), True)
        for i, seed in enumerate(seeds[:count])
    ] + [Job(seed, "hammer", i % 5 not in (1, 3), False) for i, seed in enumerate(seeds[count:])]


def run(settings: Settings) -> Figures:
    """With a boosted detector, every room is about a hammer."""
    rooms = list(zip(plan := jobs(settings), settings.across_cores(trial, plan, "Rooms"), strict=True))
    compared = [outcomes for job, outcomes in rooms if job.compared]
    methods = {name: _figures([outcomes[name] for outcomes in compared]) for name in compared[0]}
    ours, sweeps = methods.pop("planner"), [methods[name] for name in SWEEPS]
    best = max(sweeps, key=lambda sweep: sweep["recall"])
    rival = next((sweep for sweep in sweeps if sweep["recall"] >= ours["recall"]), best)
    by_word = {
        word.replace(" ", "_"): _figures([outcomes["planner"] for job, outcomes in rooms if job.word == word])
        for word in dict.fromkeys(job.word for job in plan)
    }
    return {
        "rooms": len(compared),
        **ours,
        "moves_ratio": rival["moves"] / ours["moves"],
        "time_ratio": rival["time_s"] / ours["time_s"],
        "ap_gain": ours["ap"] - rival["ap"],
        **{f"ap_{word}": figures["ap"] for word, figures in by_word.items()},
        **{f"hammer_{key}": by_word["hammer"][key] for key in ("recall", "false_found_rate", "moves")},
        **{f"{name}_{key}": value for name, figures in methods.items() for key, value in figures.items()},
    }
