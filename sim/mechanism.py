"""A gimbal in a camera's own units, with the kinds of move that drivers ask for."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import trio

from activevision.arrays import Image
from activevision.geometry.frames import Pose
from activevision.geometry.lens import magnification
from activevision.hardware.calibration.model import Calibration
from activevision.hardware.driver import Axes, Driver, Facts
from activevision.sim.camera import COMMAND_S, SimulatedCamera
from activevision.sim.gimbal import Gimbal


class Mechanism:
    """Every call names its time. `wiring` is the truth that calibration has to find."""

    def __init__(
        self, gimbal: Gimbal, zoom_curve: Sequence[tuple[float, float]] = Facts.zoom_curve, **wiring: float
    ) -> None:
        self.gimbal, spec = gimbal, gimbal.spec
        most = magnification(spec.widest_rad, spec.narrowest_rad)
        zooms, shares = np.array(zoom_curve if most > 1 else [(0, 0)], float).T
        self.wiring = Calibration(
            widest_deg=math.degrees(spec.widest_rad),
            zooms=zooms.tolist(),
            magnifications=(1 + (most - 1) * shares).tolist(),
        ).changed(**wiring)
        corners = [
            self.wiring.axes(Pose(*angles, spec.widest_rad))
            for angles in zip(spec.reach.pan_rad, spec.reach.tilt_rad, strict=True)
        ]
        (left, right), (low, high) = np.sort(corners, axis=0).T[:2].tolist()
        self.pan_deg, self.tilt_deg = (left, right), (low, high)

    def position(self, time_s: float) -> Axes:
        return self.wiring.axes(self.gimbal.reading(time_s))

    def go_to(self, time_s: float, goal: Axes) -> None:
        self.gimbal.move(time_s, self.wiring.pose(goal))

    def drive(self, time_s: float, speeds: Sequence[float | None]) -> None:
        """An axis whose speed is None carries on."""
        signs = np.sign([self.wiring.pan_scale, self.wiring.tilt_scale, 1])
        self.gimbal.drive(time_s, [speed and speed * sign for speed, sign in zip(speeds, signs, strict=True)])


class SimulatedDriver(Driver):
    """On trio's clock, so that calibration and the fallbacks can run in virtual time. It is its own video."""

    def __init__(self, mechanism: Mechanism, facts: Facts, reports_position: bool = True) -> None:
        self.facts, self._mechanism, self._reports_position = facts, mechanism, reports_position

    async def _now_s(self) -> float:
        await trio.sleep(COMMAND_S)
        return trio.current_time()

    async def position(self) -> Axes | None:
        return self._mechanism.position(await self._now_s()) if self._reports_position else None

    async def go_to(self, goal: Axes) -> None:
        self._mechanism.go_to(await self._now_s(), goal)

    async def go_by(self, step: Axes) -> None:
        await self.go_to(Axes(*np.add(self._mechanism.position(trio.current_time()), step)))

    async def drive(self, speeds: Axes) -> None:
        self._mechanism.drive(await self._now_s(), speeds)

    async def stop(self) -> None:
        self._mechanism.gimbal.stop(await self._now_s())

    async def next_picture(self) -> Callable[[], Image]:
        return await SimulatedCamera(self._mechanism.gimbal).next_picture()
