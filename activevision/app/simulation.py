"""Builds a scenario's world and rig, and plays its events."""

import math
from dataclasses import replace

import numpy as np
import trio
from numpy.random import Generator

from activevision.app.scenario_file import EventTable, ObjectTable, Scenario
from activevision.arrays import Array
from activevision.errors import InputError
from activevision.geometry.frames import rotation
from activevision.sim.gimbal import Hardware
from activevision.sim.mesh_files import load_model
from activevision.sim.objects.catalogue import make
from activevision.sim.objects.hammers import HEADS, hammer
from activevision.sim.rigs import POSITIONS_M, built_in_rig
from activevision.sim.scene import Thing
from activevision.sim.stock import Stock
from activevision.sim.workshop import TABLE_CENTRE_M, workshop
from activevision.sim.world import World


class Simulation:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        for event in scenario.event:
            if event.camera and event.camera not in POSITIONS_M[scenario.rig]:
                raise InputError(
                    f"an event names the unknown camera {event.camera!r};"
                    f" cameras: {', '.join(POSITIONS_M[scenario.rig])}"
                )
        rng = np.random.default_rng(scenario.seed)
        things = [(_thing(table, rng), table.position_m is not None) for table in scenario.object]
        loose, fixed = ([thing for thing, placed in things if placed == wanted] for wanted in (False, True))
        self.world = World(workshop(rng, Stock(), loose, scenario.clutter, scenario.room, fixed))
        rig = built_in_rig(
            scenario.rig, self.world, Hardware(**scenario.head.model_dump(exclude_none=True)), scenario.seed
        )
        self.rig = replace(rig, region=scenario.region.region(rig.region))

    async def play(self, search: int) -> None:
        """The events of one search, timed from now."""
        started_s = trio.current_time()
        for event in self.scenario.events_of(search):
            await trio.sleep_until(started_s + event.at_s)
            self.apply(event, trio.current_time())

    def apply(self, event: EventTable, time_s: float) -> None:
        name = event.object or ""
        match event.action:
            case "move":
                self.world.move(time_s, name, _position_m(event.position_m or ()))
            case "remove":
                self.world.remove(time_s, name)
            case "occlude":
                self.world.occlude(time_s, name, POSITIONS_M[self.scenario.rig].get(event.camera or ""))
            case "dim":
                self.world.dim(time_s, event.level or 0)


def _position_m(given: tuple[float, ...]) -> Array:
    """Without a height, on the table."""
    return np.r_[given, TABLE_CENTRE_M[2]][:3]


def _thing(table: ObjectTable, rng: Generator) -> Thing:
    if table.mesh:
        model = load_model(table.mesh, table.up, table.length_m)
    else:
        if table.style and (table.kind != "hammer" or table.style not in HEADS):
            raise InputError(f"unknown style {table.style!r}; only hammers have styles: {', '.join(HEADS)}")
        model = hammer(rng, table.style) if table.style else make(table.kind, rng)
        if table.length_m:
            model = model.transformed(np.eye(3) * table.length_m / model.size_m.max())
    return Thing(
        table.name,
        table.kind,
        model,
        _position_m(table.position_m or (0, 0)),
        rotation(math.radians(table.yaw_deg)),
    )
