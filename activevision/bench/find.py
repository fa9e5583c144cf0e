"""Whole searches for one hammer. A quarter of the rooms have none."""

import numpy as np

from activevision.app.rigs.scenario_file import ExpectTable
from activevision.bench.answers import Answered, rates
from activevision.bench.judging import failures
from activevision.bench.quirks import own_home, rig_of
from activevision.bench.rooms import hammer_room
from activevision.bench.searching import search
from activevision.bench.settings import Figures, Settings
from activevision.sim.emulators.servers import Emulation, serve


def _trial(settings: Settings, job: tuple[int, int, str, bool]) -> tuple[Answered, int, float]:
    """Its answer, and its saccades and seconds."""
    seed, count, rig_name, emulated = job
    rig, hammers, _ = hammer_room(settings.stock, seed, count, rig_name)
    if emulated:
        with serve(rig.rig, Emulation("vapix")) as served, own_home():
            result = search(rig_of(served), settings.recogniser)
    else:
        result = search(rig, settings.recogniser)
    right = not failures(result, ExpectTable(found=bool(hammers)), hammers)
    return (
        Answered(result.status, bool(hammers), [right] * len(result.objects)),
        result.saccades,
        result.elapsed_s,
    )


def _figures(settings: Settings, rooms: int, rig_name: str, emulated: bool = False) -> Figures:
    jobs = [
        (seed, int(index % 4 != 3), rig_name, emulated)
        for index, seed in enumerate(settings.room_seeds(rooms))
    ]
    trials = (
        [_trial(settings, job) for job in settings.track(jobs, rig_name)]
        if emulated
        else settings.across_cores(_trial, jobs, rig_name)
    )
    answers, saccades, elapsed_s = zip(*trials, strict=True)
    return {
        "rooms": len(jobs),
        "correct": float(np.mean([each.right for each in answers])),
        "wrongly_found": sum(not all(each.true_finds) for each in answers),
        **rates(answers),
        "mean_saccades": float(np.mean(saccades)),
        "mean_elapsed_s": float(np.mean(elapsed_s)),
    }


def run(settings: Settings) -> Figures:
    pair, single = (_figures(settings, 40, rig) for rig in ("ptz-pair", "ptz"))
    return pair | {f"{key}_one_camera": value for key, value in single.items() if key != "rooms"}


def run_vapix(settings: Settings) -> Figures:
    """The first rooms of `run`, over HTTP and in real time."""
    return _figures(settings, 8, "ptz-pair", emulated=True)
