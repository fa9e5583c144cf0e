"""A simulated stereo head: a neck, and two verging eyes that are not quite where their encoders say."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import trio

from activevision.arrays import Array, Image
from activevision.geometry.binocular import LEFT, RIGHT, StereoSpec, neck_from_eye, turn
from activevision.geometry.lens import Lens
from activevision.geometry.view import View
from activevision.runtime.protocols import PicturePair
from activevision.sim.camera import COMMAND_S, SimulatedCamera, next_frame_s
from activevision.sim.gimbal import Gimbal
from activevision.sim.motors import Axis
from activevision.sim.sensor import Remembering, photograph

SENSOR_MM = 6.4
WIDE_LENS, FOVEAL_LENS = (
    Lens(640, 480, 2 * math.atan(SENSOR_MM / 2 / focal_mm), distortion)
    for focal_mm, distortion in ((6, -0.05), (28, 0))
)
SPEC = StereoSpec(0.15, WIDE_LENS, FOVEAL_LENS, foveal_drop_m=0.04)
MISALIGNED_RAD, DRIFT_RAD = math.radians(0.25), math.radians(0.15)  # about each axis
DRIFT_PERIOD_S, DRIFT_STEP_S = (60, 200), 2.0
VERGENCE_LIMITS = (math.radians(200), math.radians(3000))  # speed and acceleration


@dataclass(frozen=True)
class _Knock:
    time_s: float
    side: int
    turn_rad: Array


class StereoGimbal:
    """Every call names its time, as a gimbal's does."""

    spec = SPEC

    def __init__(self, neck: Gimbal, seed: tuple[int, ...], range_m: float) -> None:
        self.neck, self._seed, rng = neck, seed, np.random.default_rng(seed)
        self.vergence = Axis(SPEC.vergence_for(range_m), *VERGENCE_LIMITS)
        self._eye_errors_rad, self._foveal_errors_rad = rng.normal(0, MISALIGNED_RAD, (2, 2, 3))
        self._periods_s = rng.uniform(*DRIFT_PERIOD_S, (2, 3)) * rng.choice([-1, 1], (2, 3))
        self._knocks: list[_Knock] = []
        self._memories = {
            (side, foveal): Remembering(16 if foveal else 6)
            for side in (LEFT, RIGHT)
            for foveal in (False, True)
        }

    def knock(self, time_s: float, side: int, turn_rad: Array) -> None:
        self._knocks.append(_Knock(time_s, side, turn_rad))

    def true_view(self, time_s: float, side: int, foveal: bool) -> View:
        drift_rad = DRIFT_RAD * np.sin(
            math.tau * (time_s // DRIFT_STEP_S * DRIFT_STEP_S) / self._periods_s[side]
        )
        knocks_rad = sum(k.turn_rad for k in self._knocks if k.side == side and k.time_s <= time_s)
        eye = neck_from_eye(
            side, self.vergence.state(time_s)[0], self._eye_errors_rad[side] + drift_rad + knocks_rad
        )
        return SPEC.view(
            self.neck.true_view(time_s), side, eye @ turn(self._foveal_errors_rad[side] * foveal), foveal
        )

    def picture(self, delivered_at_s: float, side: int, foveal: bool) -> Callable[[], Image]:
        time_s = delivered_at_s - self.neck.hardware.video_delay_s
        view, scenery = self.true_view(time_s, side, foveal), self.neck.scenery_at(time_s)
        rng = np.random.default_rng([*self._seed, side, foveal, round(delivered_at_s * 1000)])
        remembered = partial(self._memories[side, foveal].picture, scenery)
        return partial(
            photograph, remembered, view, self.neck.smear_px(time_s, view.lens), self.neck.hardware.noise, rng
        )


class SimulatedNeck(SimulatedCamera):
    """Its video is the left eye's wide camera."""

    def __init__(self, head: StereoGimbal) -> None:
        super().__init__(head.neck)
        self._head = head

    async def next_picture(self) -> Callable[[], Image]:
        time_s = await next_frame_s(self._head.neck.hardware.frame_hz)
        return lambda: self._head.picture(time_s, LEFT, False)()


class SimulatedBinocular:
    spec = SPEC

    def __init__(self, head: StereoGimbal) -> None:
        self._head = head

    async def next_wide(self) -> PicturePair:
        return await self._next_pair(False)

    async def next_foveal(self) -> PicturePair:
        return await self._next_pair(True)

    async def _next_pair(self, foveal: bool) -> PicturePair:
        time_s, picture = await next_frame_s(self._head.neck.hardware.frame_hz), self._head.picture
        return lambda: picture(time_s, LEFT, foveal)(), lambda: picture(time_s, RIGHT, foveal)()

    async def verge(self, angle_rad: float) -> None:
        await trio.sleep(COMMAND_S / 5)
        self._head.vergence.go(trio.current_time(), angle_rad)

    async def read_vergence(self) -> float:
        await trio.lowlevel.checkpoint()
        return self._head.vergence.state(trio.current_time())[0]
