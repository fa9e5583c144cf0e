"""VAPIX 3, or the AXIS 214's VAPIX 2 where the camera has only Basic login."""

import math
from collections.abc import Sequence
from urllib.parse import parse_qsl

from activevision.hardware.vapix.units import (
    CONTROL_PATH,
    PARAMETER_PATHS,
    SNAPSHOT_PATH,
    VIDEO_PATH,
    ZOOM_STEPS,
)
from activevision.sim.emulators.device import Device
from activevision.sim.emulators.web import Reply, Request, challenge, motion_jpeg, spoilt

_AXES = {"pan": (0, 1), "tilt": (0, 1), "zoom": (1, ZOOM_STEPS)}  # zero and unit
_REFUSAL = "Error:\r\nunsupported command\r\n"


def _limits(device: Device) -> str:
    mechanism = device.mechanism
    limits: dict[str, Sequence[float]] = {"Tilt": mechanism.tilt_deg}
    if "missing-keys" not in device.quirks:
        field_angles = [round(math.degrees(angle) * 10) for angle in reversed(mechanism.wiring.hfov_rad)]
        limits |= {"Pan": mechanism.pan_deg, "Zoom": [1, ZOOM_STEPS + 1], "FieldAngle": field_angles}
    return "".join(f"Min{key}={low:g}\r\nMax{key}={high:g}\r\n" for key, (low, high) in limits.items())


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def control(device: Device, arguments: dict[str, str]) -> str:
    """Carry out one ptz.cgi request. An accepted command has an empty reply."""
    if arguments.get("query") == "position":
        pan, tilt, zoom = device.told_position() or (0, 0, 0)
        position = f"pan={pan:.4f}\r\ntilt={tilt:.4f}\r\nzoom={1 + round(zoom * ZOOM_STEPS)}\r\n"
        return position * device.reports_position + "autofocus=on\r\n"
    if arguments.get("query") == "limits":
        return _limits(device)
    if arguments.get("info") == "1":
        return "Available commands\r\n:\r\n" + "".join(f"{key}=\r\nr{key}=\r\n" for key in _AXES)
    if arguments.get("move") == "stop":
        arguments = {"continuouspantiltmove": "0,0"}
    try:
        if {"continuouspantiltmove", "continuouszoommove"} & arguments.keys():
            pan_speed, tilt_speed = arguments.get("continuouspantiltmove", ",").split(",")
            speeds = (pan_speed, tilt_speed, arguments.get("continuouszoommove"))
            device.drive([_finite(speed) / 100 if speed else None for speed in speeds])
            return ""
        for prefix in ("", "r") * device.takes_goals:
            goal = [
                (_finite(arguments[prefix + key]) - zero * (not prefix)) / unit
                if prefix + key in arguments
                else None
                for key, (zero, unit) in _AXES.items()
            ]
            if any(value is not None for value in goal):
                device.go_to(goal, relative=bool(prefix))
                return ""
    except ValueError:
        return "Error:\r\ninvalid value\r\n"
    return _REFUSAL


def site(device: Device, request: Request) -> Reply:
    version = 2 if "basic-only" in device.quirks else 3
    if not request.admitted:
        return Reply(401) if "no-challenge" in device.quirks else challenge(device)
    optional = request.path in PARAMETER_PATHS.values() or "query=limits" in request.query
    if optional and (failure := spoilt(device)):
        return failure
    if request.path == CONTROL_PATH:  # some clients post their arguments as plain text
        reply = control(device, dict(parse_qsl(f"{request.query}&{request.body.decode(errors='replace')}")))
        return Reply(200 if reply else 204, body=reply.encode())
    if request.path == PARAMETER_PATHS[version]:
        goals = str(device.takes_goals).lower()
        support = f"root.PTZ.Support.S1.AbsolutePan={goals}\r\nroot.PTZ.Support.S1.RelativePan={goals}\r\n"
        lines = f"root.Brand.ProdShortName=Emulator\r\nroot.Properties.API.HTTP.Version={version}\r\n"
        return Reply(200, body=(lines + support * ("missing-keys" not in device.quirks)).encode())
    if request.path == SNAPSHOT_PATH:
        return Reply(200, "image/jpeg", device.snapshot())
    return motion_jpeg(device) if request.path == VIDEO_PATH else Reply(404)
