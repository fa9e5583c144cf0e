"""The web server of an emulated camera."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from ssl import SSLSocket
from typing import Any

from activevision.sim.emulators.device import Device

HOST, LARGEST_REQUEST_BYTES = "127.0.0.1", 100_000
STALL_S = 30.0


@dataclass(frozen=True)
class Request:
    path: str
    query: str
    body: bytes
    port: int
    admitted: bool  # by its HTTP login
    scheme: str = "http"


@dataclass(frozen=True)
class Reply:
    status: int
    kind: str = "text/plain"
    body: bytes | Iterable[bytes] = b""
    headers: dict[str, str] = field(default_factory=dict)


Site = Callable[[Device, Request], Reply]


def challenge(device: Device) -> Reply:
    return Reply(401, headers={"WWW-Authenticate": device.login.challenge})


def admits(device: Device, method: str, target: str, authorization: str) -> bool:
    admitted = device.login.admits(method, target, authorization)
    device.failed_logins += bool(authorization) and not admitted
    return admitted and not device.locked


def spoilt(device: Device) -> Reply | None:
    """What a call that is not needed gets, if the camera has a quirk about those."""
    if "optional-stalls" in device.quirks:
        device.closed.wait(STALL_S)
    if device.quirks & {"optional-stalls", "optional-hangs-up"}:
        raise ConnectionAbortedError
    if "optional-missing" in device.quirks:
        return Reply(404, "text/html", b"<html>Not found</html>")
    return Reply(200, "text/xml", b"<?xml \xff\x00<s:Env") if "optional-garbled" in device.quirks else None


def to_https(device: Device, request: Request) -> Reply:
    return Reply(302, headers={"Location": f"{device.urls['https']}{request.path}?{request.query}"})


def motion_jpeg(device: Device) -> Reply:
    if (
        "broken-mjpeg" in device.quirks
    ):  # dashes in the declared boundary, none before the first part, no lengths
        parts = (
            b"Content-Type: image/jpeg\r\n\r\n" + picture + b"\r\n--myboundary\r\n"
            for picture in device.video()
        )
        return Reply(200, "multipart/x-mixed-replace; boundary=--myboundary", parts)
    head = b"--myboundary\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
    return Reply(
        200,
        "multipart/x-mixed-replace; boundary=myboundary",
        (head % len(p) + p + b"\r\n" for p in device.video()),
    )


class Handler(BaseHTTPRequestHandler):
    timeout, protocol_version, disable_nagle_algorithm = 10, "HTTP/1.1", True

    def __init__(self, device: Device, site: Site, *arguments: Any) -> None:
        self._device, self._site = device, site
        with suppress(OSError):  # a client ends a stream by hanging up, or fails its handshake
            super().__init__(*arguments)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        device, length = self._device, self.headers.get("Content-Length", "0")
        if device.offline or not length.isdecimal() or int(length) > LARGEST_REQUEST_BYTES:
            self.close_connection = True
            return
        path, _, query = self.path.partition("?")
        admitted = admits(device, self.command, self.path, self.headers.get("Authorization", ""))
        scheme, port = (
            "https" if isinstance(self.connection, SSLSocket) else "http",
            self.connection.getsockname()[1],
        )
        reply = self._site(device, Request(path, query, self.rfile.read(int(length)), port, admitted, scheme))
        self.send_response(reply.status)
        extent = (
            {"Content-Length": str(len(reply.body))}
            if isinstance(reply.body, bytes)
            else {"Connection": "close"}
        )
        for name, value in ({"Content-Type": reply.kind} | extent | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for part in [reply.body] if isinstance(reply.body, bytes) else reply.body:
            self.wfile.write(part)
        self.close_connection |= "drops-connections" in device.quirks

    do_POST = do_GET
