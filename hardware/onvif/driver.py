"""ONVIF's PTZ service. Its move status and its field-of-view space are often wrong, and are never used."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

import trio

from activevision.errors import DeviceError
from activevision.hardware.address import Address
from activevision.hardware.driver import Axes, Driver, Facts, Move, Refused, every_way
from activevision.hardware.http import CommandThread, HttpClient
from activevision.hardware.onvif import media
from activevision.hardware.onvif.client import OnvifClient
from activevision.hardware.onvif.ports import with_port
from activevision.hardware.onvif.xml import DEGREES, GENERIC, NAMESPACES, TRANSLATION, Markup, tag, text

GENERIC_DEG = (180.0, 60.0)  # a first guess at what 1 means in the generic spaces; calibration corrects it
DRIVE_TIMEOUTS = ("PT1S", "PT5S", None)  # the shortest that it takes: should we die, it stops by itself
_SPACE_LISTS: dict[Move, str] = {
    "absolute": "AbsolutePanTiltPositionSpace",
    "relative": "RelativePanTiltTranslationSpace",
    "continuous": "ContinuousPanTiltVelocitySpace",
}


def _number(value: str | None, default: float) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(value or "")):
            return number
    return default


class OnvifDriver(Driver):
    def __init__(self, client: OnvifClient, thread: CommandThread) -> None:
        self._client, self._thread = client, thread
        self._profile, self._space = Markup(), GENERIC
        self._zooms, self._reports_position, self._timeouts = True, True, list(DRIVE_TIMEOUTS)

    def connect(self) -> None:
        """Blocks."""
        client, services = self._client, self._find_services()
        profile, *others = media.profiles(client, services)
        steerable, self._profile = profile.ptz is not None, tag("tptz:ProfileToken", profile.token)
        nodes = client.optional("tptz:GetNodes") if steerable else None
        if nodes is not None:  # a recorder has one for each camera
            token = text(profile.ptz, "NodeToken")
            nodes = next((node for node in nodes.iter("PTZNode") if node.get("token") == token), nodes)
        status = client.optional("tptz:GetStatus", self._profile) if steerable else None
        self._reports_position = status is not None and status.find(".//Position/PanTilt") is not None
        spaces = {
            text(space, "URI"): space
            for space in (nodes.iter(_SPACE_LISTS["absolute"]) if nodes is not None else ())
        }
        reported = status.find(".//Position/PanTilt") if status is not None else None
        if reported is not None:  # moves must be in the space that positions come in
            self._space = (
                reported.get("space") or text(profile.ptz, "DefaultAbsolutePantTiltPositionSpace") or GENERIC
            )
        listed = nodes is not None and nodes.find(".//SupportedPTZSpaces/*") is not None
        self._zooms = nodes is None or not listed or any("Zoom" in element.tag for element in nodes.iter())
        pan_deg, tilt_deg = (
            tuple(
                _number(text(spaces.get(self._space), f"{axis}/{end}"), sign * guess / unit) * unit
                for end, sign in (("Min", -1), ("Max", 1))
            )
            for axis, guess, unit in zip(("XRange", "YRange"), GENERIC_DEG, self._units_deg, strict=True)
        )
        self.facts = Facts(
            moves=tuple(
                move
                for move, name in _SPACE_LISTS.items()
                if steerable and (not listed or nodes is None or nodes.find(f".//{name}") is not None)
            ),
            pan_deg=(pan_deg[0], pan_deg[1]),
            tilt_deg=(tilt_deg[0], tilt_deg[1]),
            true_degrees=self._space == DEGREES,
            videos=media.videos(client, services, profile),
            model=f"{text(client.optional('tds:GetDeviceInformation'), 'Model')[:40] or 'camera'}, ONVIF",
            address=client.address,
            profiles=[each.label for each in (profile, *others)],
        )

    @property
    def _units_deg(self) -> tuple[float, float]:
        return (1, 1) if self._space == DEGREES else GENERIC_DEG

    def _find_services(self) -> list[str]:
        """Returns the media services to ask. Only paths are believed, as addresses may be unreachable."""
        services = self._client.optional("tds:GetServices", tag("tds:IncludeCapability", "false"))
        listed = {
            text(s, "Namespace"): text(s, "XAddr")
            for s in (services.iter("Service") if services is not None else ())
        }
        found = {prefix: listed.get(NAMESPACES[prefix], "") for prefix in ("tr2", "trt", "tptz")}
        if not found["trt"] and not found["tr2"]:
            abilities = self._client.optional("tds:GetCapabilities", tag("tds:Category", "All"))
            found |= {"trt": text(abilities, "Media/XAddr"), "tptz": text(abilities, "PTZ/XAddr")}
        for prefix, url in found.items():
            with suppress(ValueError):
                self._client.paths[prefix] = urlsplit(url).path or self._client.paths[prefix]
        # The first Media service has no word for H.265, and may leave such profiles out.
        return [prefix for prefix in ("tr2", "trt") if found[prefix]] or ["tr2", "trt"]

    async def _call(self, operation: str, *children: Markup) -> Element:
        call = partial(self._client.call, repeatable=operation != "RelativeMove")
        return await self._thread.run(lambda: call(f"tptz:{operation}", self._profile, *children))

    def _vector(self, name: str, pan: float, tilt: float, zoom: float, **space: str) -> Markup:
        parts = [tag("tt:PanTilt", x=f"{pan:.6f}", y=f"{tilt:.6f}", **space), tag("tt:Zoom", x=f"{zoom:.6f}")]
        return tag(f"tptz:{name}", *parts[: 1 + self._zooms])

    async def position(self) -> Axes | None:
        if not self._reports_position:
            return None if self.facts.moves else Axes(0, 0, 0)
        status = await self._call("GetStatus")
        turn, zoom = (status.find(f".//Position/{name}") for name in ("PanTilt", "Zoom"))
        pan, tilt = (_number(None if turn is None else turn.get(key), math.nan) for key in "xy")
        if math.isnan(pan + tilt):
            raise DeviceError(
                f"the camera at {self._client.address.host} stopped reporting its position; restart it"
            )
        return Axes(
            pan * self._units_deg[0],
            tilt * self._units_deg[1],
            _number(None if zoom is None else zoom.get("x"), 0),
        )

    async def go_to(self, goal: Axes) -> None:
        pan_unit, tilt_unit = self._units_deg
        await self._call(
            "AbsoluteMove",
            self._vector(
                "Position", goal.pan / pan_unit, goal.tilt / tilt_unit, goal.zoom, space=self._space
            ),
        )

    async def go_by(self, step: Axes) -> None:
        pan, tilt = (min(max(angle / unit, -1), 1) for angle, unit in zip(step, GENERIC_DEG, strict=False))
        await self._call("RelativeMove", self._vector("Translation", pan, tilt, step.zoom, space=TRANSLATION))

    async def drive(self, speeds: Axes) -> None:
        velocity = self._vector("Velocity", *speeds)
        for index, timeout in enumerate(timeouts := self._timeouts):
            try:
                await self._call(
                    "ContinuousMove", velocity, *([tag("tptz:Timeout", timeout)] if timeout else [])
                )
            except Refused:
                if timeout is None:
                    raise
            else:
                self._timeouts = timeouts[index:]
                return

    async def stop(self) -> None:
        """Both ways, because either may do nothing."""
        if self.facts.moves:
            await every_way(
                partial(self._call, "Stop", tag("tptz:PanTilt", "true"), tag("tptz:Zoom", "true")),
                partial(self.drive, Axes(0, 0, 0)),
            )


@asynccontextmanager
async def open_onvif(address: Address) -> AsyncIterator[Driver]:
    address = await trio.to_thread.run_sync(with_port, address, abandon_on_cancel=True)
    with closing(HttpClient(address)) as http, closing(CommandThread()) as thread:
        driver = OnvifDriver(OnvifClient(http), thread)
        await thread.run(driver.connect)
        yield driver
