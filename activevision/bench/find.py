"""Whole searches for one hammer. A quarter of the rooms have none."""

import numpy as np

from activevision.app.rigs.scenario_file import ExpectTable
from activevision.bench.judging import failures
from activevision.bench.quirks import own_home, rig_of
from activevision.bench.rooms import hammer_room
from activevision.bench.searching import search
from activevision.bench.settings import Figures, Settings
from activevision.sim.emulators.servers import Emulation, serve


def _trial(settings: Settings, job: tuple[int, int, str, bool]) -> tuple[bool, bool, int, float]:
    """Whether it was right, whether it reported a wrong thing, and its saccades and seconds."""
    seed, count, rig_name, emulated = job
    rig, hammers = hammer_room(settings.stock, seed, count, rig_name)
    if emulated:
        with serve(rig.rig, Emulation("vapix")) as served, own_home():
            result = search(rig_of(served), settings.recogniser)
    else:
        result = search(rig, settings.recogniser)
    right = not failures(result, ExpectTable(found=bool(hammers)), hammers)
    return right, result.status == "found" and not right, result.saccades, result.elapsed_s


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
    right, wrong, saccades, elapsed_s = np.mean(trials, axis=0).tolist()
    return {
        "rooms": len(jobs),
        "correct": right,
        "wrongly_found": round(wrong * len(jobs)),
        "mean_saccades": saccades,
        "mean_elapsed_s": elapsed_s,
    }


def run(settings: Settings) -> Figures:
    pair, single = (_figures(settings, 40, rig) for rig in ("ptz-pair", "ptz"))
    return pair | {f"{key}_one_camera": value for key, value in single.items() if key != "rooms"}


def run_vapix(settings: Settings) -> Figures:
    """The first rooms of `run`, over HTTP and in real time."""
    return _figures(settings, 8, "ptz-pair", emulated=True)
