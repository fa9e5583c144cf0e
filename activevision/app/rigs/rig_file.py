"""The rig file: which cameras there are, and where to search."""

import hashlib
import math
import os
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from activevision.app.rigs.toml_files import Table
from activevision.app.rigs.zones import SearchTable, Zoned
from activevision.errors import InputError
from activevision.geometry.frames import Mount, rotation
from activevision.hardware.address import Address
from activevision.hardware.driver import opener_for
from activevision.hardware.stereo_head import StereoSettings
from activevision.hardware.unit import CameraSettings
from activevision.runtime.stillness import LONGEST_DELAY_S

PASSWORD_ENV = "CAMERA_PASSWORD"
FieldOfView = Annotated[float, Field(gt=0.1, lt=170)]
Distortion = Annotated[float, Field(ge=-0.5, le=0.5)]


def _address(url: str, password_env: str | None, owner: str) -> Address:
    if password_env and password_env not in os.environ:
        raise InputError(
            f"the variable that password_env names for {owner} is not set; export it with the password"
        )
    address = Address.parse(url)
    if password_env or not address.password:
        return replace(address, password=os.environ.get(password_env or PASSWORD_ENV, ""))
    return address


class CameraTable(Table):
    url: str = Field(repr=False)
    video: str | None = Field(default=None, repr=False)
    name: str | None = None
    password_env: str | None = None
    position_m: tuple[float, float, float] | None = None
    mount_deg: tuple[float, float, float] | None = None  # pan, tilt and roll of the base
    hfov_deg: tuple[FieldOfView, FieldOfView] | FieldOfView | None = None
    distortion: Distortion = 0.0
    video_delay_s: float | None = Field(default=None, ge=0, le=LONGEST_DELAY_S)
    upside_down: bool = False
    aspect_ratio: float | None = Field(default=None, ge=0.25, le=4)

    def settings(self, name: str, private: bool = False) -> CameraSettings:
        address, video = (
            url and _address(url, self.password_env, f"camera {name!r}") for url in (self.url, self.video)
        )
        if not address:
            raise InputError(f"camera {name!r} has an empty url; write it like vapix://root@192.0.2.10")
        opener_for(address.scheme)
        pan_rad, tilt_rad, roll_rad = map(math.radians, self.mount_deg or (0, 0, 0))
        mount = Mount(np.array(self.position_m or (0, 0, 0), float), rotation(-pan_rad, -tilt_rad, roll_rad))
        hfov_deg = (float(np.max(self.hfov_deg)), float(np.min(self.hfov_deg))) if self.hfov_deg else None
        return CameraSettings(
            name,
            address,
            mount,
            hfov_deg,
            self.distortion,
            self.video_delay_s,
            video or None,
            self.upside_down,
            self.aspect_ratio,
            private,
        )


class StereoTable(Table):
    """The first camera is the neck, and its video is the left eye's wide camera."""

    right: str = Field(repr=False)
    baseline_m: float = Field(gt=0.01, le=2)
    foveal: tuple[str, str] | None = Field(default=None, repr=False)
    foveal_hfov_deg: FieldOfView | None = None
    foveal_drop_m: float = Field(default=0.0, ge=-0.5, le=0.5)
    vergence: str | None = Field(default=None, repr=False)
    password_env: str | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.foveal and not self.foveal_hfov_deg:
            raise ValueError("add foveal_hfov_deg, which a foveal pair needs")
        return self

    def settings(self) -> StereoSettings:
        right, *foveal = (
            _address(url, self.password_env, "[stereo]") for url in (self.right, *(self.foveal or ()))
        )
        vergence = _address(self.vergence, self.password_env, "[stereo]") if self.vergence else None
        return StereoSettings(
            self.baseline_m, right, foveal, self.foveal_hfov_deg or 0, self.foveal_drop_m, vergence
        )


class RigFile(Zoned):
    search: SearchTable = SearchTable()
    camera: list[CameraTable] = Field(min_length=1, max_length=16)
    stereo: StereoTable | None = None

    @property
    def names(self) -> list[str]:
        return [camera.name or f"camera{index}" for index, camera in enumerate(self.camera, 1)]

    def settings(self) -> list[CameraSettings]:
        private = bool(self.no_look)
        return [table.settings(name, private) for table, name in zip(self.camera, self.names, strict=True)]

    @property
    def key(self) -> str:
        """Names what is stored about these cameras. Logins, regions and zones do not change it."""
        described = [
            (
                name,
                (address := Address.parse(camera.url)).scheme,
                address.place,
                address.options.get("camera"),
                address.options.get("model"),
                camera.upside_down,
                *filter(None, [address.options.get("profile")]),  # if given: earlier keys must not change
            )
            for name, camera in zip(self.names, self.camera, strict=True)
        ]
        placed = [(camera.position_m, camera.mount_deg) for camera in self.camera]
        return hashlib.sha256(repr((described, placed)).encode()).hexdigest()[:16]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.names)) < len(self.camera):
            raise ValueError("two cameras have the same name; rename one")
        if self.stereo and len(self.camera) > 1:
            raise ValueError("a stereo head has one [[camera]], its neck; remove the others")
        return self
