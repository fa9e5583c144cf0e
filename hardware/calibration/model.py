"""What turns a camera's own units into true angles, and the file that keeps it."""

import math
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from scipy.interpolate import PchipInterpolator

from activevision.arrays import Array
from activevision.errors import InputError
from activevision.geometry.frames import Mount, Pose
from activevision.geometry.lens import magnification, magnified
from activevision.hardware.driver import Axes
from activevision.storage import replacing

FORMAT_VERSION = 1
Triple = tuple[float, float, float]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Calibration(_Frozen):
    widest_deg: float = Field(gt=0, lt=180)
    zooms: list[float] = [0.0]  # rising from 0
    magnifications: list[float] = [1.0]  # at each of them, rising from 1
    pan_scale: float = 1.0  # true degrees for one of the camera's; negative if the axis is reversed
    tilt_scale: float = 1.0
    tilt_offset_deg: float = 0.0
    distortion: float = 0.0
    sent_aspect: float | None = Field(default=None, gt=0)  # width over height of the pictures, in pixels
    view_aspect: float | None = Field(default=None, gt=0.1, lt=10)  # and of what they show
    video_delay_s: float | None = None
    speed_deg_s: float = 60.0
    position_m: Triple | None = None  # None unless measured against the rig's first camera
    world_from_mount: tuple[Triple, Triple, Triple] | None = None

    @cached_property
    def _curve(self) -> tuple[Array, Array]:
        """Zoom against log magnification, which is smooth for every lens, sampled finely."""
        logs = np.log(self.magnifications)
        fine = np.linspace(0, logs[-1], 400)
        if len(logs) <= 2:
            return np.interp(np.exp(fine), self.magnifications, self.zooms), fine
        return PchipInterpolator(logs, self.zooms)(fine), fine

    @property
    def hfov_rad(self) -> tuple[float, float]:
        widest_rad = math.radians(self.widest_deg)
        return widest_rad, magnified(widest_rad, self.magnifications[-1])

    @property
    def mount(self) -> Mount | None:
        return Mount(np.array(self.position_m), np.array(self.world_from_mount)) if self.position_m else None

    def pose(self, axes: Axes) -> Pose:
        hfov_rad = magnified(self.hfov_rad[0], math.exp(np.interp(axes.zoom, *self._curve)))
        return Pose(
            math.radians(axes.pan * self.pan_scale),
            math.radians(axes.tilt * self.tilt_scale + self.tilt_offset_deg),
            hfov_rad,
        )

    def axes(self, pose: Pose) -> Axes:
        zoom = np.interp(math.log(magnification(self.hfov_rad[0], pose.hfov_rad)), *self._curve[::-1])
        tilt_deg = math.degrees(pose.tilt_rad) - self.tilt_offset_deg
        return Axes(math.degrees(pose.pan_rad) / self.pan_scale, tilt_deg / self.tilt_scale, float(zoom))

    def placed(self, mount: Mount) -> "Calibration":
        return self.changed(
            position_m=mount.position_m.tolist(), world_from_mount=mount.world_from_mount.tolist()
        )

    def changed(self, **changes: object) -> "Calibration":
        return Calibration.model_validate(self.model_dump() | changes)


class RigCalibration(_Frozen):
    format_version: int = FORMAT_VERSION
    cameras: dict[str, Calibration]

    def save(self, path: Path) -> None:
        with replacing(path) as file:
            file.write(self.model_dump_json(indent=1).encode())

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            loaded = cls.model_validate_json(path.read_text(encoding="utf-8-sig"))
            for camera in loaded.cameras.values():
                camera.axes(camera.pose(Axes(0, 0, 0)))
        except (ValidationError, ValueError, ZeroDivisionError, IndexError) as error:
            raise InputError(
                f"{path} is not a readable calibration; run `activevision calibrate` again"
            ) from error
        if loaded.format_version > FORMAT_VERSION:
            raise InputError(f"{path} comes from a newer release; upgrade activevision")
        return loaded
