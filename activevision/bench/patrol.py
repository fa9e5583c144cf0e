"""Eight simulated hours of patrol, while things change and cameras drop out."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import trio

from activevision.app.output.announcer import Announcer, Pictures
from activevision.app.output.outlets import Record
from activevision.app.rigs.choice import VirtualRig
from activevision.app.rigs.runner import on_rig
from activevision.app.rigs.scenario_file import Scenario
from activevision.app.rigs.simulation import Simulation
from activevision.behaviours.find_object import Request
from activevision.behaviours.patrol import patrol
from activevision.bench.settings import Figures, Settings, peak_mb
from activevision.geometry.region import Region
from activevision.runtime.channels import Events
from activevision.runtime.system import System, alongside

HOUR_S, EVERY_S, BUDGET_BYTES = 3600, 600, 200_000
CYCLE = ("moved", "gone", "appeared")


def scenario(seed: int, hours: int) -> tuple[Scenario, list[str]]:
    """Each hour has one change, and an outage that falls on a round. Returns the events that are due."""
    rng, events = np.random.default_rng(seed), []
    for hour in range(hours):
        at_s, spot_m = (hour + 0.25) * HOUR_S, [2.6, [-0.5, 0.3, 1.0][(hour + hour // 3) % 3]]
        events.append(
            {"at_s": at_s, "object": "hammer"}
            | (
                {"action": "remove"}
                if CYCLE[hour % 3] == "gone"
                else {"action": "move", "position_m": spot_m}
            )
        )
        camera = [None, "left", "right"][hour % 3]
        events.append(
            {
                "at_s": (hour + 0.5) * HOUR_S + rng.uniform(-5, 4),
                "action": "outage",
                "camera": camera,
                "seconds": rng.uniform(10, 400),
            }
        )
    room = {
        "room": "table",
        "clutter": 12,
        "seed": seed % 2**32,
        "head": {"frame_hz": 3},
        "region": {"pan_deg": [-20, 25], "tilt_deg": [-40, -20]},
    }
    hammer = {"name": "hammer", "style": "claw", "position_m": [2.6, 1.3], "yaw_deg": 80}
    return Scenario.model_validate(room | {"object": [hammer], "event": events}), [
        "appeared",
        *(CYCLE[hour % 3] for hour in range(hours)),
    ]


def run(settings: Settings) -> Figures:
    hours, seed = settings.rooms or 8, Settings(seed=settings.seed, split=settings.split).room_seeds(1)[0]
    script, due = scenario(seed, hours)
    simulation, disk_bytes = Simulation(script), [0]
    peaks_mb: list[float] = []
    records: list[Record] = []

    async def main(system: System, region: Region) -> None:
        notify = Announcer(system, Pictures(Path(scratch), BUDGET_BYTES), [records.append])
        async with alongside(
            lambda: patrol(system, Request([settings.recogniser], region), EVERY_S, Events(), notify)
        ):
            for _ in settings.track(range(hours), "Hours"):
                await trio.sleep(HOUR_S - 1)
                peaks_mb.append(peak_mb())
                disk_bytes.append(
                    sum([(await path.stat()).st_size for path in await trio.Path(scratch).iterdir()])
                )

    with tempfile.TemporaryDirectory() as scratch:
        on_rig(VirtualRig("", script.seed, simulation.rig, simulation), main)
    told = [record["event"] for record in records if record["event"] in CYCLE]
    return {
        "hours": hours,
        "changes": len(due),
        "events": len(told),
        "missed_events": sum((Counter(due) - Counter(told)).values()),
        "extra_events": sum((Counter(told) - Counter(due)).values()),
        "incomplete_rounds": sum(record["event"] == "incomplete" for record in records),
        "memory_first_hour_mb": peaks_mb[0],
        "memory_last_hour_mb": peaks_mb[-1],
        "disk_share_of_budget": max(disk_bytes) / BUDGET_BYTES,
    }
