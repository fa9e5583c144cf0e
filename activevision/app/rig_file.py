"""The rig file: which cameras there are, and where to search."""

import math
import os
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from activevision.app.toml_files import Table
from activevision.errors import InputError
from activevision.geometry.frames import Mount, rotation
from activevision.geometry.region import Region
from activevision.hardware.address import Address
from activevision.hardware.vapix import CameraSettings

PASSWORD_ENV = "CAMERA_PASSWORD"
Pan = Annotated[float, Field(ge=-360, le=360)]
Tilt = Annotated[float, Field(ge=-90, le=90)]
FieldOfView = Annotated[float, Field(gt=0.1, lt=170)]


class SearchTable(Table):
    pan_deg: tuple[Pan, Pan] | None = None
    tilt_deg: tuple[Tilt, Tilt] | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if any(span and span[0] > span[1] for span in (self.pan_deg, self.tilt_deg)):
            raise ValueError("write each range as [lowest, highest]; pan may run past 180, as in [150, 210]")
        return self

    def region(self, default: Region) -> Region:
        return Region(_radians(self.pan_deg) or default.pan_rad, _radians(self.tilt_deg) or default.tilt_rad)


class CameraTable(Table):
    url: str = Field(repr=False)
    name: str | None = None
    password_env: str | None = None
    position_m: tuple[float, float, float] | None = None
    mount_deg: tuple[float, float, float] = (0, 0, 0)  # pan, tilt and roll of the base
    hfov_deg: tuple[FieldOfView, FieldOfView] | None = None
    distortion: float = Field(default=0.0, ge=-0.5, le=0.5)
    video_delay_s: float | None = Field(default=None, ge=0, le=3)

    def settings(self, name: str) -> CameraSettings:
        if self.password_env and self.password_env not in os.environ:
            raise InputError(
                f"the variable that password_env names for camera {name!r} is not set;"
                f" export it with the password"
            )
        address = Address.parse(self.url)
        if self.password_env or not address.password:
            address = replace(address, password=os.environ.get(self.password_env or PASSWORD_ENV, ""))
        if address.scheme != "vapix":
            raise InputError(
                f"camera {name!r} needs a URL that starts with vapix://, the only protocol driven so far"
            )
        pan_rad, tilt_rad, roll_rad = map(math.radians, self.mount_deg)
        mount = Mount(np.array(self.position_m or (0, 0, 0), float), rotation(-pan_rad, -tilt_rad, roll_rad))
        hfov_rad = _radians((max(self.hfov_deg), min(self.hfov_deg)) if self.hfov_deg else None)
        return CameraSettings(name, address, mount, hfov_rad, self.distortion, self.video_delay_s)


class RigFile(Table):
    search: SearchTable = SearchTable()
    camera: list[CameraTable] = Field(min_length=1, max_length=16)

    @property
    def names(self) -> list[str]:
        return [camera.name or f"camera{index}" for index, camera in enumerate(self.camera, 1)]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.names)) < len(self.camera):
            raise ValueError("two cameras have the same name; rename one")
        return self


def _radians(pair_deg: tuple[float, float] | None) -> tuple[float, float] | None:
    return (math.radians(pair_deg[0]), math.radians(pair_deg[1])) if pair_deg else None
