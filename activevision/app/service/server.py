"""Serves the live page, and carries out what the person asks of it."""

import hmac
import ipaddress
import json
import os
import socket
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import hypercorn
import hypercorn.trio
import trio

from activevision.app.service.state import LiveState
from activevision.behaviours.gaze_goals import Pixel, poses_for
from activevision.behaviours.saccade import saccade
from activevision.errors import ActiveVisionError, DeviceError, InputError
from activevision.recognition.protocols import Recogniser
from activevision.runtime.system import System

TOKEN_ENV, LEAST_TOKEN = "ACTIVEVISION_TOKEN", 16
PERSON_PRIORITY, HOLD_S, LARGEST_REQUEST_BYTES = 100, 10.0, 4096
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src blob:;"
    " connect-src 'self'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
}


@dataclass(frozen=True)
class _Reply:
    status: int
    body: bytes | str
    kind: str = "text/plain; charset=utf-8"
    headers: Mapping[str, str] = field(default_factory=dict)


def _is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


def listen(host: str, port: int) -> socket.socket:
    """Before the cameras are touched, so that a mistake here costs nothing."""
    if not _is_loopback(host) and len(os.environ.get(TOKEN_ENV, "")) < LEAST_TOKEN:
        raise InputError(
            f"serving beyond this machine needs a secret of {LEAST_TOKEN} or more characters; set {TOKEN_ENV}"
        )
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host} port {port} ({error.strerror}); give --view another port"
        ) from error


class LiveServer:
    def __init__(
        self,
        system: System,
        state: LiveState,
        load: Callable[[str], Recogniser],
        find: Callable[[Recogniser], Awaitable[object]],
    ) -> None:
        self._system, self._state, self._load, self._find = system, state, load, find
        self._token = os.environ.get(TOKEN_ENV, "")
        self._jobs: dict[str, trio.CancelScope] = {}
        self._nursery: trio.Nursery

    async def serve(self, listener: socket.socket) -> None:
        config = hypercorn.Config.from_mapping(
            bind=[f"fd://{os.dup(listener.fileno())}"], loglevel="ERROR", graceful_timeout=0
        )
        async with trio.open_nursery() as self._nursery:
            await hypercorn.trio.serve(self._application, config, mode="asgi")

    async def _application(self, scope: Any, receive: Any, send: Any) -> None:
        while scope["type"] == "lifespan":
            await send({"type": f"{(await receive())['type']}.complete"})
        if scope["type"] != "http":
            return
        body, more = b"", True
        while more and len(body) <= LARGEST_REQUEST_BYTES:
            message = await receive()
            body, more = body + message.get("body", b""), message.get("more_body", False)
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        try:
            reply = self._refusal(scope["method"], scope["path"], headers) or await self._answer(
                scope["method"], scope["path"], body
            )
        except ActiveVisionError as error:
            reply = _Reply(503 if isinstance(error, DeviceError) else 400, str(error))
        except (ValueError, KeyError, TypeError, IndexError, RecursionError):
            reply = _Reply(400, "That request makes no sense; reload the page.")
        fields = _HEADERS | {"content-type": reply.kind, **reply.headers}
        await send(
            {
                "type": "http.response.start",
                "status": reply.status,
                "headers": [(k.encode(), v.encode()) for k, v in fields.items()],
            }
        )
        await send(
            {
                "type": "http.response.body",
                "body": reply.body.encode(errors="replace") if isinstance(reply.body, str) else reply.body,
            }
        )

    def _refusal(self, method: str, path: str, headers: Mapping[str, str]) -> _Reply | None:
        """Another site's page can neither read nor drive this one, even under a name that resolves here."""
        host = headers.get("host", "")
        if not self._token and not _is_loopback(urlsplit(f"//{host}").hostname):
            return _Reply(403, "Open this page by its loopback address.")
        if path == "/":
            return None  # the page itself holds nothing
        if headers.get("origin", f"http://{host}").partition("://")[2] != host or headers.get(
            "sec-fetch-site"
        ) in ("cross-site", "same-site"):
            return _Reply(403, "Other sites may not use this.")
        if method == "POST" and not headers.get("content-type", "").startswith("application/json"):
            return _Reply(415, "Send JSON.")
        given = unquote(headers.get("authorization", "").removeprefix("Bearer").strip())
        if self._token and not hmac.compare_digest(given.encode(), self._token.encode()):
            return _Reply(401, f"Add ?token= and the value of {TOKEN_ENV} to the page's address.")
        return None

    async def _answer(self, method: str, path: str, body: bytes) -> _Reply:
        state, compute = self._state, self._system.compute
        match method, path.strip("/").split("/"):
            case "GET", [""]:
                return _Reply(
                    200,
                    await trio.Path(Path(__file__).with_name("page.html")).read_bytes(),
                    "text/html; charset=utf-8",
                )
            case "GET", ["state"]:
                return _Reply(200, json.dumps(state.summary()), "application/json")
            case "GET", ["camera", index]:
                frame = await self._system.eyes[int(index)].frames.next()
                return _Reply(
                    200,
                    await compute(partial(state.picture, frame), 0),
                    "image/jpeg",
                    {"x-frame": str(state.keep(frame))},
                )
            case "GET", ["panorama"]:
                return _Reply(200 if (room := await compute(state.room, 0)) else 204, room, "image/jpeg")
            case "POST", ["look"]:
                click = json.loads(body)
                frame = state.frames[click["frame"]]
                goal = Pixel(
                    frame,
                    float(click["x"]) * frame.camera.width_px,
                    float(click["y"]) * frame.camera.height_px,
                )
                await poses_for(self._system, goal)
                self._start("look", partial(self._look, goal))
                return _Reply(200, f"Looking there; the gaze is yours for {HOLD_S:.0f} s.")
            case "POST", ["find"]:
                name = str(json.loads(body)["target"])
                recogniser = await compute(partial(self._load, name), 0)
                self._jobs.get("look", trio.CancelScope()).cancel()
                self._start("find", partial(self._find, recogniser))
                return _Reply(200, f"Looking for {recogniser.target.name}.")
        return _Reply(404, "There is no such page.")

    def _start(self, kind: str, job: Callable[[], Awaitable[object]]) -> None:
        """A new request replaces the last of its kind."""

        async def run() -> None:
            with scope, suppress(DeviceError):
                await job()

        self._jobs.get(kind, trio.CancelScope()).cancel()
        self._jobs[kind] = scope = trio.CancelScope()
        self._nursery.start_soon(run)

    async def _look(self, goal: Pixel) -> None:
        async with self._system.gaze.lease(PERSON_PRIORITY):
            await saccade(self._system, await poses_for(self._system, goal))
            await trio.sleep(HOLD_S)
