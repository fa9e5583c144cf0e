"""Real cameras: connected, checked, and calibrated if they need it."""

import logging
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from activevision.app.rigs.patience import Patience
from activevision.app.rigs.rig_file import RigFile
from activevision.errors import DeviceError, InputError
from activevision.geometry.camera import CameraSpec
from activevision.geometry.region import Region
from activevision.hardware.calibration.camera import behaves_as
from activevision.hardware.calibration.model import Calibration, RigCalibration
from activevision.hardware.calibration.rig import calibrate_rig
from activevision.hardware.camera import NetworkCamera
from activevision.hardware.stereo_head import open_stereo
from activevision.hardware.unit import Unit, open_unit
from activevision.runtime.clock import Compute
from activevision.runtime.protocols import CameraSet, Head
from activevision.runtime.system import together
from activevision.storage import home

log = logging.getLogger(__name__)


class NetworkRig:
    teacher = None
    patience = Patience()

    def __init__(self, file: RigFile) -> None:
        self.file = self.zoned = file
        self.cameras = file.settings()
        self._stereo = file.stereo.settings() if file.stereo else None
        self._tables = dict(zip(file.names, file.camera, strict=True))
        self.description = ", ".join(f"{camera.name} at {camera.address.host}" for camera in self.cameras)

    @property
    def calibration_path(self) -> Path:
        return home() / "calibrations" / f"{self.file.key}.json"

    def stored(self) -> dict[str, Calibration]:
        return RigCalibration.load(self.calibration_path).cameras if self.calibration_path.exists() else {}

    @asynccontextmanager
    async def units(self, compute: Compute, every_one: bool = True) -> AsyncIterator[list[Unit]]:
        """Unless `every_one` is needed, the first carries on without others that do not answer."""
        async with AsyncExitStack() as stack:
            units: list[Unit] = []
            for settings in self.cameras:
                try:
                    units.append(await stack.enter_async_context(open_unit(settings, compute)))
                except DeviceError as error:
                    if every_one or not units:
                        raise
                    log.warning("Going on without camera %r: %s.", settings.name, error)
            yield units

    async def calibrate(self, units: Sequence[Unit], baseline_m: float | None = None) -> RigCalibration:
        """`baseline_m` is between the first two cameras. What is stored of absent ones is kept."""
        first_m, *_ = positions_m = [self._tables[unit.settings.name].position_m for unit in units]
        distances_m = [
            math.dist(first_m, position_m) if first_m and position_m else None for position_m in positions_m
        ]
        if baseline_m is not None and len(units) > 1:
            distances_m[1] = baseline_m
        calibration = await calibrate_rig(units, distances_m)
        earlier = self.stored() if len(units) < len(self.cameras) else {}
        RigCalibration(cameras=earlier | calibration.cameras).save(self.calibration_path)
        return calibration

    def _described(self, unit: Unit) -> bool:
        """Whether the file says where it is and how it faces. A degree of guesswork costs 8% of range."""
        table = self._tables[unit.settings.name]
        return bool(table.position_m and table.mount_deg and self.file.camera[0].position_m)

    async def _calibrations(self, units: Sequence[Unit]) -> dict[str, Calibration]:
        stored, private = self.stored(), bool(self.file.no_look)

        async def trusted(unit: Unit) -> Calibration | None:
            if unit.compass and private:
                raise InputError(
                    f"camera {unit.settings.name!r} reports no position, so it cannot honour"
                    f" [[no_look]]; remove that"
                )
            if unit.settings.name in stored and not unit.compass:
                return stored[unit.settings.name]
            nominal, unchecked = unit.nominal(), private or unit.compass or not unit.steering.moves
            return nominal if nominal and (unchecked or await behaves_as(unit, nominal)) else None

        found = await together(trusted, units)
        known = {unit.settings.name: each for unit, each in zip(units, found, strict=True) if each}
        if len(known) == len(units) and all(
            unit.settings.name in stored or self._described(unit) for unit in units[1:]
        ):
            return known
        try:
            if private:
                raise InputError(
                    "the cameras need calibrating, which would look into the no-look zones;"
                    " run `activevision calibrate`"
                )
            log.info("Calibrating the cameras from the scene, once; it takes about a minute.")
            return (await self.calibrate(units)).cameras
        except InputError as error:
            if units[0].settings.name not in known:
                raise
            log.warning("%s.", error)
            return known

    @asynccontextmanager
    async def open(self, compute: Compute) -> AsyncIterator[tuple[Head, Region]]:
        async with self.units(compute, every_one=False) as units, AsyncExitStack() as stack:
            calibrations, cameras = await self._calibrations(units), []
            for unit in units:
                calibration = calibrations.get(unit.settings.name)
                if calibration and (
                    unit is units[0]
                    or calibration.mount
                    or (self._described(unit) and not unit.compass and not units[0].compass)
                ):
                    cameras.append(NetworkCamera(unit, calibration))
                else:
                    log.warning(
                        "Camera %r is not used: its place is unknown."
                        " Run `activevision calibrate --baseline-m`.",
                        unit.settings.name,
                    )
            first = cameras[0].spec
            region = self.file.search.region(_whole_view(first))
            _check_reach(first, region)
            stereo, lens = self._stereo, first.lens(first.widest_rad)
            eyes = (
                await stack.enter_async_context(open_stereo(stereo, units[0].video, lens)) if stereo else None
            )
            yield CameraSet(cameras, eyes), region


def _whole_view(camera: CameraSpec) -> Region:
    if camera.reach.pan_rad[0] < camera.reach.pan_rad[1]:
        return camera.reach
    lens = camera.lens(camera.widest_rad)
    pan_rad = 0.49 * lens.hfov_rad
    tilt_rad = 0.98 * math.atan(math.tan(lens.vfov_rad / 2) * math.cos(pan_rad))
    return Region((-pan_rad, pan_rad), (-tilt_rad, tilt_rad))


def _check_reach(camera: CameraSpec, region: Region) -> None:
    """Refuses at once what is plainly out of reach. The search itself notices any smaller gap."""
    pans_rad = (*region.pan_rad, sum(region.pan_rad) / 2)
    if not all(
        camera.reach.contains(pan, tilt, 0.65 * camera.widest_rad)
        for pan in pans_rad
        for tilt in region.tilt_rad
    ):
        spans = [
            " to ".join(f"{math.degrees(a):.0f}" for a in span)
            for span in (camera.reach.pan_rad, camera.reach.tilt_rad)
        ]
        raise InputError(
            f"camera {camera.name!r} reaches pan {spans[0]} and tilt {spans[1]} only; narrow [search] to that"
        )
