"""VAPIX 2 and 3."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from urllib.parse import urlencode

import trio

from activevision.errors import DeviceError
from activevision.hardware.address import Address
from activevision.hardware.driver import Axes, Driver, Facts, Move, Refused, every_way
from activevision.hardware.http import CommandThread, HttpClient
from activevision.hardware.vapix.units import (
    CONTROL_PATH,
    PARAMETER_PATHS,
    SNAPSHOT_PATH,
    VIDEO_PATH,
    ZOOM_STEPS,
    numbers_in,
    span_deg,
    values_in,
)

READY_TRIES = 8
AXIS_214_HFOV_DEG = (48.0, 2.7)  # it does not report them
RTSP_PATHS = {3: "/axis-media/media.amp", 2: "/mpeg4/media.amp"}
_SUPPORT: dict[Move, str] = {
    "absolute": "absolutepan",
    "relative": "relativepan",
    "continuous": "continuouspan",
}


class VapixDriver(Driver):
    def __init__(self, client: HttpClient, thread: CommandThread) -> None:
        self._client, self._thread = client, thread
        self._channel = {"camera": client.address.options.get("camera", "1")}
        self._reports_position = True

    async def connect(self) -> None:
        # This comes first because it must work: it names a wrong address or password.
        self._reports_position = await self._position() is not None
        address, web = self._client.address, self._client.web
        limits = numbers_in(await self._optional(f"{CONTROL_PATH}?{urlencode(self._channel)}&query=limits"))
        version, parameters = await self._parameters()
        model = parameters.get("prodshortname", "AXIS")[:40]
        widest, narrowest = limits.get("maxfieldangle", 0) / 10, limits.get("minfieldangle", 0) / 10
        # Without `squarepixel`, the AXIS 214 sends pixels of 11:12.
        picture = "?" + urlencode(self._channel | {"squarepixel": "1"})
        videos = {
            "mjpeg": web(VIDEO_PATH + picture),
            "snapshot": web(SNAPSHOT_PATH + picture),
            "rtsp": address.at("rtsp", f"{RTSP_PATHS[version]}?{urlencode(self._channel)}", 554),
        }
        self.facts = Facts(
            moves=tuple(move for move, key in _SUPPORT.items() if parameters.get(key) != "false"),
            pan_deg=span_deg(limits, "pan", (-170, 170)),
            tilt_deg=span_deg(limits, "tilt", (-90, 0)),
            hfov_deg=(widest, narrowest)
            if 0 < narrowest <= widest < 170
            else AXIS_214_HFOV_DEG
            if "214" in model
            else None,
            videos=list(
                dict.fromkeys(
                    [videos[address.option("video", tuple(videos))], videos["mjpeg"], videos["snapshot"]]
                )
            ),
            model=f"{model}, VAPIX {version}",
        )

    async def _optional(self, target: str) -> str:
        """Empty if it fails in any way, provided that the camera itself still answers."""

        def ask() -> str:
            response = self._client.send(target, None, None, False)
            text = self._client.read(response).decode("utf-8-sig", "replace")
            return text if response.status_code == 200 else ""

        for _ in range(2):
            with suppress(DeviceError):
                return await self._thread.run(ask)
            await self._ask(query="position")
        return ""

    async def _parameters(self) -> tuple[int, dict[str, str]]:
        """Each version keeps them at its own path, and an account may not be let near either."""
        for version, path in PARAMETER_PATHS.items():
            if values := values_in(await self._optional(f"{path}?action=list&group=Brand,PTZ.Support")):
                return version, values
        return 3, {}

    async def position(self) -> Axes | None:
        if not self._reports_position:
            return None
        if (position := await self._position()) is None:
            raise DeviceError(
                f"the camera at {self._client.address.host} stopped reporting its position;"
                f" check that PTZ is enabled"
            )
        return position

    async def _position(self) -> Axes | None:
        for _ in range(READY_TRIES):  # keys are missing while a camera wakes
            numbers = numbers_in(await self._ask(query="position"))
            if {"pan", "tilt"} <= numbers.keys():
                return Axes(numbers["pan"], numbers["tilt"], (numbers.get("zoom", 1) - 1) / ZOOM_STEPS)
            await trio.sleep(0.25)
        return None

    async def go_to(self, goal: Axes) -> None:
        await self._command(
            pan=f"{goal.pan:.4f}", tilt=f"{goal.tilt:.4f}", zoom=str(1 + round(goal.zoom * ZOOM_STEPS))
        )

    async def go_by(self, step: Axes) -> None:
        await self._command(
            rpan=f"{step.pan:.4f}", rtilt=f"{step.tilt:.4f}", rzoom=str(round(step.zoom * ZOOM_STEPS))
        )

    async def drive(self, speeds: Axes) -> None:
        pan, tilt, zoom = (round(100 * speed) for speed in speeds)
        await self._command(continuouspantiltmove=f"{pan},{tilt}", continuouszoommove=str(zoom))

    async def stop(self) -> None:
        # `move=stop` is documented for pan and tilt only, so the zoom gets a stop of its own.
        await every_way(
            partial(self._ask, move="stop"),
            partial(self._ask, continuouspantiltmove="0,0", continuouszoommove="0"),
        )

    async def _ask(self, **arguments: str) -> str:
        target, client = f"{CONTROL_PATH}?{urlencode(self._channel | arguments)}", self._client
        reply = await self._thread.run(lambda: client.read(client.get(target, "rpan" not in arguments)))
        return reply.decode("utf-8-sig", "replace")

    async def _command(self, **arguments: str) -> None:
        reply = await self._ask(**arguments)
        if reply.lstrip().lower().startswith("error"):  # failures, too, come with status 200
            reason = " ".join(reply.split())[:120]
            raise Refused(
                f"the camera at {self._client.address.host} refused a move ({reason!r});"
                f" check that PTZ is enabled and unlocked"
            )


@asynccontextmanager
async def open_vapix(address: Address) -> AsyncIterator[Driver]:
    with closing(HttpClient(address)) as client, closing(CommandThread()) as thread:
        driver = VapixDriver(client, thread)
        await driver.connect()
        yield driver
