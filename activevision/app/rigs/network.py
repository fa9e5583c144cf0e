"""Real cameras: connected, checked, and calibrated if they need it."""

import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from activevision.app.rigs.latecomers import Checked, Latecomer
from activevision.app.rigs.patience import Patience
from activevision.app.rigs.placement import reconciled
from activevision.app.rigs.rig_file import RigFile
from activevision.app.rigs.trust import Trust
from activevision.app.rigs.waiting import HOPELESS, patiently
from activevision.errors import DeviceError, InputError
from activevision.geometry.camera import CameraSpec
from activevision.geometry.region import Region
from activevision.hardware.calibration.model import Calibration, RigCalibration
from activevision.hardware.calibration.rig import calibrate_rig
from activevision.hardware.camera import NetworkCamera
from activevision.hardware.driver import Axes
from activevision.hardware.stereo_head import open_stereo
from activevision.hardware.unit import CameraSettings, Unit, open_unit
from activevision.runtime.clock import Compute
from activevision.runtime.protocols import Camera, CameraSet, Head
from activevision.runtime.system import alongside
from activevision.storage import home

log = logging.getLogger(__name__)
Connect = Callable[[CameraSettings, AsyncExitStack], Awaitable[Unit]]


class NetworkRig:
    teacher = None
    patience = Patience()

    def __init__(self, file: RigFile) -> None:
        self.file = self.zoned = file
        self.cameras = file.settings()
        self._stereo = file.stereo.settings() if file.stereo else None
        self._described = dict(zip(file.names, zip(file.camera, self.cameras, strict=True), strict=True))
        self.description = ", ".join(f"{camera.name} at {camera.address.place}" for camera in self.cameras)

    @property
    def calibration_path(self) -> Path:
        return home() / "calibrations" / f"{self.file.key}.json"

    def stored(self) -> dict[str, Calibration]:
        return RigCalibration.load(self.calibration_path).cameras if self.calibration_path.exists() else {}

    def _checked(self) -> Checked:
        return Checked(home() / "checked" / f"{self.file.key}.json", (self.file.camera, self.stored()))

    @asynccontextmanager
    async def units(self, compute: Compute) -> AsyncIterator[list[Unit]]:
        """Every one, or an error."""
        async with AsyncExitStack() as stack:
            yield [await stack.enter_async_context(open_unit(each, compute)) for each in self.cameras]

    async def calibrate(self, units: Sequence[Unit], baseline_m: float | None = None) -> RigCalibration:
        """`baseline_m` is between the first two cameras."""
        self._store(calibration := await self._measured(units, baseline_m))
        return calibration

    async def _measured(self, units: Sequence[Unit], baseline_m: float | None = None) -> RigCalibration:
        first_m, *_ = positions_m = [self._described[unit.settings.name][0].position_m for unit in units]
        distances_m = [
            math.dist(first_m, position_m) if first_m and position_m else None for position_m in positions_m
        ]
        if baseline_m is not None and len(units) > 1:
            distances_m[1] = baseline_m
        calibration = await calibrate_rig(units, distances_m)
        return RigCalibration(cameras=reconciled(calibration.cameras, self._described))

    def _store(self, calibration: RigCalibration) -> None:
        """What is stored of absent cameras is kept."""
        earlier = self.stored() if len(calibration.cameras) < len(self.cameras) else {}
        RigCalibration(cameras=earlier | calibration.cameras).save(self.calibration_path)

    async def _recalibrated(self, units: Sequence[Unit]) -> dict[str, Calibration]:
        calibration = await self._measured(units)
        try:
            self._store(calibration)
        except OSError as error:
            log.warning("Cannot keep the calibration (%s); set ACTIVEVISION_HOME.", error.strerror)
        return calibration.cameras

    async def _connected(
        self, compute: Compute, homes: dict[str, Axes], settings: CameraSettings, stack: AsyncExitStack
    ) -> Unit:
        """An outage may have left it in mid-sweep, so it goes back to where it first pointed."""
        unit = await stack.enter_async_context(open_unit(settings, compute))
        if settings.name not in homes:
            homes[settings.name] = await unit.steering.read()
        elif not unit.compass:
            await unit.look(homes[settings.name], 0)
        return unit

    async def _further(self, connect: Connect, stack: AsyncExitStack) -> tuple[list[Unit], list[str]]:
        """Those that answer in time, and the names of those that may join later."""
        units, late, checked = [], [], self._checked().specs if self.patience.endless else {}
        for settings in self.cameras[1:]:
            patience_s = 0 if settings.name in checked else self.patience.further_s
            try:
                units.append(await patiently(stack, partial(connect, settings), settings, patience_s))
            except DeviceError as error:
                log.warning("Going on without camera %r: %s.", settings.name, error)
                if settings.name in checked and not isinstance(error, HOPELESS):
                    late.append(settings.name)
        return units, late

    async def _started(self, connect: Connect, stack: AsyncExitStack) -> tuple[Head, Region]:
        leader = await connect(self.cameras[0], stack)
        further, late = await self._further(connect, stack)
        units = [leader, *further]
        trusted = await Trust(
            units,
            self._described,
            reconciled(self.stored(), self._described),
            self._checked().specs,
            [zone.region() for zone in self.file.no_look],
            partial(self._recalibrated, units),
            lambda calibration: self._region(NetworkCamera(leader, calibration).spec),
        ).settle()
        by_name = {unit.settings.name: unit for unit in units}
        cameras: list[Camera] = [NetworkCamera(by_name[name], each) for name, each in trusted.items()]
        first, stereo = cameras[0].spec, self._stereo
        region, lens = self._region(first), first.lens(first.widest_rad)
        eyes = await stack.enter_async_context(open_stereo(stereo, leader.video, lens)) if stereo else None
        checked = self._checked()  # a calibration just now has emptied it
        if further:
            checked.update([camera.spec for camera in cameras[1:]], by_name)
        for name in filter(checked.specs.__contains__, late):
            cameras.append(latecomer := Latecomer(checked.specs[name], settings := self._described[name][1]))
            joining = partial(latecomer.join, partial(self._late, connect, settings))
            await stack.enter_async_context(alongside(joining))
        return CameraSet(cameras, eyes), region

    async def _late(self, connect: Connect, settings: CameraSettings, stack: AsyncExitStack) -> Camera:
        unit = await connect(settings, stack)
        if unit.compass or not (calibration := self.stored().get(settings.name) or unit.nominal()):
            raise DeviceError("it does not tell its position or its lens as it did; start the run again")
        return NetworkCamera(unit, calibration)

    def _region(self, first: CameraSpec) -> Region:
        _check_reach(first, region := self.file.search.region(_whole_view(first)))
        return region

    @asynccontextmanager
    async def open(self, compute: Compute) -> AsyncIterator[tuple[Head, Region]]:
        start = partial(self._started, partial(self._connected, compute, {}))
        async with AsyncExitStack() as stack:
            yield await patiently(stack, start, self.cameras[0], self.patience.first_s)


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
