"""Serves a simulated rig on loopback, and writes the rig file that its owner would."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from http.server import ThreadingHTTPServer
from socketserver import TCPServer, ThreadingTCPServer, UDPServer
from typing import Any, Literal
from unittest import mock

from activevision.errors import InputError
from activevision.geometry.frames import Pose
from activevision.geometry.region import Region
from activevision.hardware.driver import Facts
from activevision.hardware.onvif import ports
from activevision.hardware.visca.messages import ZOOM_CURVE
from activevision.sim.emulators import onvif, rtsp, vapix, visca
from activevision.sim.emulators.certificate import server_context
from activevision.sim.emulators.device import Device
from activevision.sim.emulators.login import USER, Login
from activevision.sim.emulators.onvif_media import NAME
from activevision.sim.emulators.quirks import RTSP
from activevision.sim.emulators.web import HOST, Handler, to_https
from activevision.sim.gimbal import Gimbal
from activevision.sim.mechanism import Mechanism
from activevision.sim.rigs import SimulatedRig

Protocol = Literal["vapix", "onvif", "visca"]
Framing = Literal["sony", "udp", "tcp"]
SITES = {"vapix": vapix.site, "onvif": onvif.site, "visca": visca.site}
SECOND_HOST = "127.0.0.2"  # for a camera that answers to its own port's number, which the client then needs
LATE_S = 4.0
OWNERS_OPTIONS = {"bad-snapshot": "video=snapshot", "two-lenses": f"profile={NAME}"}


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


def _listen(
    stack: ExitStack, kind: Callable[..., TCPServer], host: str, port: int, handler: Any, secure: bool = False
) -> int:
    try:
        server = stack.enter_context(kind((host, port), handler))
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port} ({error}); choose another --port") from error
    if secure:
        server.socket = server_context().wrap_socket(server.socket, True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    stack.callback(server.shutdown)
    return int(server.server_address[1])


def _web_url(stack: ExitStack, device: Device, protocol: Protocol, port: int) -> str:
    quirks, web = device.quirks, partial(Handler, device, SITES[protocol])
    if quirks & RTSP:
        video_port = _listen(stack, _Connections, HOST, 0, partial(rtsp.Session, device), "rtsps" in quirks)
        device.urls["rtsp"] = f"{'rtsps' if 'rtsps' in quirks else 'rtsp'}://{HOST}:{video_port}/stream"
    if "https-redirect" in quirks:
        device.urls["https"] = f"https://{HOST}:{_listen(stack, ThreadingHTTPServer, HOST, 0, web, True)}"
        web = partial(Handler, device, to_https)
    port = _listen(stack, ThreadingHTTPServer, HOST, port, web, "https-only" in quirks)
    device.port = port
    options = "&".join(option for quirk, option in OWNERS_OPTIONS.items() if quirk in quirks)
    return (
        f"{protocol}://{USER}@{HOST}{'' if 'other-port' in quirks else f':{port}'}{options and '?'}{options}"
    )


def _addresses(stack: ExitStack, device: Device, emulation: Emulation, port: int) -> dict[str, str]:
    if emulation.protocol != "visca":
        return {"url": _web_url(stack, device, emulation.protocol, port)}
    host = SECOND_HOST if "fixed-reply-port" in device.quirks else HOST
    kind, handler = (
        (_Connections, visca.Connection) if emulation.framing == "tcp" else (UDPServer, visca.Datagrams)
    )
    port = _listen(stack, kind, host, port, partial(handler, device))
    video_port = _listen(stack, ThreadingHTTPServer, HOST, 0, partial(Handler, device, visca.site))
    model = f"&model={visca.model_of(device)}" if device.quirks & {"image-flip", "one-speed"} else ""
    return {
        "url": f"visca://{host}:{port}?framing={emulation.framing}{model}",
        "video": f"http://{USER}@{HOST}:{video_port}/video",
    }


def _rebuild(gimbal: Gimbal, quirks: frozenset[str]) -> None:
    """For the quirks that lie in the optics and the mechanics."""
    if "late-video" in quirks:
        gimbal.hardware = replace(gimbal.hardware, video_delay_s=max(gimbal.hardware.video_delay_s, LATE_S))
    if "squeezed" in quirks:
        gimbal.spec = replace(gimbal.spec, height_px=gimbal.spec.width_px * 9 // 16)
    if "image-flip" in quirks:
        gimbal.spec = replace(gimbal.spec, reach=Region.of_degrees((-170, 170), (-90, 20)))
        gimbal.move(0, Pose(0, math.radians(-15), gimbal.spec.widest_rad))  # an upright one could point here


def _degrees(*angles_rad: float) -> list[float]:
    return [round(math.degrees(angle_rad), 3) for angle_rad in angles_rad]


@contextmanager
def serve(rig: SimulatedRig, emulation: Emulation) -> Iterator[Served]:
    """The rig file leaves the lens's distortion, the video's delay and VISCA's model unknown."""
    login = replace(emulation.login, scheme="basic") if "basic-only" in emulation.quirks else emulation.login
    if emulation.quirks & {"clock-offset", "local-time"} or (
        "no-challenge" in emulation.quirks and emulation.protocol == "onvif"
    ):
        login = replace(login, scheme="token")
    for gimbal in rig.gimbals:
        _rebuild(gimbal, emulation.quirks)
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


def only_own_ports(served: Served) -> AbstractContextManager[object]:
    """A client in this process that looks for a camera's port tries those of the emulator alone."""
    return mock.patch.object(ports, "USUAL_PORTS", [device.port for device in served.devices])
