"""The planner against sweeps and random looks, with one camera and the same recogniser."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import trio
from scipy.special import logit

from activevision.app.bench.scoring import Scored, average_precision, judge
from activevision.app.bench.settings import Figures, Settings, loaded
from activevision.app.judging import lies_on
from activevision.app.rigs import VirtualRig
from activevision.app.running import on_rig
from activevision.app.searching import search
from activevision.behaviours.ledger import CONFIDENCE
from activevision.behaviours.recognition import recognise
from activevision.behaviours.saccade import saccade
from activevision.geometry.frames import Pose
from activevision.geometry.lens import magnified
from activevision.geometry.region import Region
from activevision.recognition.fusion import suppress
from activevision.recognition.sighting import Hypothesis
from activevision.runtime.protocols import Recogniser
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
REGION = Region.of_degrees((-57, 63), (-46, -11))
SWEEPS = {"wide": 1, "sweep_2x": 2, "sweep_3x": 3}


@dataclass(frozen=True)
class Outcome:
    scored: Scored
    moves: int
    elapsed_s: float

    @property
    def found(self) -> bool:
        return max(self.scored.log_odds, default=-1) >= 0

    @property
    def right(self) -> bool:
        return self.found and self.scored.true[int(np.argmax(self.scored.log_odds))]


def _room(settings: Settings, seed: int, word: str, present: bool) -> tuple[World, list[Thing]]:
    rng, stock = np.random.default_rng(seed), replace(settings.stock, without=frozenset(TARGETS[word]))
    kind = TARGETS[word][0]
    model = stock.hammer(rng) if kind == "hammer" else settings.stock.of_kind(rng, kind) or make(kind, rng)
    scene = workshop(rng, stock, [Thing("target", kind, model)] * present)
    return World(scene), scene.of_kind(kind)


def _outcome(hypotheses: Sequence[Hypothesis], things: list[Thing], moves: int, elapsed_s: float) -> Outcome:
    distinct = suppress(hypotheses)
    hits = [[lies_on(each, thing) for thing in things] for each in distinct]
    return Outcome(judge([each.log_odds for each in distinct], hits, len(things)), moves, elapsed_s)


def _swept(
    rig: VirtualRig,
    recogniser: Recogniser,
    poses: list[Pose],
    seen: dict[Pose, list[Hypothesis]],
    things: list[Thing],
) -> Outcome:
    """Like the planner, it travels while it thinks, and stops when it is sure."""

    async def behaviour(system: System, _: Region) -> Outcome:
        found: list[Hypothesis] = []
        thought_ends_s = 0.0
        for pose in poses:
            (frame,) = await saccade(system, {system.eyes[0]: pose})
            await trio.sleep_until(thought_ends_s)
            thought_ends_s = trio.current_time() + recogniser.cost_s
            if pose not in seen:
                seen[pose] = recognise(
                    recogniser,
                    [frame.shot],
                    [(0, 0.8 * frame.camera.width_px)] if pose.hfov_rad < WIDE.hfov_rad else None,
                ).hypotheses
            found += seen[pose]
            if any(each.log_odds > logit(CONFIDENCE) for each in found):
                break
        return _outcome(found, things, system.saccades, thought_ends_s)

    return on_rig(rig, behaviour)


def trial(settings: Settings, job: tuple[int, str, bool]) -> dict[str, Outcome]:
    seed, word, present = job
    recogniser, (world, things) = loaded(word, settings.detector), _room(settings, seed, word, present)

    def rig() -> VirtualRig:
        return VirtualRig("", seed, replace(built_in_rig("ptz", world, Hardware(), seed), region=REGION))

    # Every method is charged what a picture takes on this machine.
    bgr = rig().rig.gimbals[0].picture(0)()
    recogniser.detect(bgr[:64, :64])
    started_s = time.perf_counter()
    recogniser.detect(bgr, (30, 500))
    vars(recogniser)["cost_s"] = time.perf_counter() - started_s
    result = search(rig(), recogniser)
    outcomes = {
        "planner": _outcome(
            [v.hypothesis for v in result.objects + result.rejected],
            things,
            result.saccades,
            result.elapsed_s,
        )
    }
    seen: dict[Pose, list[Hypothesis]] = {}
    for name, zoom in SWEEPS.items():
        hfov_rad = WIDE.hfov_rad if zoom == 1 else magnified(WIDE.hfov_rad, zoom)
        poses = [Pose(*tile, hfov_rad) for tile in REGION.tiles(replace(WIDE, hfov_rad=hfov_rad))]
        outcomes[name] = _swept(rig(), recogniser, poses, seen, things)
    shuffled = [poses[index] for index in np.random.default_rng(seed).permutation(len(poses))]
    return outcomes | {"random": _swept(rig(), recogniser, shuffled, seen, things)}


def run(settings: Settings) -> Figures:
    """With `--detector boosted`, every room is about a hammer."""
    words = ["hammer"] if settings.detector == "boosted" else list(TARGETS)
    seeds = settings.room_seeds(100)
    jobs = [
        (seed, words[i % len(words)], (i + i // len(words) * (len(words) > 1)) % 5 not in (1, 3))
        for i, seed in enumerate(seeds)
    ]
    rooms = settings.across_cores(trial, jobs, "Rooms")
    methods = {}
    for name in rooms[0]:
        outcomes = [room[name] for room in rooms]
        methods[name] = {
            "ap": average_precision([each.scored for each in outcomes]),
            "recall": float(np.mean([each.right for each in outcomes if each.scored.objects])),
            "false_found_rate": float(
                np.mean([each.found for each in outcomes if not each.scored.objects] or math.nan)
            ),
            "moves": float(np.mean([each.moves for each in outcomes])),
            "time_s": float(np.mean([each.elapsed_s for each in outcomes])),
        }
    ours = methods.pop("planner")
    matching = [methods[name] for name in SWEEPS if methods[name]["recall"] >= ours["recall"]]
    rival = (
        matching[0]
        if matching
        else max((methods[name] for name in SWEEPS), key=lambda figures: figures["recall"])
    )
    by_word = {
        word: [room["planner"].scored for room, job in zip(rooms, jobs, strict=True) if job[1] == word]
        for word in words
    }
    return {
        "rooms": len(rooms),
        **ours,
        "moves_ratio": rival["moves"] / ours["moves"],
        "time_ratio": rival["time_s"] / ours["time_s"],
        "ap_gain": ours["ap"] - rival["ap"],
        **{
            f"ap_{word.replace(' ', '_')}": average_precision(cases)
            for word, cases in by_word.items()
            if cases
        },
        **{f"{name}_{key}": value for name, figures in methods.items() for key, value in figures.items()},
    }
