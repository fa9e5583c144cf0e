"""Whole searches for one hammer. A quarter of the rooms have none."""

from collections.abc import Callable

import numpy as np

from activevision.app.bench.quirks import rig_of
from activevision.app.bench.rooms import hammer_room
from activevision.app.bench.settings import Figures, Settings
from activevision.app.judging import failures
from activevision.app.rigs import VirtualRig
from activevision.app.scenario_file import ExpectTable
from activevision.app.searching import search
from activevision.behaviours.findings import SearchResult
from activevision.sim.emulators.servers import Emulation, serve


def _figures(
    settings: Settings, rooms: int, rig_name: str, searcher: Callable[[VirtualRig], SearchResult]
) -> Figures:
    right, results = [], []
    for index, seed in enumerate(settings.track(settings.room_seeds(rooms), rig_name)):
        rig, hammers = hammer_room(settings.stock, seed, int(index % 4 != 3), rig_name)
        results.append(searcher(rig))
        right.append(not failures(results[-1], ExpectTable(found=bool(hammers)), hammers))
    return {
        "rooms": len(right),
        "correct": float(np.mean(right)),
        "wrongly_found": sum(
            result.status == "found" and not ok for result, ok in zip(results, right, strict=True)
        ),
        "mean_saccades": float(np.mean([result.saccades for result in results])),
        "mean_elapsed_s": float(np.mean([result.elapsed_s for result in results])),
    }


def run(settings: Settings) -> Figures:
    pair, single = (
        _figures(settings, 40, rig, lambda rig: search(rig, settings.recogniser))
        for rig in ("ptz-pair", "ptz")
    )
    return pair | {f"{key}_one_camera": value for key, value in single.items() if key != "rooms"}


def run_vapix(settings: Settings) -> Figures:
    """The first rooms of `run`, over HTTP and in real time."""

    def searcher(rig: VirtualRig) -> SearchResult:
        with serve(rig.rig, Emulation("vapix")) as served:
            return search(rig_of(served), settings.recogniser)

    return _figures(settings, 8, "ptz-pair", searcher)
