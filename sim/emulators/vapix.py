"""Serves simulated cameras over VAPIX, on loopback: absolute and relative moves, stops, and JPEG video."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

from activevision.errors import InputError
from activevision.geometry.frames import Pose
from activevision.hardware.vapix_units import CONTROL_PATH, LAST_OPTICAL_STEP, VIDEO_PATH, hfov_at, step_for
from activevision.sim.emulators.device import Device
from activevision.sim.emulators.login import Login
from activevision.sim.gimbal import Gimbal

HOST = "127.0.0.1"
SNAPSHOT_PATH = "/axis-cgi/jpg/image.cgi"
_MOVES = ("pan", "tilt", "zoom")


def control(device: Device, arguments: dict[str, str]) -> str:
    """Carry out one ptz.cgi request. An accepted command has an empty reply."""
    spec, pose = device.spec, device.pose()
    lens = (spec.widest_rad, spec.narrowest_rad)
    now = {
        "pan": math.degrees(pose.pan_rad),
        "tilt": math.degrees(pose.tilt_rad),
        "zoom": step_for(pose.hfov_rad, *lens),
    }
    if arguments.get("query") == "position":
        return "pan={pan:.4f}\r\ntilt={tilt:.4f}\r\nzoom={zoom}\r\nautofocus=on\r\n".format(**now)
    if arguments.get("query") == "limits":
        limits: dict[str, Sequence[float]] = {
            "Pan": [math.degrees(angle) for angle in spec.reach.pan_rad],
            "Tilt": [math.degrees(angle) for angle in spec.reach.tilt_rad],
            "Zoom": [1, LAST_OPTICAL_STEP],
            "FieldAngle": [round(math.degrees(angle) * 10) for angle in reversed(lens)],
        }
        return "".join(f"Min{key}={low:g}\r\nMax{key}={high:g}\r\n" for key, (low, high) in limits.items())
    turning = arguments.get("move") == "stop" or arguments.get("continuouspantiltmove") == "0,0"
    zooming = arguments.get("continuouszoommove") == "0"
    if turning or zooming:
        device.stop(turning, zooming)
        return ""
    if not any(key in arguments or f"r{key}" in arguments for key in _MOVES):
        return "Error:\r\nunsupported command\r\n"
    try:
        pan, tilt, step = (
            float(arguments.get(key, now[key])) + float(arguments.get(f"r{key}", 0)) for key in _MOVES
        )
    except ValueError:
        pan = tilt = step = math.nan
    if not math.isfinite(pan + tilt + step):
        return "Error:\r\ninvalid value\r\n"
    device.move(Pose(math.radians(pan), math.radians(tilt), hfov_at(step, *lens)))
    return ""


class _Handler(BaseHTTPRequestHandler):
    timeout = 10

    def __init__(self, device: Device, login: Login, *arguments: Any) -> None:
        self._device, self._login = device, login
        with suppress(ConnectionError):  # a client ends a stream by hanging up
            super().__init__(*arguments)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if not self._login.admits(self.command, self.path, self.headers.get("Authorization", "")):
            self._reply(401, {"WWW-Authenticate": self._login.challenge})
        elif path == CONTROL_PATH:
            reply = control(self._device, dict(parse_qsl(query)))
            self._reply(200 if reply else 204, {"Content-Type": "text/plain"}, reply.encode())
        elif path == SNAPSHOT_PATH:
            self._reply(200, {"Content-Type": "image/jpeg"}, self._device.snapshot())
        elif path == VIDEO_PATH:
            self._reply(200, {"Content-Type": "multipart/x-mixed-replace; boundary=myboundary"})
            for picture in self._device.video():
                head = f"--myboundary\r\nContent-Type: image/jpeg\r\nContent-Length: {len(picture)}\r\n\r\n"
                self.wfile.write(head.encode() + picture + b"\r\n")
        else:
            self._reply(404, {})

    def _reply(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def serve_vapix(gimbals: Sequence[Gimbal], login: Login, first_port: int = 0) -> Iterator[list[int]]:
    """Yields each camera's port: consecutive from `first_port`, or free ones if that is 0."""
    for gimbal in gimbals:
        gimbal.picture(0)()  # compile the renderer before a client's deadlines run
    ports, started_s = [], time.monotonic()
    with ExitStack() as stack:
        for index, gimbal in enumerate(gimbals):
            device, port = Device(gimbal, started_s), first_port and first_port + index
            try:
                server = stack.enter_context(
                    ThreadingHTTPServer((HOST, port), partial(_Handler, device, login))
                )
            except (OSError, OverflowError) as error:
                raise InputError(f"cannot listen on port {port} ({error}); choose another --port") from error
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            stack.callback(server.shutdown)
            stack.callback(device.closed.set)
            ports.append(server.server_port)
        yield ports
