"""Turns `--rig` and `--scenario` into a rig."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Union

from activevision.app.process import masked
from activevision.app.recognisers import Teacher
from activevision.app.rigs.scenario_file import BUILT_IN, Scenario, read_scenario
from activevision.app.rigs.simulation import Simulation
from activevision.app.rigs.toml_files import read_toml
from activevision.app.rigs.zones import Zoned
from activevision.errors import InputError
from activevision.geometry.region import Region
from activevision.runtime.clock import Compute
from activevision.runtime.protocols import Head
from activevision.sim.gimbal import Hardware
from activevision.sim.rigs import OFFSETS_M, SimulatedRig, photograph_rig
from activevision.vision.pictures import PICTURE_SUFFIXES, read_picture

if TYPE_CHECKING:
    from activevision.app.rigs.network import NetworkRig


@dataclass(frozen=True)
class VirtualRig:
    description: str
    seed: int
    rig: SimulatedRig
    simulation: Simulation | None = None

    @property
    def teacher(self) -> Teacher | None:
        return self.simulation.teacher if self.simulation else None

    @property
    def zoned(self) -> Zoned:
        return self.simulation.scenario if self.simulation else Zoned()

    @asynccontextmanager
    async def open(self, compute: Compute) -> AsyncIterator[tuple[Head, Region]]:
        yield self.rig.head, self.rig.region


Rig = Union[VirtualRig, "NetworkRig"]


def chosen_scenario(
    name: str | None, path: Path | None, seed: int | None, default: str = "workshop"
) -> Scenario:
    if name and name not in OFFSETS_M:
        raise InputError(f"only simulated rigs work here; use --rig {' or '.join(OFFSETS_M)}")
    scenario = read_scenario(path or BUILT_IN / f"{default}.toml")
    return scenario.model_copy(
        update={"rig": name or scenario.rig, "seed": scenario.seed if seed is None else seed}
    )


def simulated_rig(
    name: str | None, scenario_path: Path | None, seed: int | None, default: str = "workshop"
) -> VirtualRig:
    simulation = Simulation(scenario := chosen_scenario(name, scenario_path, seed, default))
    room = (
        f"the simulated scenario {scenario_path.stem}" if scenario_path else "a built-in simulated workshop"
    )
    return VirtualRig(
        f"{room} (rig {scenario.rig}, seed {scenario.seed})", scenario.seed, simulation.rig, simulation
    )


def find_rig(
    name: str | None, scenario_path: Path | None = None, seed: int | None = None, default: str = "workshop"
) -> Rig:
    if not name or name in OFFSETS_M or scenario_path:
        return simulated_rig(name, scenario_path, seed, default)
    path, is_url = Path(name), "://" in name
    if not is_url and not path.is_file():
        shown = masked(name).rpartition("@")[2]  # a URL without its scheme may hold a password
        raise InputError(
            f"unknown rig {shown!r}; give {', '.join(OFFSETS_M)}, a rig file, a photograph or a camera's URL"
        )
    if not is_url and path.suffix.lower() in PICTURE_SUFFIXES:
        rig = photograph_rig(read_picture(path), Hardware(), seed or 0)
        return VirtualRig(f"a virtual camera inside {path.name}", seed or 0, rig)
    # The drivers and their calibration are slow to import.
    from activevision.app.rigs.network import NetworkRig
    from activevision.app.rigs.rig_file import CameraTable, RigFile

    return NetworkRig(RigFile(camera=[CameraTable(url=name)]) if is_url else read_toml(path, RigFile))


def real_rig(name: str) -> "NetworkRig":
    if name in OFFSETS_M or isinstance(rig := find_rig(name), VirtualRig):
        raise InputError(
            "that rig is simulated; give a rig file or a URL, such as `activevision emulate` prints"
        )
    return rig
