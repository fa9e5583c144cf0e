"""What is known of a camera: its lens, its reach and its mount."""

from dataclasses import dataclass

from activevision.arrays import Array
from activevision.geometry.frames import Mount, Pose
from activevision.geometry.lens import Lens
from activevision.geometry.region import Region
from activevision.geometry.view import View


@dataclass(frozen=True, slots=True, eq=False)
class CameraSpec:
    name: str
    width_px: int
    height_px: int
    widest_rad: float
    narrowest_rad: float
    reach: Region
    mount: Mount
    distortion: float = 0.0
    video_delay_s: float | None = None  # if unknown, the picture itself must show that a move has ended
    speed_rad_s: float = 1.5
    delay_doubt_s: float = 0.0  # how much later still a picture may be, where the delay was only glimpsed

    @property
    def steerable(self) -> bool:
        return self.reach.pan_rad[0] < self.reach.pan_rad[1] or self.narrowest_rad < self.widest_rad

    def lens(self, hfov_rad: float) -> Lens:
        return Lens(self.width_px, self.height_px, hfov_rad, self.distortion)

    def view(self, pose: Pose) -> View:
        return View.of(self.lens(pose.hfov_rad), self.mount, pose.pan_rad, pose.tilt_rad)

    def reachable(self, pose: Pose) -> Pose:
        hfov_rad = min(max(pose.hfov_rad, self.narrowest_rad), self.widest_rad)
        return Pose(*self.reach.nearest(pose.pan_rad, pose.tilt_rad), hfov_rad)

    def towards(self, point_m: Array, hfov_rad: float) -> Pose:
        """As nearly as it can."""
        return self.reachable(Pose(*self.mount.aim(point_m - self.mount.position_m), hfov_rad))
