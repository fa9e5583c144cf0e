"""Serves a simulated rig on loopback, and writes the rig file that its owner would."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from http.server import ThreadingHTTPServer
from socketserver import TCPServer, ThreadingTCPServer, UDPServer
from typing import Any, Literal

from activevision.errors import InputError
from activevision.hardware.driver import Facts
from activevision.hardware.visca.messages import ZOOM_CURVE
from activevision.sim.emulators import onvif, vapix, visca
from activevision.sim.emulators.device import Device
from activevision.sim.emulators.login import USER, Login
from activevision.sim.emulators.web import HOST, Handler
from activevision.sim.mechanism import Mechanism
from activevision.sim.rigs import SimulatedRig

Protocol = Literal["vapix", "onvif", "visca"]
Framing = Literal["sony", "udp", "tcp"]
SITES = {"vapix": vapix.site, "onvif": onvif.site, "visca": visca.site}
SECOND_HOST = "127.0.0.2"  # for a camera that answers to its own port's number, which the client then needs


@dataclass(frozen=True)
class Emulation:
    protocol: Protocol
    login: Login = Login()  # noqa: RUF009  (it is frozen)
    quirks: frozenset[str] = frozenset()
    framing: Framing = "sony"
    first_port: int = 0  # cameras take consecutive ports from it, or free ones if it is 0


@dataclass(frozen=True)
class Served:
    devices: list[Device]
    urls: list[str]
    rig_file: str


class _Connections(ThreadingTCPServer):
    daemon_threads = True


def _listen(stack: ExitStack, kind: Callable[..., TCPServer], host: str, port: int, handler: Any) -> int:
    try:
        server = stack.enter_context(kind((host, port), handler))
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port} ({error}); choose another --port") from error
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    stack.callback(server.shutdown)
    return int(server.server_address[1])


def _addresses(stack: ExitStack, device: Device, emulation: Emulation, port: int) -> dict[str, str]:
    protocol, web = emulation.protocol, partial(Handler, device, SITES[emulation.protocol])
    if protocol != "visca":
        option = "?video=snapshot" * ("bad-snapshot" in device.quirks)
        port = _listen(stack, ThreadingHTTPServer, HOST, port, web)
        return {"url": f"{protocol}://{USER}@{HOST}:{port}{option}"}
    host = SECOND_HOST if "fixed-reply-port" in device.quirks else HOST
    kind, handler = (
        (_Connections, visca.Connection) if emulation.framing == "tcp" else (UDPServer, visca.Datagrams)
    )
    port = _listen(stack, kind, host, port, partial(handler, device))
    return {
        "url": f"visca://{host}:{port}?framing={emulation.framing}",
        "video": f"http://{USER}@{HOST}:{_listen(stack, ThreadingHTTPServer, HOST, 0, web)}/video",
    }


def _degrees(*angles_rad: float) -> list[float]:
    return [round(math.degrees(angle_rad), 3) for angle_rad in angles_rad]


@contextmanager
def serve(rig: SimulatedRig, emulation: Emulation) -> Iterator[Served]:
    """The rig file leaves the lens's distortion, the video's delay and VISCA's model unknown."""
    login = replace(emulation.login, scheme="basic") if "basic-only" in emulation.quirks else emulation.login
    if emulation.quirks & {"clock-offset", "local-time"}:
        login = replace(login, scheme="token")
    for gimbal in rig.gimbals:
        gimbal.picture(0)()  # compile the renderer before a client's deadlines run
    lines = [
        "[search]",
        f"pan_deg = {_degrees(*rig.region.pan_rad)}",
        f"tilt_deg = {_degrees(*rig.region.tilt_rad)}",
    ]
    devices, urls, started_s = [], [], time.monotonic()
    with ExitStack() as stack:
        for index, gimbal in enumerate(rig.gimbals):
            mechanism, spec = (
                Mechanism(gimbal, ZOOM_CURVE if emulation.protocol == "visca" else Facts.zoom_curve),
                gimbal.spec,
            )
            devices.append(Device(mechanism, login, emulation.quirks, started_s))
            addresses = _addresses(
                stack, devices[-1], emulation, emulation.first_port and emulation.first_port + index
            )
            stack.callback(devices[-1].close)
            urls.append(addresses["url"])
            lines += [
                "",
                "[[camera]]",
                f'name = "{spec.name}"',
                *(f'{key} = "{url}"' for key, url in addresses.items()),
            ]
            lines += ['password_env = "CAMERA_PASSWORD"'] * bool(login.password)
            lines += [f"position_m = {spec.mount.position_m.tolist()}", "mount_deg = [0, 0, 0]"]
            lines.append(f"hfov_deg = {_degrees(spec.widest_rad, spec.narrowest_rad)}")
        yield Served(devices, urls, "\n".join(lines))
