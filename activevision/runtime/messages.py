"""What sensing publishes. Times are on the trio clock."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from activevision.arrays import Image
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Pose
from activevision.geometry.view import View
from activevision.recognition.sighting import Shot


@dataclass(frozen=True, slots=True)
class PoseReading:
    pose: Pose
    read_at_s: float
    still_since_s: float


@dataclass(frozen=True, eq=False)
class Frame:
    camera: CameraSpec
    exposed_at_s: float
    pose: Pose  # at exposure, not at delivery
    develop: Callable[[], Image]

    @cached_property
    def bgr(self) -> Image:
        """Read-only. The first use decodes or renders, so make it inside `compute`."""
        bgr = self.develop()
        bgr.flags.writeable = False
        return bgr

    @cached_property
    def view(self) -> View:
        return self.camera.view(self.pose)

    @cached_property
    def shot(self) -> Shot:
        return Shot(self.camera.name, self.view, self.bgr)
