"""The built-in rigs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from activevision.arrays import Array, Image
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Mount, Pose, rotation
from activevision.geometry.region import Region
from activevision.runtime.protocols import CameraSet, Head
from activevision.sim.camera import SimulatedCamera
from activevision.sim.gimbal import Gimbal, Hardware
from activevision.sim.photograph import Photograph
from activevision.sim.sites import SITES, WIDE, Site
from activevision.sim.stereo_head import WIDE_LENS, SimulatedBinocular, SimulatedNeck, StereoGimbal
from activevision.sim.world import World

STEREO_HEAD = "stereo-head"
# By rig and camera, from the site's first camera.
OFFSETS_M: dict[str, dict[str, tuple[float, float, float]]] = {
    "ptz": {"camera": (0, 0, 0)},
    "ptz-pair": {"left": (0, 0, 0), "right": (0, -0.9, 0)},
    STEREO_HEAD: {"head": (0, 0, 0)},
}
REACH = Region((math.radians(-170), math.radians(170)), (math.radians(-90), math.radians(30)))
NARROWEST_RAD, DISTORTION = math.radians(2.8), -0.1
ROUGH_RAD, ROUGH_M = math.radians(0.5), 0.02  # standard deviations, for each axis
# A research head: quick, precise, and with cameras on a cable rather than a network.
HEAD_HARDWARE = Hardware(
    speed_deg_s=200,
    acceleration_deg_s2=1500,
    backlash_deg=0.02,
    pointing_error_deg=0.01,
    video_delay_s=0.04,
    frame_hz=20,
)


@dataclass(frozen=True)
class SimulatedRig:
    gimbals: list[Gimbal]
    region: Region
    stereo: StereoGimbal | None = None
    believed: Mapping[Gimbal, CameraSpec] = field(default_factory=dict)  # where that is not the truth

    @property
    def head(self) -> Head:
        if self.stereo:
            return CameraSet([SimulatedNeck(self.stereo)], SimulatedBinocular(self.stereo))
        return CameraSet([SimulatedCamera(gimbal, self.believed.get(gimbal)) for gimbal in self.gimbals])


def with_rough_mounts(rig: SimulatedRig, seed: int) -> SimulatedRig:
    """The other cameras are believed to be a little way from where they are. The first defines the world."""
    rng, believed = np.random.default_rng([seed, 2]), {}
    for gimbal in rig.gimbals[1:]:
        true = gimbal.spec.mount
        turn = rotation(*rng.normal(0, ROUGH_RAD, 3))
        mount = Mount(true.position_m + rng.normal(0, ROUGH_M, 3), turn @ true.world_from_mount)
        believed[gimbal] = replace(gimbal.spec, mount=mount)
    return replace(rig, believed=believed)


def usual_hardware(name: str) -> Hardware:
    return HEAD_HARDWARE if name == STEREO_HEAD else Hardware()


def positions_m(name: str, site: Site) -> dict[str, Array]:
    return {camera: site.eye_m + np.array(offset_m) for camera, offset_m in OFFSETS_M[name].items()}


def built_in_rig(
    name: str, world: World, hardware: Hardware, seed: int, site: Site = SITES["workshop"]
) -> SimulatedRig:
    stereo = name == STEREO_HEAD
    lens = WIDE_LENS if stereo else replace(WIDE, distortion=DISTORTION)
    gimbals = []
    for index, (camera, position_m) in enumerate(positions_m(name, site).items()):
        spec = CameraSpec(
            camera,
            lens.width_px,
            lens.height_px,
            lens.hfov_rad,
            lens.hfov_rad if stereo else NARROWEST_RAD,
            REACH,
            Mount(position_m),
            lens.distortion,
            hardware.video_delay_s,
            math.radians(hardware.speed_deg_s),
        )
        gimbals.append(
            Gimbal(spec, hardware, world.scenery_at, Pose(0, math.radians(-25), lens.hfov_rad), (seed, index))
        )
    range_m = math.dist(site.eye_m, site.table_m)
    return SimulatedRig(
        gimbals, site.region, StereoGimbal(gimbals[0], (seed, 1), range_m) if stereo else None
    )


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
