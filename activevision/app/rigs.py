"""Turns `--rig` and `--scenario` into a head."""

import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from activevision.app.recognisers import Teacher
from activevision.app.rig_file import CameraTable, RigFile, SearchTable
from activevision.app.scenario_file import BUILT_IN, read_scenario
from activevision.app.simulation import Simulation
from activevision.app.toml_files import read_toml
from activevision.errors import InputError
from activevision.geometry.region import Region
from activevision.hardware.vapix import CameraSettings, open_vapix
from activevision.runtime.protocols import CameraSet, CameraSpec, Head
from activevision.sim.gimbal import Hardware
from activevision.sim.rigs import OFFSETS_M, SimulatedRig, photograph_rig
from activevision.vision.pictures import PICTURE_SUFFIXES, read_picture


@dataclass(frozen=True)
class VirtualRig:
    description: str
    seed: int
    rig: SimulatedRig
    simulation: Simulation | None = None

    @property
    def teacher(self) -> Teacher | None:
        return self.simulation.teacher if self.simulation else None

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Head, Region]]:
        yield self.rig.head, self.rig.region


@dataclass(frozen=True)
class NetworkRig:
    description: str
    cameras: list[CameraSettings]
    search: SearchTable
    teacher = None

    @classmethod
    def of(cls, file: RigFile) -> "NetworkRig":
        cameras = [table.settings(name) for table, name in zip(file.camera, file.names, strict=True)]
        # Without the baseline, one camera cannot tell another where to look.
        placed = [
            c
            for c, table in zip(cameras, file.camera, strict=True)
            if table.position_m and file.camera[0].position_m
        ]
        used = placed or cameras[:1]
        description = ", ".join(f"{camera.name} at {camera.address.host}" for camera in used)
        if len(used) < len(cameras):
            description += " (give every camera a position_m to use the others too)"
        return cls(description, used, file.search)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Head, Region]]:
        async with AsyncExitStack() as stack:
            cameras = [await stack.enter_async_context(open_vapix(settings)) for settings in self.cameras]
            region = self.search.region(cameras[0].spec.reach)
            _check_reach(cameras[0].spec, region)
            yield CameraSet(cameras), region


Rig = VirtualRig | NetworkRig


def _check_reach(camera: CameraSpec, region: Region) -> None:
    """A region that cannot be covered could never be called empty."""
    margin_rad = 0.45 * camera.lens(camera.widest_rad).vfov_rad
    pans_rad = (*region.pan_rad, sum(region.pan_rad) / 2)
    if not all(camera.reach.contains(pan, tilt, margin_rad) for pan in pans_rad for tilt in region.tilt_rad):
        spans = [
            " to ".join(f"{math.degrees(a):.0f}" for a in span)
            for span in (camera.reach.pan_rad, camera.reach.tilt_rad)
        ]
        raise InputError(
            f"camera {camera.name!r} reaches pan {spans[0]} and tilt {spans[1]} only; narrow [search] to that"
        )


def simulated_rig(name: str | None, scenario_path: Path | None, seed: int | None) -> VirtualRig:
    if name and name not in OFFSETS_M:
        raise InputError(f"only simulated rigs work here; use --rig {' or '.join(OFFSETS_M)}")
    scenario = read_scenario(scenario_path or BUILT_IN / "workshop.toml")
    scenario = scenario.model_copy(
        update={"rig": name or scenario.rig, "seed": scenario.seed if seed is None else seed}
    )
    simulation = Simulation(scenario)
    room = (
        f"the simulated scenario {scenario_path.stem}" if scenario_path else "a built-in simulated workshop"
    )
    return VirtualRig(
        f"{room} (rig {scenario.rig}, seed {scenario.seed})", scenario.seed, simulation.rig, simulation
    )


def find_rig(name: str | None, scenario_path: Path | None, seed: int | None) -> Rig:
    if not name or name in OFFSETS_M or scenario_path:
        return simulated_rig(name, scenario_path, seed)
    if "://" in name:
        return NetworkRig.of(RigFile(camera=[CameraTable(url=name)]))
    path = Path(name)
    if not path.is_file():
        shown = name.rpartition("@")[2]  # a URL without its scheme may hold a password
        raise InputError(
            f"unknown rig {shown!r}; give {', '.join(OFFSETS_M)}, a rig file, a photograph or a vapix:// URL"
        )
    if path.suffix.lower() in PICTURE_SUFFIXES:
        return VirtualRig(
            f"a virtual camera inside {path.name}",
            seed or 0,
            photograph_rig(read_picture(path), Hardware(), seed or 0),
        )
    return NetworkRig.of(read_toml(path, RigFile))
