"""What a driver provides. Fallbacks, arrival, limits and the stop watchdog are built on it, once."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Literal, NamedTuple

from activevision.errors import DeviceError, InputError
from activevision.hardware.address import Address

ENTRY_POINTS = "activevision.drivers"
Move = Literal["absolute", "relative", "continuous"]


class Axes(NamedTuple):
    """Pan and tilt in the camera's own idea of degrees, and zoom from 0 (widest) to 1; or speeds, -1 to 1."""

    pan: float
    tilt: float
    zoom: float


@dataclass(frozen=True)
class Facts:
    """What a camera says of itself. Calibration overrides it."""

    moves: tuple[Move, ...] = ()  # best first; none for a fixed camera
    pan_deg: tuple[float, float] | None = None  # limits
    tilt_deg: tuple[float, float] | None = None
    true_degrees: bool = True
    hfov_deg: tuple[float, float] | None = None  # widest and narrowest
    zoom_curve: Sequence[tuple[float, float]] = ((0, 0), (1, 1))  # zoom, and the share of the magnification
    videos: Sequence[Address] = ()  # best first
    model: str = ""
    address: Address | None = None  # with the port that was found
    profiles: Sequence[str] = ()  # the one in use first


class Refused(DeviceError):
    """The camera answered, and will not do this."""


async def every_way(*stops: Callable[[], Awaitable[object]]) -> None:
    """Sends each, because any may do nothing. A refusal is no failure, but silence is."""
    errors = []
    for stop in stops:
        try:
            await stop()
        except DeviceError as error:
            errors += [] if isinstance(error, Refused) else [error]
    if errors:
        raise errors[0]


class Driver:
    """Override what the camera can do. Every call must end by a deadline, raising DeviceError if it fails.

    Moves return once they are accepted. A cancelled call must not deliver its command later.
    """

    facts = Facts()

    async def explore(self) -> None:
        """Complete `facts` by moving, if need be. It is called once, before the first move."""

    async def position(self) -> Axes | None:
        """None if the camera cannot tell; the picture then does."""
        return None

    async def go_to(self, goal: Axes) -> None:
        raise Refused("this camera has no absolute moves")

    async def go_by(self, step: Axes) -> None:
        raise Refused("this camera has no relative moves")

    async def drive(self, speeds: Axes) -> None:
        raise Refused("this camera has no continuous moves")

    async def stop(self) -> None:
        """Stop every axis."""


Opener = Callable[[Address], AbstractAsyncContextManager[Driver]]


def opener_for(scheme: str) -> Opener:
    """Our own drivers are entry points too."""
    known = entry_points(group=ENTRY_POINTS)
    if scheme not in known.names:
        schemes = ", ".join(f"{name}://" for name in sorted(known.names))
        raise InputError(f"no driver knows that kind of URL; start it with one of {schemes}")
    return known[scheme].load()
