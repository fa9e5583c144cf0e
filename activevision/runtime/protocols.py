"""What behaviours may ask of cameras. They cannot tell simulated ones from real."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from activevision.arrays import Image
from activevision.geometry.binocular import StereoSpec
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import Pose

GLIDE_S = 0.5


class Camera(Protocol):
    """Every method raises DeviceError, rather than waiting for ever, if the device fails."""

    @property
    def spec(self) -> CameraSpec: ...

    async def start_move(self, goal: Pose) -> None:
        """Return once the move is accepted, or done. Cancelling must not leave a command in flight."""

    async def glide(self, pan_rad_s: float, tilt_rad_s: float) -> None:
        """Turn at these speeds. Unless it is asked again within `GLIDE_S`, the camera is stopped."""

    async def stop(self) -> None: ...

    async def read_pose(self) -> Pose: ...

    async def next_picture(self) -> Callable[[], Image]:
        """Wait for a new picture. Most are never looked at, so the result decodes or renders it on demand."""


PicturePair = tuple[Callable[[], Image], Callable[[], Image]]


class Binocular(Protocol):
    """Two eyes, carried by a head's first camera."""

    @property
    def spec(self) -> StereoSpec: ...

    async def next_wide(self) -> PicturePair:
        """Left and right, exposed together."""

    async def next_foveal(self) -> PicturePair: ...

    async def verge(self, angle_rad: float) -> None:
        """Return once the move is accepted. It ends by itself."""

    async def read_vergence(self) -> float: ...


class Head(Protocol):
    @property
    def cameras(self) -> Sequence[Camera]:
        """The first one defines the search region."""

    @property
    def binocular(self) -> Binocular | None: ...


@dataclass(frozen=True, slots=True)
class CameraSet:
    """A head that is nothing more than its parts."""

    cameras: Sequence[Camera]
    binocular: Binocular | None = None
