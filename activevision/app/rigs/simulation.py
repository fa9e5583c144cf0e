"""Builds a scenario's world and rig, and plays its events."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import trio
from numpy.random import Generator

from activevision.app.rigs.scenario_file import EventTable, ObjectTable, Scenario
from activevision.app.training.exemplars import from_model
from activevision.arrays import Array
from activevision.errors import InputError
from activevision.geometry.binocular import RIGHT
from activevision.geometry.frames import rotation
from activevision.recognition.exemplar.model import Exemplar
from activevision.sim.gimbal import Hardware
from activevision.sim.mesh_files import load_model
from activevision.sim.objects.catalogue import make
from activevision.sim.objects.hammers import HEADS, hammer
from activevision.sim.rigs import built_in_rig, positions_m, usual_hardware
from activevision.sim.scene import Thing
from activevision.sim.sites import SITES, Site
from activevision.sim.stock import Stock
from activevision.sim.studio import painted
from activevision.sim.workshop import workshop
from activevision.sim.world import World


class Simulation:
    def __init__(self, scenario: Scenario, hardware: Hardware | None = None) -> None:
        self.scenario, self._site = scenario, SITES[scenario.room]
        self._cameras_m = positions_m(scenario.rig, self._site)
        for event in scenario.event:
            if event.camera and event.camera not in self._cameras_m:
                raise InputError(
                    f"an event names the unknown camera {event.camera!r};"
                    f" cameras: {', '.join(self._cameras_m)}"
                )
        rng = np.random.default_rng(scenario.seed)
        things = [(_thing(table, rng, self._site), table.position_m is not None) for table in scenario.object]
        loose, fixed = ([thing for thing, placed in things if placed == wanted] for wanted in (False, True))
        self.world = World(workshop(rng, Stock(), loose, scenario.clutter, scenario.room, fixed))
        hardware = replace(
            hardware or usual_hardware(scenario.rig), **scenario.head.model_dump(exclude_none=True)
        )
        rig = built_in_rig(scenario.rig, self.world, hardware, scenario.seed, self._site)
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
                self.world.move(time_s, name, _position_m(event.position_m or (), self._site))
            case "remove":
                self.world.remove(time_s, name)
            case "occlude":
                self.world.occlude(time_s, name, self._cameras_m.get(event.camera or ""))
            case "dim":
                self.world.dim(time_s, event.level or 0)
            case "shuttle":
                ends_m = self.world.thing(name).position_m, _position_m(event.position_m or (), self._site)
                self.world.animate(time_s, name, partial(_to_and_fro, *ends_m, time_s, event.seconds or 1))
            case "outage":
                for gimbal in self.rig.gimbals:
                    if event.camera in (None, gimbal.spec.name):
                        gimbal.back_at_s = time_s + (event.seconds or 0)
            case "knock" if self.rig.stereo:
                self.rig.stereo.knock(time_s, RIGHT, np.radians(event.turn_deg or (0, 0, 0)))

    def teacher(self, name: str) -> Exemplar | None:
        """The object of that kind, if the scenario teaches it."""
        table = self.scenario.taught.get(name)
        return from_model(self.world.thing(table.name).model) if table else None


def _to_and_fro(here_m: Array, there_m: Array, start_s: float, way_s: float, time_s: float) -> Array:
    return here_m + (there_m - here_m) * (1 - math.cos(math.pi * max(time_s - start_s, 0) / way_s)) / 2


def _position_m(given: tuple[float, ...], site: Site) -> Array:
    """Without a height, on the table."""
    return np.r_[given, site.table_m[2]][:3]


def _thing(table: ObjectTable, rng: Generator, site: Site) -> Thing:
    if table.mesh:
        model = load_model(table.mesh, table.up, table.length_m)
    else:
        if table.style and (table.kind != "hammer" or table.style not in HEADS):
            raise InputError(f"unknown style {table.style!r}; only hammers have styles: {', '.join(HEADS)}")
        model = hammer(rng, table.style) if table.style else make(table.shape or table.kind, rng)
        if table.colour:
            model = painted(model, np.array(table.colour[::-1]))
        if table.length_m:
            model = model.transformed(np.eye(3) * table.length_m / model.size_m.max())
    return Thing(
        table.name,
        table.kind,
        model,
        _position_m(table.position_m or (0, 0), site),
        rotation(math.radians(table.yaw_deg)),
    )
