"""The built-in rigs."""

import math
from dataclasses import dataclass, replace

import numpy as np

from activevision.arrays import Image
from activevision.geometry.frames import Mount, Pose
from activevision.geometry.region import Region
from activevision.runtime.protocols import CameraSet, CameraSpec, Head
from activevision.sim.camera import SimulatedCamera
from activevision.sim.gimbal import Gimbal, Hardware
from activevision.sim.photograph import Photograph
from activevision.sim.workshop import EYE_M, REGION, WIDE
from activevision.sim.world import World

POSITIONS_M = {"ptz": {"camera": EYE_M}, "ptz-pair": {"left": EYE_M, "right": EYE_M * [1, -1, 1]}}
REACH = Region((math.radians(-170), math.radians(170)), (math.radians(-90), math.radians(30)))
NARROWEST_RAD, DISTORTION = math.radians(2.8), -0.1


@dataclass(frozen=True)
class SimulatedRig:
    gimbals: list[Gimbal]
    region: Region

    @property
    def head(self) -> Head:
        return CameraSet([SimulatedCamera(gimbal) for gimbal in self.gimbals])


def built_in_rig(name: str, world: World, hardware: Hardware, seed: int) -> SimulatedRig:
    gimbals = []
    for index, (camera, position_m) in enumerate(POSITIONS_M[name].items()):
        size = (WIDE.width_px, WIDE.height_px)
        spec = CameraSpec(
            camera,
            *size,
            WIDE.hfov_rad,
            NARROWEST_RAD,
            REACH,
            Mount(position_m),
            DISTORTION,
            hardware.video_delay_s,
        )
        gimbals.append(
            Gimbal(spec, hardware, world.scenery_at, Pose(0, math.radians(-25), WIDE.hfov_rad), (seed, index))
        )
    return SimulatedRig(gimbals, REGION)


def photograph_rig(bgr: Image, hardware: Hardware, seed: int) -> SimulatedRig:
    """Wide views show the photograph at nearly its own resolution, so that small things are seen."""
    photograph = Photograph(bgr)
    native_rad = 2 * math.atan(WIDE.width_px / 2 / photograph.px_per_rad)
    widest_rad = float(np.clip(1.3 * native_rad, math.radians(15), WIDE.hfov_rad))
    size = (WIDE.width_px, WIDE.height_px)
    narrowest_rad = min(native_rad / 2.5, widest_rad)
    spec = CameraSpec(
        "camera", *size, widest_rad, narrowest_rad, photograph.extent, Mount(), 0, hardware.video_delay_s
    )
    gimbal = Gimbal(
        spec, replace(hardware, noise=0), lambda _: photograph.picture, Pose(0, 0, widest_rad), (seed,)
    )
    return SimulatedRig([gimbal], photograph.extent)
